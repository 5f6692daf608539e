#pragma once

#include "scenario/scenario.h"

namespace bubblescope {

/// What a model, graph or measured profile determines by itself.
struct ModelFacts {
    std::optional<int> layers;              ///< Those that the stages share out.
    std::optional<std::int64_t> parameters; ///< Tied weights once, no padding, no multi-token-prediction layers.
    std::optional<std::int64_t> forwardFlops;
    std::optional<std::vector<std::int64_t>> outputShape;
    int encoderLayers = 0; ///< The first so many of `layers` are a tower's.
};

/// Works on an incomplete scenario; what stands in the way goes to `diagnostics`.
ModelFacts modelFactsOf(const Scenario& scenario, Diagnostics& diagnostics);

/// Refuses more layers than the limit.
int measuredLayerCount(const MeasuredLayers& measured);

} // namespace bubblescope
