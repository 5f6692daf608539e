#include "base/least_squares.h"

#include <Eigen/QR>

namespace bubblescope {
namespace {

Eigen::ColPivHouseholderQR<Eigen::MatrixXd> factorised(const std::vector<std::vector<double>>& rows) {
    Eigen::MatrixXd matrix(rows.size(), rows[0].size());
    for (Eigen::Index row = 0; row < matrix.rows(); ++row) {
        matrix.row(row) = Eigen::RowVectorXd::Map(rows[row].data(), matrix.cols());
    }
    Eigen::ColPivHouseholderQR<Eigen::MatrixXd> factors(matrix);
    factors.setThreshold(1e-10);
    return factors;
}

} // namespace

void LinearSystem::add(std::vector<double> row, double value) {
    rows.push_back(std::move(row));
    values.push_back(value);
}

int LinearSystem::rank() const {
    return rows.empty() ? 0 : static_cast<int>(factorised(rows).rank());
}

std::vector<double> LinearSystem::solve() const {
    const Eigen::VectorXd wanted = Eigen::VectorXd::Map(values.data(), std::ssize(values));
    const Eigen::VectorXd unknowns = factorised(rows).solve(wanted);
    return {unknowns.begin(), unknowns.end()};
}

} // namespace bubblescope
