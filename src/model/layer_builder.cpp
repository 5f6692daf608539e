#include "model/layer_builder.h"

namespace bubblescope {

int LayerBuilder::add(OpKind kind, std::string name, std::initializer_list<int> inputs, const Shape& result) {
    const int output = graph.add(kind, std::move(name), inputs, result);
    graph.lastOperator().modules = modules;
    Operator& op = graph.lastOperator();
    if (!graph.tensor(output).needsGradient()) {
        op.savesInputs = op.savesOutput = op.savesMask = false;
    }
    // A product keeps its input only for its weight's gradient.
    if ((kind == OpKind::Linear || kind == OpKind::ExpertLinear) && graph.tensor(*(inputs.begin() + 1)).frozen) {
        op.savesInputs = false;
    }
    return output;
}

int LayerBuilder::weight(std::string_view label, const Shape& weightShape, TensorRole role) {
    const int index = graph.addWeight(label, weightShape, expansion.type, role);
    graph.tensor(index).frozen = (expansion.frozen || expansion.lora) && !m_addsAdapter;
    return index;
}

int LayerBuilder::asResidual(int tensor) {
    graph.tensor(tensor).pinned = expansion.sequenceParallel ? Sharding::cutAlong(1, 3) : Sharding::replicated(3);
    return tensor;
}

int LayerBuilder::asBoundary(int tensor) {
    graph.tensor(tensor).locked = true;
    return asResidual(tensor);
}

int LayerBuilder::hiddenInput(std::string name, int streams) {
    return asBoundary(graph.addInput(std::move(name), tokens(shape.hidden * streams), expansion.type,
                                     expansion.inputNeedsGradient ? TensorRole::Activation : TensorRole::Data));
}

int LayerBuilder::norm(std::string name, int input, NormKind kind) {
    const Shape result = shapeOf(input);
    if (kind == NormKind::Rms) {
        return add(OpKind::RmsNorm, std::move(name), {input, weight("weight", {result.back()})}, result);
    }
    if (kind == NormKind::Layer) {
        return add(OpKind::LayerNorm, std::move(name),
                   {input, weight("weight", {result.back()}), weight("bias", {result.back()})}, result);
    }
    return add(OpKind::LayerNorm, std::move(name), {input}, result);
}

int LayerBuilder::linear(std::string name, int input, std::int64_t width, MatrixCut cut, bool bias, TensorRole role) {
    Shape result = shapeOf(input);
    const int matrix = weight("weight", {result.back(), width}, role);
    graph.tensor(matrix).pinned = cut == MatrixCut::Whole || expansion.replicated
                                      ? Sharding::replicated(2)
                                      : Sharding::cutAlong(cut == MatrixCut::Rows ? 0 : 1, 2);
    result.back() = width;
    const int product = bias ? add(OpKind::Linear, std::move(name), {input, matrix, weight("bias", {width})}, result)
                             : add(OpKind::Linear, std::move(name), {input, matrix}, result);
    return !expansion.lora ? product
                           : adapted(std::string(graph.lastOperator().name), input, width, cut, product,
                                     [this](std::string part, int from, std::int64_t columns, MatrixCut partCut) {
                                         return linear(std::move(part), from, columns, partCut);
                                     });
}

int LayerBuilder::adapted(const std::string& name, int input, std::int64_t width, MatrixCut cut, int product,
                          const std::function<int(std::string, int, std::int64_t, MatrixCut)>& project) {
    const std::optional<Lora>& lora = expansion.lora;
    if (!lora || m_addsAdapter ||
        (lora->targets.empty() ? name == "router" : std::ranges::count(lora->targets, name) == 0)) {
        return product;
    }
    m_addsAdapter = true;
    const int narrow = project(name + "_lora_a", input, *lora->rank, cut == MatrixCut::Rows ? cut : MatrixCut::Whole);
    graph.lastOperator().keepsPrecision = true;
    const int wide = project(name + "_lora_b", narrow, width, cut == MatrixCut::Columns ? cut : MatrixCut::Whole);
    graph.lastOperator().keepsPrecision = true;
    m_addsAdapter = false;
    return add(OpKind::Add, name + "_lora_add", {product, wide}, shapeOf(product));
}

int LayerBuilder::intoHeads(std::string name, int input, std::int64_t heads) {
    const Shape flat = shapeOf(input);
    return reshape(std::move(name), input, {flat[0], flat[1], heads, flat[2] / heads});
}

int LayerBuilder::cutNorm(std::string name, int input, const Shape& weightShape) {
    const int result = add(OpKind::RmsNorm, std::move(name), {input, weight("weight", weightShape)}, shapeOf(input));
    graph.lastOperator().rule = ShardingRule::Elementwise;
    return result;
}

int LayerBuilder::reshape(std::string name, int input, const Shape& result) {
    return add(OpKind::Reshape, std::move(name), {input}, result);
}

int LayerBuilder::split(std::string name, int input, std::initializer_list<std::int64_t> widths) {
    Shape piece = shapeOf(input);
    piece.back() = *widths.begin();
    const int first = add(OpKind::Split, std::move(name), {input}, piece);
    for (const std::int64_t width : std::span(widths).subspan(1)) {
        piece.back() = width;
        graph.addOutput(piece);
    }
    return first;
}

int LayerBuilder::exchange(std::string name, Exchange kind, int input, const Shape& result) {
    const int output = add(OpKind::Exchange, std::move(name), {input}, result);
    graph.lastOperator().exchange = kind;
    graph.tensor(output).locked = true;
    if (kind == Exchange::ContextRing && result == shapeOf(input)) {
        graph.tensor(output).storage = graph.tensor(input).storage;
    }
    return output;
}

int LayerBuilder::tokenInput(std::string name) {
    Shape ids = tokens(1);
    ids.removeLast();
    const int result = graph.addInput(std::move(name), ids, DataType::Int64, TensorRole::Data);
    graph.tensor(result).locked = true;
    return result;
}

} // namespace bubblescope
