#pragma once

#include "base/diagnostic.h"
#include "scenario/graph_input.h"

namespace bubblescope {

/// "line 5, node 'fc1'", for messages.
std::string nodeLocation(const GraphNode& node);

/// A large graph can repeat one doubt thousands of times, so only the first few warnings are kept.
void warnOfNode(Diagnostics& diagnostics, const std::string& key, const GraphNode& node, std::string_view message);

struct NodeOrder {
    std::vector<int> order;               ///< Every node after its inputs, and otherwise as written.
    std::vector<std::vector<int>> inputs; ///< By node.
    std::vector<std::vector<int>> users;
};

/// Refuses a repeated name, an unknown input and a cycle.
NodeOrder nodeOrderOf(const std::vector<GraphNode>& nodes);

} // namespace bubblescope
