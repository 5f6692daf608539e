#include "graph/flexflow/node_reader.h"

namespace bubblescope {
namespace {

class ComputeNode : public NodeReader {
public:
    using NodeReader::NodeReader;

    std::optional<NodeValue> add() {
        switch (m_type.form) {
        case NodeForm::Linear:
            return linear();
        case NodeForm::Convolution:
            return convolution();
        case NodeForm::Pool:
            return pool();
        case NodeForm::Embedding:
            return embedding();
        case NodeForm::BatchMatmul:
            return batchMatmul();
        case NodeForm::MultiheadAttention:
            return attention();
        case NodeForm::Norm:
            return norm();
        case NodeForm::Unary:
            return unary();
        case NodeForm::Binary:
            return binary();
        default:
            return std::nullopt;
        }
    }

private:
    NodeValue linear() {
        const int from = input(0, 1);
        return activated({project(from, whole(0, 1), flag(2))}, 1);
    }

    NodeValue convolution() {
        const int from = image();
        const Shape shape = shapeAt(from);
        const std::int64_t filters = whole(0, 1);
        const std::int64_t groups = whole(8, 1);
        if (shape[1] % groups != 0 || filters % groups != 0) {
            refuse("", "{} groups do not divide {} input and {} output channels. Check graph.input_shapes.", groups,
                   shape[1], filters);
        }
        std::vector inputs{from, weight("weight", {filters, shape[1] / groups, whole(1, 1), whole(2, 1)})};
        if (flag(9)) {
            inputs.push_back(weight("bias", {filters}));
        }
        const Shape result{shape[0], filters, windows(shape[2], 1, 3, 5), windows(shape[3], 2, 4, 6)};
        return activated(emit(inputs, result, groups == 1 ? ShardingRule::Conv2d : ShardingRule::Replicated), 7);
    }

    NodeValue pool() {
        const int from = image();
        const Shape shape = shapeAt(from);
        flexFlowName(FlexFlowEnum::Pooling, m_node.arguments[3]);
        if (whole(0) == 3 && whole(1) == 1 && whole(2) == 0) {
            warn("the exporter writes every adaptive pooling as 3, 1, 0. If this was one, put in its real kernel and "
                 "stride.");
        }
        return activated(emit({from}, {shape[0], shape[1], windows(shape[2], 0, 1, 2), windows(shape[3], 0, 1, 2)}), 4);
    }

    NodeValue embedding() {
        const bool bag = fields() > 2 && flexFlowName(FlexFlowEnum::Aggregation, m_node.arguments[2]) != "NONE";
        const int ids = input(0, bag ? 1 : 0);
        const Shape shape = shapeAt(ids);
        std::vector<std::int64_t> sizes(shape.begin(), shape.end() - (bag ? 1 : 0));
        sizes.push_back(whole(1, 1));
        return emit({ids, weight("weight", {whole(0, 1), whole(1, 1)})}, shapeOf(sizes));
    }

    NodeValue batchMatmul() {
        const std::vector inputs{input(0, 2), input(1, 2)};
        Shape left = shapeAt(inputs[0]);
        Shape right = shapeAt(inputs[1]);
        if (left.back() != right[right.size() - 2]) {
            refuse("", "{} cannot be multiplied by {}. The inner sizes must be equal.", shapeText(left),
                   shapeText(right));
        }
        left.back() = right[right.size() - 2] = 1;
        return emit(inputs, broadcastShape(left, right));
    }

    /// The fields are the width and the heads; one input serves as query, key and value.
    NodeValue attention() {
        const std::int64_t width = whole(0, 1);
        const std::int64_t heads = whole(1, 1);
        std::vector<int> parts;
        for (const std::string suffix : {"_query", "_key", "_value"}) {
            const int from =
                input(static_cast<int>(std::min(parts.size(), std::max<std::size_t>(m_node.inputs.size(), 1) - 1)), 3);
            const int flat = project(from, width, true, suffix);
            parts.push_back(emit(OpKind::Reshape, {flat}, reshapedShape(shapeAt(flat), {0, 0, heads, width / heads}),
                                 suffix + "_heads"));
        }
        if (shapeAt(parts[1]) != shapeAt(parts[2]) || shapeAt(parts[0])[0] != shapeAt(parts[1])[0]) {
            refuse("", "query, key and value do not fit. All need one batch size, and key and value one length.");
        }
        const int context = emit(OpKind::Attention, parts, shapeAt(parts[0]), "_core");
        return {
            project(emit(OpKind::Reshape, {context}, flattenedShape(shapeAt(context), 2, 3), "_merged"), width, true)};
    }

