#pragma once

#include "setup/setup.h"
#include "simulate/stage_costs.h"

namespace bubblescope {

/// The costs of a setup of stage times. Refuses matrices that do not fit or that contradict each other.
StageCosts typedStageCosts(const Setup& setup);

} // namespace bubblescope
