#pragma once

#include "estimate/layer_profile.h"
#include "schedule/layer_plan.h"

namespace bubblescope {

/// Layers of each stage that level the stages' times, counting the head and the tail. A stage without either gets
/// at least one, so there must be enough layers for that.
std::vector<int> levelSplit(const LayerProfile& profile, int stages);

/// The plan with every layer in one mode.
LayerPlan planInMode(const std::vector<int>& layersByStage, RecomputeMode mode);

} // namespace bubblescope
