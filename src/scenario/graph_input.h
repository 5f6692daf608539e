#pragma once

#include "scenario/field.h"

#include <cstdint>
#include <string>
#include <vector>

namespace bubblescope {

/// One line of a FlexFlow graph.
struct GraphNode {
    std::string name;
    std::string op;
    std::vector<std::string> inputs;
    std::vector<std::string> arguments;
    std::optional<int> line;

    static constexpr void fields(auto& self, auto& field) {
        field("name", self.name, "Name of the node and of its result.");
        field("op", self.op, "A FlexFlow operator type, by name or code.");
        field("inputs", self.inputs, "The nodes whose results it takes.");
        field("args", self.arguments, "The operator's fields, in the order of a .ff file.");
        field("line", self.line, "Its line in the file that it came from.", positiveCount);
    }
    bool operator==(const GraphNode&) const = default;
};

struct GraphInput {
    std::vector<GraphNode> nodes;
    std::vector<std::vector<std::int64_t>> inputShapes;
    std::vector<std::string> inputTypes;
    std::optional<std::string> loss;
    std::vector<std::string> metrics;

    /// In one micro-batch.
    [[nodiscard]] int samples() const {
        return inputShapes.empty() || inputShapes[0].empty() ? 1 : static_cast<int>(inputShapes[0][0]);
    }

    static constexpr void fields(auto& self, auto& field) {
        field("input_shapes", self.inputShapes, "The shape of each input, for one micro-batch.", positiveCount);
        field("input_types", self.inputTypes,
              {"The FlexFlow data type of each input, by name or code.", "the training precision"});
        field("loss", self.loss, "A FlexFlow loss type on the output, by name or code.");
        field("metrics", self.metrics, "FlexFlow metric types on the output, by name or code.");
        field("nodes", self.nodes, "The operators.");
    }
    bool operator==(const GraphInput&) const = default;
};

} // namespace bubblescope
