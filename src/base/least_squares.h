#pragma once

#include <vector>

namespace bubblescope {

/// Rows of coefficients, all of one length, and the value that each row should give.
struct LinearSystem {
    std::vector<std::vector<double>> rows;
    std::vector<double> values;

    void add(std::vector<double> row, double value);
    /// How many unknowns the rows can tell apart.
    [[nodiscard]] int rank() const;
    /// The unknowns with the least sum of squared errors.
    [[nodiscard]] std::vector<double> solve() const;
};

} // namespace bubblescope
