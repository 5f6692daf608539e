#include "graph/graph.h"

#include <fmt/format.h>

namespace bubblescope {
namespace {

ShardingRule usualRule(OpKind kind) {
    switch (kind) {
    case OpKind::Linear:
    case OpKind::BatchMatmul:
        return ShardingRule::Matmul;
    case OpKind::Convolution:
        return ShardingRule::Conv2d;
    case OpKind::Attention:
        return ShardingRule::FlashAttention;
    case OpKind::Embedding:
        return ShardingRule::Embedding;
    case OpKind::Softmax:
        return ShardingRule::Softmax;
    case OpKind::LayerNorm:
        return ShardingRule::LayerNorm;
    case OpKind::RmsNorm:
        return ShardingRule::RmsNorm;
    case OpKind::Reduction:
        return ShardingRule::Reduction;
    case OpKind::Concat:
        return ShardingRule::Concat;
    case OpKind::Split:
        return ShardingRule::Split;
    case OpKind::Reshape:
        return ShardingRule::Reshape;
    case OpKind::Transpose:
        return ShardingRule::Transpose;
    case OpKind::CrossEntropy:
        return ShardingRule::CrossEntropy;
    case OpKind::ExpertLinear:
    case OpKind::Route:
    case OpKind::Indexer:
    case OpKind::Permute:
        return ShardingRule::Tokenwise;
    case OpKind::Input:
    case OpKind::Pool:
    case OpKind::BatchNorm:
    case OpKind::Loss:
        return ShardingRule::Replicated;
    default:
        return ShardingRule::Elementwise;
    }
}

bool usuallySavesInputs(OpKind kind) {
    constexpr std::array saving{OpKind::Attention,
                                OpKind::Pool,
                                OpKind::BatchNorm,
                                OpKind::LayerNorm,
                                OpKind::RmsNorm,
                                OpKind::Activation,
                                OpKind::GatedActivation,
                                OpKind::Product,
                                OpKind::Route,
                                OpKind::Loss,
                                OpKind::Scan,
                                OpKind::Recurrence,
                                OpKind::Indexer};
    return isMatrixProduct(kind) || std::ranges::find(saving, kind) != saving.end();
}

} // namespace

MatrixShape matrixShapeOf(OpKind kind, const Shape& left, const Shape& right, const Shape& result) {
    const double elements = elementsOf(result);
    if (kind == OpKind::Convolution) {
        const auto filters = static_cast<double>(result[1]);
        return {1, elements / filters, filters, elementsOf(right) / static_cast<double>(right[0])};
    }
    const auto columns = static_cast<double>(result.back());
    double batch = 1;
    if (kind == OpKind::ExpertLinear) {
        batch = static_cast<double>(right[0]);
    } else if (kind == OpKind::BatchMatmul) {
        batch = elements / columns / static_cast<double>(result[result.size() - 2]);
    }
    return {batch, elements / columns / batch, columns, static_cast<double>(left.back())};
}

Graph::Graph() {
    // Room for a transformer layer.
    m_tensors.reserve(72);
    m_operators.reserve(48);
    m_operands.reserve(96);
}

int Graph::addInput(std::string name, const Shape& shape, DataType type, TensorRole role) {
    const int index = add(OpKind::Input, std::move(name), {}, shape);
    m_tensors[index].type = type;
    m_tensors[index].role = role;
    return index;
}

int Graph::addWeight(std::string_view label, const Shape& shape, DataType type, TensorRole role) {
    const auto index = static_cast<int>(m_tensors.size());
    m_tensors.push_back({shape, type, role, static_cast<int>(m_operators.size()), label, index});
    return index;
}

int Graph::add(OpKind kind, std::string name, std::span<const int> inputs, const Shape& result) {
    const auto index = static_cast<int>(m_tensors.size());
    Tensor output{
        .shape = result, .role = TensorRole::Data, .owner = static_cast<int>(m_operators.size()), .storage = index};
    for (std::size_t at = 0; at < inputs.size(); ++at) {
        const Tensor& input = m_tensors[inputs[at]];
        // The result takes the type of its weights, else of its first input that carries a gradient.
        if (at == 0 || input.isWeight() || (input.role != TensorRole::Data && output.role == TensorRole::Data)) {
            output.type = input.type;
        }
        if (input.needsGradient()) {
            output.role = TensorRole::Activation;
        }
    }
    if (isView(kind)) {
        output.storage = m_tensors[inputs[0]].storage;
    }
    m_operators.push_back({.name = std::move(name),
                           .kind = kind,
                           .rule = usualRule(kind),
                           .attributes = {.axis = std::max(0, result.size() - 1)},
                           .savesInputs = usuallySavesInputs(kind),
                           .savesOutput = kind == OpKind::Attention || kind == OpKind::Softmax,
                           .savesMask = kind == OpKind::Dropout,
                           .firstOperand = operandCount(),
                           .operandCount = static_cast<int>(inputs.size()),
                           .output = index});
    m_operands.insert(m_operands.end(), inputs.begin(), inputs.end());
    m_tensors.push_back(output);
    return index;
}

int Graph::addOutput(const Shape& shape) {
    Tensor output = m_tensors.back();
    output.shape = shape;
    m_tensors.push_back(output);
    ++m_operators.back().outputCount;
    return static_cast<int>(m_tensors.size()) - 1;
}

std::string Graph::tensorName(int index) const {
    const Tensor& named = m_tensors[index];
    const Operator& owner = m_operators[named.owner];
    if (!named.label.empty()) {
        return fmt::format("{}/{}", owner.name, named.label);
    }
    return index == owner.output ? owner.name : fmt::format("{}/{}", owner.name, index - owner.output);
}

double Graph::flopsOf(const Operator& op) const {
    const auto inputShape = [&](int index) -> const Shape& { return m_tensors[inputsOf(op)[index]].shape; };
    const Shape& result = m_tensors[op.output].shape;
    if (op.kind == OpKind::Attention) {
        const double keys = static_cast<double>(inputShape(1)[1]) * op.keyBlocks * op.visibleShare * op.widening;
        return 2 * keys * (elementsOf(inputShape(0)) + elementsOf(result));
    }
    return isMatrixProduct(op.kind)
               ? matrixShapeOf(op.kind, inputShape(0), inputShape(1), result).flops() * op.visibleShare
               : op.flopsPerResult * elementsOf(result);
}

double Graph::parameters() const {
    double count = 0;
    for (const Tensor& weight : m_tensors) {
        if (weight.isWeight() && weight.role != TensorRole::SharedWeight) {
            count += elementsOf(weight.shape);
        }
    }
    return count;
}

} // namespace bubblescope
