#pragma once

#include "base/diagnostic.h"
#include "graph/flexflow/flexflow_types.h"
#include "scenario/graph_input.h"

#include <unordered_map>

namespace bubblescope {

/// What a node yields: a tensor, the pieces of a split, or sizes read from a tensor's shape.
struct NodeValue {
    int tensor = -1;
    int pieces = 0; ///< They are `tensor` and those after it.
    int taken = 0;  ///< Users that name no piece take them in turn.
    Shape sizes;
};

using NodeValues = std::unordered_map<std::string_view, NodeValue>;

struct NodeContext {
    Graph& graph;
    NodeValues& values; ///< Of the nodes before, by name.
    DataType type;
    int users;
    Diagnostics& diagnostics;
};

/// Adds the operators of a node that is neither an input nor an attribute. Refuses without a key.
NodeValue addNode(const GraphNode& node, const FlexFlowOperator& type, const NodeContext& context);

} // namespace bubblescope
