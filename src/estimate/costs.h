#pragma once

#include "estimate/constants.h"
#include "estimate/layer_profile.h"
#include "schedule/layer_plan.h"
#include "schedule/layout.h"

// The way from a scenario's model, graph or measured layers to the simulator's costs.
namespace bubblescope {

/// What a model, graph or measured profile determines by itself.
struct ModelFacts {
    std::optional<int> layers;
    std::optional<std::int64_t> parameters; ///< Tied weights once, no padding, no multi-token-prediction layers.
    std::optional<std::int64_t> forwardFlops;
    std::optional<std::vector<std::int64_t>> outputShape;
};

/// Works on an incomplete scenario; what stands in the way goes to `diagnostics`.
ModelFacts modelFactsOf(const Scenario& scenario, Diagnostics& diagnostics);

/// Refuses a scenario that lacks something or whose layout the model cannot take. Adds warnings.
LayerProfile layerProfileOf(const Scenario& scenario, const Layout& layout, Diagnostics& diagnostics,
                            const Constants& constants = shippedFit().constants);

/// The scenario's own limit on a rank's memory, else its device's.
std::optional<double> memoryLimitOf(const Scenario& scenario, const LayerProfile& profile);

/// Optimisers call this once for each candidate plan, so it is cheap. Refuses a mode that the profile lacks.
StageCosts stageCostsOf(const Scenario& scenario, const Layout& layout, const LayerProfile& profile,
                        const LayerPlan& plan);

} // namespace bubblescope
