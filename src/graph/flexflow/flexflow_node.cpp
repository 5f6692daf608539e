#include "graph/flexflow/flexflow_node.h"

#include "graph/flexflow/node_reader.h"
#include "graph/flexflow/subscript.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>
#include <utility>

namespace bubblescope {
namespace {

class NodeAdder : public NodeReader {
public:
    using NodeReader::NodeReader;

    NodeValue add() {
        if (fields() < m_type.fields) {
            refuse("", "{} takes {}, but has {}. Export the model again.", m_type.name, counted(m_type.fields, "field"),
                   fields());
        }
        if (m_type.form == NodeForm::Parameter) {
            return emit({weight("weight", wholes())}, wholes());
        }
        const bool takesOne =
            m_type.form == NodeForm::Linear || m_type.form == NodeForm::Convolution || m_type.form == NodeForm::Pool;
        if (m_node.inputs.empty() || (takesOne && m_node.inputs.size() > 1)) {
            refuse("", "{} cannot take {}. Correct its second field.", m_type.name,
                   counted(std::ssize(m_node.inputs), "input"));
        }
        if (const auto computed = addComputeNode(m_node, m_type, m_context)) {
            return *computed;
        }
        switch (m_type.form) {
        case NodeForm::Concat:
            return concat();
        case NodeForm::GetItem:
            return item();
        case NodeForm::GetAttribute:
            return attribute();
        case NodeForm::Output:
        case NodeForm::Loss:
        case NodeForm::Gather:
            return ofAllInputs();
        default:
            return rearranged(input(0));
        }
    }

private:
    std::vector<int> allInputs() {
        std::vector<int> inputs(m_node.inputs.size());
        for (int at = 0; at < std::ssize(inputs); ++at) {
            inputs[at] = input(at);
        }
        return inputs;
    }

    NodeValue ofAllInputs() {
        const std::vector<int> inputs = allInputs();
        const Shape result = shapeAt(m_type.form == NodeForm::Gather ? inputs.back() : inputs.front());
        return emit(inputs, m_type.form == NodeForm::Loss ? Shape{1} : result, ShardingRule::Replicated);
    }

    NodeValue concat() {
        const std::vector<int> inputs = allInputs();
        Shape result = shapeAt(inputs[0]);
        const int axis = axisIn(whole(0), result.size());
        for (const int tensor : std::span(inputs).subspan(1)) {
            Shape other = shapeAt(tensor);
            const std::int64_t length = other.size() == result.size() ? std::exchange(other[axis], result[axis]) : 0;
            if (other != result) {
                refuse("", "{} and {} cannot be joined along axis {}. Their other sizes must be equal.",
                       shapeText(shapeAt(inputs[0])), shapeText(shapeAt(tensor)), axis);
            }
            result[axis] += length;
            requireCountable(result);
        }
        const NodeValue joined = emit(inputs, result);
        m_graph.lastOperator().attributes.axis = axis;
        return joined;
    }

    NodeValue item() {
        const NodeValue& from = value(0);
        if (from.pieces > 0) {
            return {from.tensor + axisIn(whole(0, -from.pieces), from.pieces)};
        }
        if (!from.sizes.empty()) {
            return {.sizes = {from.sizes[axisIn(whole(0), from.sizes.size())]}};
        }
        const int tensor = input(0);
        return emit({tensor}, subscriptedShape(shapeAt(tensor), fmt::to_string(fmt::join(m_node.arguments, ","))),
                    ShardingRule::Replicated);
    }

    NodeValue attribute() {
        const std::string& name = m_node.arguments[0];
        if (name == "shape" || name == "size" || name == "dims") {
            return {.sizes = shapeAt(input(0))};
        }
        if (name == "T") {
            const int from = input(0);
            Shape order = Shape::ofSize(shapeAt(from).size());
            std::iota(std::reverse_iterator(order.end()), std::reverse_iterator(order.begin()), 0);
            return permuted(from, order);
        }
        return name == "data" ? value(0) : NodeValue();
    }

    NodeValue rearranged(int from) {
        const Shape shape = shapeAt(from);
        switch (m_type.form) {
        case NodeForm::Split:
            return split(from);
        case NodeForm::Flat:
            return emit({from}, shape.size() < 2 ? shape : flattenedShape(shape, 1, shape.size() - 1));
        case NodeForm::Reshape:
            return emit({from}, reshapedShape(shape, wholes()));
        case NodeForm::Unsqueeze: {
            std::vector<std::int64_t> sizes(shape.begin(), shape.end());
            sizes.insert(sizes.begin() + axisIn(whole(0), shape.size() + 1), 1);
            return emit({from}, shapeOf(sizes));
        }
        case NodeForm::Expand: {
            Shape sizes = wholes();
            std::ranges::replace(sizes, -1, 1);
            requireCountable(sizes);
            return emit({from}, broadcastShape(shape, sizes));
        }
        case NodeForm::Transpose:
            return fields() > 2 ? permuted(from, wholes()) : swapped(from);
        case NodeForm::Permute:
            return permuted(from, wholes());
        case NodeForm::Mean: {
            const NodeValue mean = emit({from}, reducedShape(shape, {whole(0)}, flag(1)));
            m_graph.lastOperator().attributes = {.axes = {whole(0)}, .keepDims = flag(1)};
            return mean;
        }
        default:
            return emit({from}, shape, ShardingRule::Cast);
        }
    }

    NodeValue swapped(int from) {
        Shape order = Shape::ofSize(shapeAt(from).size());
        std::iota(order.begin(), order.end(), 0);
        std::swap(order[axisIn(whole(0), order.size())], order[axisIn(whole(1), order.size())]);
        return permuted(from, order);
    }

    NodeValue permuted(int from, const Shape& order) {
        const int tensor = emit(OpKind::Transpose, {from}, permutedShape(shapeAt(from), order));
        m_graph.lastOperator().attributes.axes = order;
        return {tensor};
    }

    NodeValue split(int from) {
        Shape piece = shapeAt(from);
        const int pieces = std::max(1, m_context.users);
        const std::int64_t field = whole(0);
        // A field that can be no axis is the chunk size, which gives the axis away if only one dim fits it.
        const bool isChunkSize = field >= piece.size() && std::ranges::count(piece, field * pieces) == 1;
        const int axis = isChunkSize ? static_cast<int>(std::ranges::find(piece, field * pieces) - piece.begin())
                                     : axisIn(field, piece.size());
        if (piece[axis] % pieces != 0) {
            refuse("",
                   "axis {} of {} does not split into {}, one for each user. The exporter writes torch's chunk size "
                   "here; put in the axis.",
                   axis, shapeText(piece), counted(pieces, "piece"));
        }
        warn(fmt::format("the exporter writes torch's chunk size, not the axis. It was read as {} along axis {}; "
                         "correct it if that is wrong.",
                         counted(pieces, "equal piece"), axis));
        piece[axis] /= pieces;
        const int first = emit({from}, piece).tensor;
        m_graph.lastOperator().attributes.axis = axis;
        for (int further = 1; further < pieces; ++further) {
            m_graph.addOutput(piece);
        }
        return {first, pieces};
    }
};

} // namespace

NodeValue addNode(const GraphNode& node, const FlexFlowOperator& type, const NodeContext& context) {
    return NodeAdder(node, type, context).add();
}

} // namespace bubblescope
