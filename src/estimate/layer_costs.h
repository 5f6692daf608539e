#pragma once

#include "estimate/layer_profile.h"
#include "estimate/priced_graph.h"

namespace bubblescope {

/// A run of operators as a layer, in every recompute mode that it has. `passedOn` is the bytes that leave it.
LayerKind layerKindOf(std::string name, const PricedGraph& priced, OperatorRange range, double passedOn,
                      const Job& job);

/// Appends a layer, in one mode, to one that has only RecomputeMode::None.
void appendLayer(LayerKind& sum, const LayerKind& layer, RecomputeMode mode);

/// A further pass through a layer whose weights are counted already.
LayerKind withSharedWeights(LayerKind layer);

} // namespace bubblescope
