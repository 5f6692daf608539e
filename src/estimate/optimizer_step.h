#pragma once

#include "estimate/job.h"
#include "estimate/stage_layers.h"

namespace bubblescope {

/// Adds the step's fixed time to every rank, and raises a rank's peak where the optimiser needs more than its blocks.
void addOptimizerStep(StageCosts& costs, const Layout& layout, const Job& job, const StageLayers& layers);

} // namespace bubblescope
