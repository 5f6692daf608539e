#pragma once

#include "optimize/calibrate/accuracy.h"

#include <span>

namespace bubblescope {

/// What calibrating on one run's step time does for the other runs of its source, over every choice of that run.
struct CalibrationTransfer {
    std::string source;
    int runs = 0;
    int improved = 0; ///< Choices that lower the others' mean error.
    double errorBefore = 0;
    double errorAfter = 0;
};

/// One entry for each source with more than one run, in the order met, then one for all their runs.
std::vector<CalibrationTransfer> calibrationTransferOf(std::span<const MeasuredRun> runs,
                                                       const Progress& progress = {});

} // namespace bubblescope
