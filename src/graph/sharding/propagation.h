#pragma once

#include "cluster/topology.h"
#include "graph/graph.h"

#include <map>

namespace bubblescope {

/// One collective that moves a tensor, or its gradient, between placements.
struct Reshard {
    int op = 0; ///< The operator that needs it.
    int tensor = 0;
    Collective collective = Collective::AllReduce;
    int meshDim = 0;
    bool backward = false;
    double bytes = 0; ///< Uncut along the mesh dim.
};

struct Propagation {
    std::vector<Sharding> tensors;  ///< Where each tensor lies.
    std::vector<Shape> operands;    ///< The local shape in which each operator takes each input; see firstOperand.
    std::vector<Shape> results;     ///< The local shape in which each operator makes its first result.
    std::vector<Reshard> reshards;  ///< By operator.
    std::vector<int> summedWeights; ///< Weights whose gradient is partial on the mesh, so it is summed once a step.
};

/// Infers every placement, inserts the collectives and mirrors them for the backward pass. Weights and pinned tensors
/// stay as they are. Matrices that nobody pinned are cut as Megatron would: columns, then rows.
Propagation propagate(const Graph& graph, const Mesh& mesh);

/// "replicate", "shard(1)" or "partial", on mesh dim 0.
std::string placementText(const Sharding& sharding);

/// Pins those of the named tensors that the graph has, and returns their names. Refuses a pin that cannot hold.
std::vector<std::string> applyPins(Graph& graph, const std::map<std::string, std::string>& pins, int ranks);

} // namespace bubblescope
