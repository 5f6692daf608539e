#pragma once

#include "evaluate/evaluation.h"

namespace bubblescope {

/// The scenario with the synthesised schedule of its placement: auto, or auto-v on a V.
Scenario withSynthesisedSchedule(const Scenario& scenario);

struct FrontierPoint {
    Scenario scenario; ///< With the synthesised schedule and this memory_limit.
    double memoryLimit = 0;
    double peakMemory = 0;
    double stepTime = 0;
};

/// Step time against the memory limit, from a third of 1F1B's activation memory up to twice it. Ascending; all fit.
std::vector<FrontierPoint> memoryFrontier(const Scenario& scenario, const Progress& progress = {});

} // namespace bubblescope
