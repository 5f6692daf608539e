#pragma once

#include "base/progress.h"
#include "estimate/constants.h"
#include "scenario/scenario.h"

namespace bubblescope {

struct MeasuredRun {
    std::string name;
    std::string source; ///< Runs of one source share a cluster and a software stack, and so their errors.
    Scenario scenario;
    double stepTime = 0;
    std::optional<double> allocatedMemory; ///< In GiB, on the fullest device.
};

struct RunPrediction {
    double stepTime = 0;
    double heldOutStepTime = 0; ///< By constants fitted without the run's source.
    double peakMemory = 0;
    bool fits = true;
};

struct Refit {
    Fit fit;
    std::vector<RunPrediction> predictions; ///< For each run.
};

/// The most probable constants, given their priors and the runs' step times. Refuses a run that cannot be estimated.
Refit refit(std::span<const MeasuredRun> runs, const Progress& progress = {});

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
    ErrorSummary memory;
    int misses = 0; ///< Runs said not to fit, although they ran.
};

/// One entry for each source in the order met, then one for all.
std::vector<SourceAccuracy> accuracyOf(std::span<const MeasuredRun> runs, std::span<const RunPrediction> predictions);

} // namespace bubblescope
