#include "graph/flexflow/node_order.h"

#include "base/diagnostic.h"
#include "base/limits.h"
#include "base/text.h"

#include <queue>

#include <algorithm>
#include <unordered_map>

namespace bubblescope {
namespace {

/// Every node that still waits has an input that waits too, so following those must come round.
[[noreturn]] void refuseCycle(const std::vector<GraphNode>& nodes, const NodeOrder& links,
                              const std::vector<int>& waiting) {
    const auto waitingInput = [&](int node) {
        return *std::ranges::find_if(links.inputs[node], [&](int input) { return waiting[input] > 0; });
    };
    auto start = static_cast<int>(std::ranges::find_if(waiting, [](int count) { return count > 0; }) - waiting.begin());
    for (std::vector<bool> seen(nodes.size()); !seen[start]; start = waitingInput(start)) {
        seen[start] = true;
    }
    constexpr std::size_t longestPath = 200;
    std::string path = excerpt(nodes[start].name);
    for (int node = waitingInput(start); node != start && path.size() < longestPath; node = waitingInput(node)) {
        path += " <- " + excerpt(nodes[node].name);
    }
    refuse("graph.nodes", "{}: it lies on a cycle, {} <- {}{}. Remove one of those inputs.", nodeLocation(nodes[start]),
           path, path.size() < longestPath ? "" : "... <- ", excerpt(nodes[start].name));
}

} // namespace

std::string nodeLocation(const GraphNode& node) {
    return fmt::format("{}node '{}'", node.line ? fmt::format("line {}, ", *node.line) : "", excerpt(node.name));
}

void warnOfNode(Diagnostics& diagnostics, const std::string& key, const GraphNode& node, std::string_view message) {
    constexpr int mostWarnings = 20;
    const auto earlier = std::ranges::count(diagnostics, key, &Diagnostic::key);
    if (earlier <= mostWarnings) {
        diagnostics.push_back(earlier < mostWarnings ? warning(key, "{}: {}", nodeLocation(node), message)
                                                     : warning(key, "further nodes have such warnings too."));
    }
}

NodeOrder nodeOrderOf(const std::vector<GraphNode>& nodes) {
    if (nodes.empty() || nodes.size() > limits::layers) {
        refuse("graph.nodes", "there are {}. Give a .ff file, or list 1 to {} nodes.",
               counted(std::ssize(nodes), "node"), limits::layers);
    }
    std::unordered_map<std::string_view, int> indexOf;
    for (const GraphNode& node : nodes) {
        if (node.name.empty() || !indexOf.emplace(node.name, indexOf.size()).second) {
            refuse("graph.nodes", "{}: the name is empty or already taken. Give each node its own.",
                   nodeLocation(node));
        }
    }
    NodeOrder links{{}, std::vector<std::vector<int>>(nodes.size()), std::vector<std::vector<int>>(nodes.size())};
    std::vector<int> waiting(nodes.size());
    std::priority_queue<int, std::vector<int>, std::greater<>> ready;
    for (int node = 0; node < std::ssize(nodes); ++node) {
        for (const std::string& name : nodes[node].inputs) {
            const auto input = indexOf.find(name);
            if (input == indexOf.end()) {
                refuse("graph.nodes", "{}: its input '{}' is no node. Correct the name, or add that node.",
                       nodeLocation(nodes[node]), excerpt(name));
            }
            links.inputs[node].push_back(input->second);
            links.users[input->second].push_back(node);
            ++waiting[node];
        }
        if (waiting[node] == 0) {
            ready.push(node);
        }
    }
    while (!ready.empty()) {
        links.order.push_back(ready.top());
        ready.pop();
        for (const int user : links.users[links.order.back()]) {
            if (--waiting[user] == 0) {
                ready.push(user);
            }
        }
    }
    if (links.order.size() < nodes.size()) {
        refuseCycle(nodes, links, waiting);
    }
    return links;
}

} // namespace bubblescope
