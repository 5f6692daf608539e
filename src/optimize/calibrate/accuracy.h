#pragma once

#include "optimize/calibrate/refit.h"

namespace bubblescope {

/// The sizes of relative errors over some runs.
struct ErrorSummary {
    int count = 0;
    double mean = 0;
    double worst = 0;

    void add(double predicted, double measured);
};

struct SourceAccuracy {
    std::string source;
    ErrorSummary time;
    ErrorSummary heldOutTime;
    ErrorSummary calibratedTime;
    ErrorSummary memory;
    int misses = 0;    ///< Runs said not to fit, although they ran.
    int overflows = 0; ///< Runs said to fit, although they ran out of memory.
    int outside = 0;   ///< Runs outside the range, with their source left out.
};

/// The predicted allocated memory and the measured, where the run has that.
std::optional<std::pair<double, double>> memoryOf(const MeasuredRun& run, const RunPrediction& predicted);

/// One entry for each source in the order met, then one for all.
std::vector<SourceAccuracy> accuracyOf(std::span<const MeasuredRun> runs, std::span<const RunPrediction> predictions);

} // namespace bubblescope
