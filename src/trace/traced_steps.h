#pragma once

#include "base/progress.h"
#include "scenario/scenario.h"
#include "simulate/timeline.h"
#include "trace/recording.h"
#include "trace/step_sums.h"

namespace bubblescope {

struct TracedStep {
    int number = 0;
    Timeline timeline;
    std::vector<double> memory; ///< Each rank's peak; empty when the trace has none.
    StepSums sums;
};

/// First forward to last backward.
double medianStepOf(std::span<const TracedStep> steps);

/// The whole steps of one pipeline, in order and all of one shape. Steps left out are noted; refuses if none is left.
std::vector<TracedStep> stepsOf(std::vector<Worker> pipeline, std::optional<int> chunks, const Scenario& context,
                                Diagnostics& notes, const Progress& progress);

} // namespace bubblescope
