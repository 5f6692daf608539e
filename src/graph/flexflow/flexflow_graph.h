#pragma once

#include "base/diagnostic.h"
#include "graph/graph.h"
#include "scenario/graph_input.h"

namespace bubblescope {

struct ImportedGraph {
    Graph graph;
    Shape outputShape; ///< Of the first output.
};

/// Infers every shape, with weights and activations in `type`. Refuses a bad graph by node and line, and warns where
/// FlexFlow's exporter is known to lose something.
ImportedGraph importedGraphOf(const GraphInput& input, DataType type, bool withLoss, Diagnostics& diagnostics);

} // namespace bubblescope
