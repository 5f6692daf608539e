#pragma once

#include "base/text.h"
#include "graph/flexflow/flexflow_node.h"
#include "graph/flexflow/node_order.h"

#include <cmath>

namespace bubblescope {

/// The fields and inputs of one node.
class NodeReader {
public:
    NodeReader(const GraphNode& node, const FlexFlowOperator& type, const NodeContext& context)
        : m_node(node), m_type(type), m_context(context), m_graph(context.graph) {}

protected:
    [[nodiscard]] int fields() const { return static_cast<int>(m_node.arguments.size()); }

    [[nodiscard]] double number(int field) const {
        const std::string& text = m_node.arguments[field];
        const auto named = m_context.values.find(text);
        if (named != m_context.values.end() && named->second.sizes.size() == 1) {
            return static_cast<double>(named->second.sizes[0]);
        }
        const auto value = parseNumber(text);
        if (!value || !std::isfinite(*value)) {
            refuse("", "field {} is '{}'. It must be a number.", field + 1, excerpt(text));
        }
        return *value;
    }

    [[nodiscard]] std::int64_t whole(int field, std::int64_t least = -Shape::capacity - 1) const {
        const double value = number(field);
        if (value != std::floor(value) || value < static_cast<double>(least) || value > 0x1p40) {
            refuse("", "field {} is {}. It must be a whole number from {} to 2^40.", field + 1, value, least);
        }
        return static_cast<std::int64_t>(value);
    }

    [[nodiscard]] bool flag(int field) const {
        const std::string word = field < fields() ? lowerCase(m_node.arguments[field]) : "false";
        return word == "true" || (word != "false" && whole(field, 0) != 0);
    }

    [[nodiscard]] Shape wholes() const {
        std::vector<std::int64_t> all(fields());
        for (int field = 0; field < fields(); ++field) {
            all[field] = whole(field);
        }
        return shapeOf(all);
    }

    [[nodiscard]] NodeValue& value(int at) const {
        if (at >= std::ssize(m_node.inputs)) {
            refuse("", "{} takes {}, but has {}. Name them in its second field.", m_type.name, counted(at + 1, "input"),
                   m_node.inputs.size());
        }
        return m_context.values.at(m_node.inputs[at]);
    }

    int input(int at, int leastDims = 0) {
        NodeValue& given = value(at);
        if (given.tensor < 0) {
            refuse("", "its input '{}' is no tensor. Take a tensor instead.", excerpt(m_node.inputs[at]));
        }
        const int tensor = given.tensor + (given.pieces > 0 ? given.taken++ % given.pieces : 0);
        if (shapeAt(tensor).size() < leastDims) {
            refuse("", "its input has the shape {}, but {} needs at least {}. Check graph.input_shapes.",
                   shapeText(shapeAt(tensor)), m_type.name, counted(leastDims, "dim"));
        }
        return tensor;
    }

    [[nodiscard]] Shape shapeAt(int tensor) const { return m_graph.tensor(tensor).shape; }

    int weight(std::string_view label, const Shape& shape) {
        requireCountable(shape);
        return m_graph.addWeight(label, shape, m_context.type);
    }

    int emit(OpKind kind, const std::vector<int>& inputs, const Shape& result, std::string_view suffix = {}) {
        requireCountable(result);
        const int tensor = m_graph.add(kind, m_node.name + std::string(suffix), inputs, result);
        m_graph.lastOperator().line = m_node.line.value_or(0);
        return tensor;
    }

    NodeValue emit(const std::vector<int>& inputs, const Shape& result, std::optional<ShardingRule> rule = {}) {
        const int tensor = emit(m_type.kind, inputs, result);
        m_graph.lastOperator().rule = rule.value_or(m_graph.lastOperator().rule);
        return {tensor};
    }

    void warn(const std::string& message) const { warnOfNode(m_context.diagnostics, "graph.nodes", m_node, message); }

    const GraphNode& m_node;
    const FlexFlowOperator& m_type;
    const NodeContext& m_context;
    Graph& m_graph;
};

/// The result of a node that computes; nothing for one that only rearranges.
std::optional<NodeValue> addComputeNode(const GraphNode& node, const FlexFlowOperator& type,
                                        const NodeContext& context);

} // namespace bubblescope
