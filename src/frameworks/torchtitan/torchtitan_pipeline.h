#pragma once

#include "scenario/patch.h"
#include "schedule/layer_plan.h"

namespace bubblescope {

/// A parallelism key, which moved from [training] and [experimental] to [parallelism] over the releases.
ConfigValue torchtitanKey(const ConfigValue& root, std::string_view key);

/// The plan of selective_ac_option = n. Each rank counts its own layers, through all its chunks.
LayerPlan everyNthLayerInFull(std::span<const int> layers, const Placement& placement, int every);

/// Sets pp, vpp, the schedule, the split and the recompute plan.
void readTorchtitanPipeline(const ConfigValue& root, const Scenario& whole, Patch& patch);

} // namespace bubblescope
