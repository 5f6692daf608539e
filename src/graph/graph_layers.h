#pragma once

#include "graph/graph.h"

#include <vector>

namespace bubblescope {

/// A run of a graph's operators that is placed as one layer.
struct OperatorRange {
    int begin = 0;
    int end = 0;

    [[nodiscard]] bool contains(int op) const { return op >= begin && op < end; }
};

struct GraphLayer {
    OperatorRange range;
    int leader = 0; ///< The operator that names it.
};

/// Each matrix product, attention or embedding starts a layer, and the light operators after it join it.
std::vector<GraphLayer> layersOfGraph(const Graph& graph);

} // namespace bubblescope
