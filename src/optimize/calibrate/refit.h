#pragma once

#include "base/progress.h"
#include "optimize/calibrate/measured_run.h"

namespace bubblescope {

struct RunPrediction {
    double stepTime = 0;
    double heldOutStepTime = 0; ///< By constants fitted without the run's source.
    double peakMemory = 0;
    double lastRankMemory = 0;
    bool fits = true;
    double heldOutSpread = 0; ///< Of the range around heldOutStepTime, as a logarithm.
    /// With those constants and factors calibrated on five other runs of its source, for each such choice.
    std::vector<double> calibratedStepTimes;
};

struct Refit {
    Fit fit;
    std::vector<RunPrediction> predictions; ///< For each run.
};

/// The most probable constants, given their priors and the runs' step times. Refuses a run that cannot be estimated.
Refit refit(std::span<const MeasuredRun> runs, const Progress& progress = {});

} // namespace bubblescope
