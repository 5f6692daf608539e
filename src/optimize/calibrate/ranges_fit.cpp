#include "optimize/calibrate/ranges_fit.h"

#include "base/least_squares.h"
#include "optimize/calibrate/accuracy.h"

#include <cmath>
#include <numeric>

namespace bubblescope {
namespace {

/// The formulas were chosen with all sources in view, so a range must hold more than four of five of their runs.
constexpr double wantedCoverage = 0.87;
/// One software release differs from the next by about this much.
constexpr double leastMemoryError = 0.03;

double quantileOf(std::vector<double> values, double share) {
    std::ranges::sort(values);
    return values.empty() ? 0 : values[static_cast<std::size_t>(share * static_cast<double>(values.size() - 1))];
}

double roundedShare(double share) {
    return std::round(share * 1e3) / 1e3;
}

/// Least squares with no weight below zero. Every doubt has some, so each is drawn toward a small weight.
std::vector<double> weightsOf(LinearSystem system) {
    const auto hold = [&](std::size_t doubt, double stiffness, double weight) {
        std::vector<double> row(doubtNames.size());
        row[doubt] = stiffness;
        system.add(std::move(row), stiffness * weight);
    };
    for (std::size_t doubt = 0; doubt < doubtNames.size(); ++doubt) {
        hold(doubt, 1.5, 0.04);
    }
    std::vector<double> weights = system.solve();
    for (auto least = std::ranges::min_element(weights); *least < -1e-4; least = std::ranges::min_element(weights)) {
        hold(least - weights.begin(), 1e4, 0);
        weights = system.solve();
    }
    return weights;
}

double pairErrorOf(std::span<const MeasuredRun> runs, std::span<const RunPrediction> predictions) {
    std::map<std::string, std::vector<double>> byGroup;
    std::vector<double> differences;
    for (std::size_t run = 0; run < runs.size(); ++run) {
        if (runs[run].stepTime && !runs[run].group.empty()) {
            const double error = std::log(predictions[run].heldOutStepTime / *runs[run].stepTime);
            for (const double other : byGroup[runs[run].group]) {
                differences.push_back(std::abs(error - other));
            }
            byGroup[runs[run].group].push_back(error);
        }
    }
    return roundedShare(quantileOf(differences, 0.5));
}

} // namespace

void fitRanges(Refit& result, std::span<const MeasuredRun> runs, std::span<const Doubts> doubts,
               std::span<const std::string> frameworks) {
    LinearSystem system;
    std::map<std::string, std::vector<double>> memoryErrors;
    for (std::size_t run = 0; run < runs.size(); ++run) {
        if (runs[run].stepTime) {
            system.add({doubts[run].begin(), doubts[run].end()},
                       std::abs(std::log(result.predictions[run].heldOutStepTime / *runs[run].stepTime)));
        }
        if (const auto memory = memoryOf(runs[run], result.predictions[run])) {
            memoryErrors[frameworks[run]].push_back(std::abs(std::log(memory->first / memory->second)));
        }
    }
    const std::vector<double> weights = weightsOf(system);
    std::vector<double> ratios;
    ratios.reserve(system.rows.size());
    for (std::size_t row = 0; row < system.rows.size(); ++row) {
        ratios.push_back(system.values[row] /
                         std::inner_product(weights.begin(), weights.end(), system.rows[row].begin(), 1e-9));
    }
    for (std::size_t doubt = 0; doubt < weights.size(); ++doubt) {
        result.fit.doubtWeights[doubtNames.at(doubt)] =
            roundedShare(std::max(0.0, weights[doubt]) * quantileOf(ratios, wantedCoverage));
    }
    for (std::size_t run = 0; run < runs.size(); ++run) {
        result.predictions[run].heldOutSpread = spreadOf(doubts[run], result.fit);
    }
    for (const auto& [framework, errors] : memoryErrors) {
        result.fit.memoryErrorByFramework[framework] =
            roundedShare(std::max(leastMemoryError, quantileOf(errors, wantedCoverage)));
    }
    result.fit.pairError = pairErrorOf(runs, result.predictions);
}

} // namespace bubblescope
