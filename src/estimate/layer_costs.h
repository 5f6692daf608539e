#pragma once

#include "estimate/layer_profile.h"
#include "estimate/priced_graph.h"

namespace bubblescope {

/// A run of operators as a layer, in every recompute mode that it has. `passedOn` is the bytes that leave it.
LayerKind layerKindOf(std::string name, const PricedGraph& priced, OperatorRange range, double passedOn,
                      const Job& job);

/// Appends a layer, in one mode, to each mode of another.
void appendLayer(LayerKind& sum, const LayerKind& layer, RecomputeMode mode);

/// A further pass through a layer whose weights are counted already.
LayerKind withSharedWeights(LayerKind layer);

/// A layer whose weights are held and updated, but that nothing passes through.
LayerKind withoutWork(LayerKind layer);

} // namespace bubblescope