    NodeValue norm() {
        const bool byChannel = m_type.kind == OpKind::BatchNorm;
        const int from = input(0, byChannel ? 2 : 1);
        const Shape width{byChannel ? shapeAt(from)[1] : shapeAt(from).back()};
        std::vector inputs{from, weight("weight", width)};
        if (m_type.kind != OpKind::RmsNorm) {
            inputs.push_back(weight("bias", width));
        }
        const NodeValue result = emit(inputs, shapeAt(from));
        m_graph.lastOperator().modules = bitOf(Module::Norm);
        return result;
    }

    NodeValue unary() {
        const double scalar = m_type.fields > 0 ? number(0) : 0;
        if (value(0).sizes.size() == 1 && m_type.name.starts_with("SCALAR_")) {
            return sizeArithmetic(m_type.name, static_cast<double>(value(0).sizes[0]), scalar);
        }
        const int from = input(0);
        if (m_type.kind == OpKind::Dropout && scalar == 0) {
            return {emit(OpKind::View, {from}, shapeAt(from))};
        }
        const NodeValue result = emit({from}, shapeAt(from));
        Operator& op = m_graph.lastOperator();
        op.savesOutput = m_type.savesOutput;
        op.savesInputs = op.savesInputs && !m_type.savesOutput;
        op.modules = op.kind == OpKind::Activation ? bitOf(Module::MlpActivation) : 0;
        return result;
    }

    NodeValue binary() {
        if (value(0).sizes.size() == 1 && value(1).sizes.size() == 1) {
            return sizeArithmetic(m_type.name, static_cast<double>(value(0).sizes[0]),
                                  static_cast<double>(value(1).sizes[0]));
        }
        // A size is a scalar, and a node that takes one tensor twice lists it once.
        std::vector<int> inputs;
        Shape result;
        for (int at = 0; at < std::ssize(m_node.inputs); ++at) {
            if (value(at).sizes.size() != 1) {
                inputs.push_back(input(at));
                result = broadcastShape(result, shapeAt(inputs.back()));
            }
        }
        return emit(inputs, result);
    }

    int project(int from, std::int64_t width, bool bias, std::string_view suffix = {}) {
        Shape result = shapeAt(from);
        std::vector inputs{from, weight("weight", {result.back(), width})};
        if (bias) {
            inputs.push_back(weight("bias", {width}));
        }
        result.back() = width;
        return emit(OpKind::Linear, inputs, result, suffix);
    }

    /// An activation in a field runs in the same kernel, which then keeps its result.
    NodeValue activated(const NodeValue& result, int field) {
        m_graph.lastOperator().savesOutput =
            field < fields() && flexFlowName(FlexFlowEnum::Activation, m_node.arguments[field]) != "NONE";
        return result;
    }

    int image() {
        const int from = input(0);
        if (shapeAt(from).size() != 4) {
            refuse(
                "",
                "its input has the shape {}, but {} takes [batch, channels, height, width]. Check graph.input_shapes.",
                shapeText(shapeAt(from)), m_type.name);
        }
        return from;
    }

    /// The positions of a window along one side, from the numbers of its three fields.
    [[nodiscard]] std::int64_t windows(std::int64_t size, int kernel, int stride, int padding) const {
        const std::int64_t room = size + 2 * whole(padding, 0) - whole(kernel, 1);
        if (room < 0) {
            refuse("", "a kernel of {} does not fit an input side of {}. Check graph.input_shapes.", whole(kernel, 1),
                   size);
        }
        return room / whole(stride, 1) + 1;
    }

    static NodeValue sizeArithmetic(std::string_view name, double left, double right) {
        double result = std::floor(left / right);
        if (name.ends_with("MULTIPLY")) {
            result = left * right;
        } else if (name.ends_with("ADD") || name.find("SUB") != std::string_view::npos) {
            result = name.ends_with("ADD") ? left + right : left - right;
        }
        if (!(std::abs(result) <= 0x1p53)) {
            refuse("", "the size that it computes from {} and {} is too large. Check its fields.", left, right);
        }
        return {.sizes = {std::llround(result)}};
    }
};

} // namespace

std::optional<NodeValue> addComputeNode(const GraphNode& node, const FlexFlowOperator& type,
                                        const NodeContext& context) {
    return ComputeNode(node, type, context).add();
}

} // namespace bubblescope
