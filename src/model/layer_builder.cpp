#include "model/layer_builder.h"

namespace bubblescope {

int LayerBuilder::add(OpKind kind, std::string name, std::initializer_list<int> inputs, const Shape& result) {
    const int output = graph.add(kind, std::move(name), inputs, result);
    graph.lastOperator().modules = modules;
    return output;
}

int LayerBuilder::weight(std::string_view label, const Shape& weightShape, TensorRole role) {
    return graph.addWeight(label, weightShape, expansion.type, role);
}

int LayerBuilder::asResidual(int tensor) {
    graph.tensor(tensor).pinned = expansion.sequenceParallel ? Sharding::cutAlong(1, 3) : Sharding::replicated(3);
    return tensor;
}

int LayerBuilder::asBoundary(int tensor) {
    graph.tensor(tensor).locked = true;
    return asResidual(tensor);
}

int LayerBuilder::hiddenInput(std::string name) {
    return asBoundary(graph.addInput(std::move(name), tokens(shape.hidden), expansion.type, TensorRole::Activation));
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
    graph.tensor(matrix).pinned =
        cut == MatrixCut::Whole ? Sharding::replicated(2) : Sharding::cutAlong(cut == MatrixCut::Rows ? 0 : 1, 2);
    result.back() = width;
    return bias ? add(OpKind::Linear, std::move(name), {input, matrix, weight("bias", {width})}, result)
                : add(OpKind::Linear, std::move(name), {input, matrix}, result);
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

} // namespace bubblescope
