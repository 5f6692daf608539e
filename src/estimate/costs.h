#pragma once

#include "estimate/job.h"
#include "estimate/layer_profile.h"
#include "schedule/layer_plan.h"

// The way from a setup's model, graph or measured layers to the simulator's costs.
namespace bubblescope {

/// For any work but stage times. Refuses a device or a layout that cannot run. Adds warnings.
LayerProfile layerProfileOf(const Setup& setup, Diagnostics& diagnostics, const Pricing& pricing = {});

/// Optimisers call this once for each candidate plan, so it is cheap. Refuses a mode that the profile lacks.
StageCosts stageCostsOf(const Setup& setup, const LayerProfile& profile, const LayerPlan& plan);

} // namespace bubblescope
