#include "graph/sharding/sharding_rules.h"

#include "base/diagnostic.h"
#include "graph/sharding/label_merge.h"
#include "graph/sharding/shape_rules.h"

#include <algorithm>
#include <array>
#include <utility>

namespace bubblescope {
namespace {

/// Labels 0, 1, ... for the first `kept` dims; the others are uncut.
Labels leadingLabels(int dims, int kept = Shape::capacity) {
    Labels labels;
    for (int dim = 0; dim < dims; ++dim) {
        labels.append(dim < kept ? static_cast<std::int8_t>(dim) : uncutLabel);
    }
    return labels;
}

Labels labelsWithout(int dims, int axis) {
    Labels labels = leadingLabels(dims);
    if (axis < dims) {
        labels[axis] = uncutLabel;
    }
    return labels;
}

/// Labels for the first `dims` dims of a shape, right-aligned with the first `resultDims` of the result.
Labels broadcastLabels(const Shape& shape, int dims, const Shape& result, int resultDims) {
    Labels labels;
    for (int dim = 0; dim < dims; ++dim) {
        const int label = resultDims - dims + dim;
        labels.append(shape[dim] == 1 && result[label] != 1 ? uncutLabel : static_cast<std::int8_t>(label));
    }
    return labels;
}

class RuleCall {
public:
    RuleCall(const RuleAttributes& attributes, const Mesh& mesh, std::span<Operand> inputs, std::span<Operand> outputs)
        : m_attributes(attributes), m_inputs(inputs), m_outputs(outputs), m_merge(mesh) {}

    /// A third input is a bias.
    void matmul() {
        constexpr std::int8_t rows = Shape::capacity;
        constexpr std::int8_t inner = rows + 1;
        constexpr std::int8_t columns = rows + 2;
        const int batchDims = std::max({dimsOf(0), dimsOf(1), 2}) - 2;
        const auto matrixLabels = [&](int index, std::int8_t first, std::int8_t second, bool transposed) {
            if (dimsOf(index) == 1) {
                return Labels{inner};
            }
            Labels labels = broadcastLabels(m_inputs[index].shape, dimsOf(index) - 2, m_outputs[0].shape, batchDims);
            labels.append(transposed ? second : first);
            labels.append(transposed ? first : second);
            return labels;
        };
        const std::array labels{matrixLabels(0, rows, inner, m_attributes.transposeX),
                                matrixLabels(1, inner, columns, m_attributes.transposeY), Labels{columns}};
        m_merge.merge(m_inputs, [&](int index) { return labels[index]; });
        Labels result = leadingLabels(batchDims);
        for (const auto& [index, label] : {std::pair{0, rows}, {1, columns}}) {
            if (dimsOf(index) > 1) {
                result.append(label);
            }
        }
        m_outputs[0].sharding = m_merge.resultOf(result);
    }

    void elementwise() {
        const Shape& result = m_outputs[0].shape;
        m_merge.merge(m_inputs, [&](int index) {
            return broadcastLabels(m_inputs[index].shape, dimsOf(index), result, result.size());
        });
        m_outputs[0].sharding = m_merge.shardingOf(leadingLabels(result.size()));
    }

    void embedding() {
        constexpr std::int8_t vocabulary = Shape::capacity;
        constexpr std::int8_t width = vocabulary + 1;
        if (m_attributes.needsWholeTable && !m_inputs[1].sharding.dims[0].empty()) {
            refuse("", "a table with sparse or padding_idx cannot be cut along its vocabulary. Cut its width instead.");
        }
        m_merge.merge(m_inputs, [&](int index) {
            return index == 0 ? leadingLabels(dimsOf(0)) : Labels{vocabulary, width};
        });
        Labels result = leadingLabels(m_outputs[0].shape.size() - 1);
        result.append(width);
        m_outputs[0].sharding = m_merge.resultOf(result);
    }

    /// The first `kept` dims of the first `merged` inputs and of all outputs correspond; all else is uncut.
    void leading(int kept, int merged) {
        m_merge.merge(m_inputs, [&](int index) { return leadingLabels(dimsOf(index), index < merged ? kept : 0); });
        for (Operand& output : m_outputs) {
            output.sharding = m_merge.shardingOf(leadingLabels(output.shape.size(), kept));
        }
    }

    void wholeAxis() {
        const Labels labels = labelsWithout(dimsOf(0), m_attributes.axis);
        m_merge.merge(m_inputs, [&](int) { return labels; });
        for (Operand& output : m_outputs) {
            output.sharding = m_inputs[0].sharding;
        }
    }

    void reduction() {
        Labels result = leadingLabels(dimsOf(0), m_attributes.axes.empty() ? 0 : dimsOf(0));
        for (const std::int64_t axis : m_attributes.axes) {
            result[axisIn(axis, dimsOf(0))] = uncutLabel;
        }
        if (!m_attributes.keepDims) {
            result.remove(uncutLabel);
        }
        rearrange(leadingLabels(dimsOf(0)), result);
    }

    void transpose() {
        Labels result;
        for (const std::int64_t axis : m_attributes.axes) {
            result.append(static_cast<std::int8_t>(axisIn(axis, dimsOf(0))));
        }
        rearrange(leadingLabels(dimsOf(0)), result);
    }

    void flatten() {
        Labels labels = leadingLabels(dimsOf(0));
        std::fill(labels.begin() + m_attributes.axis + 1, labels.begin() + m_attributes.lastAxis + 1, uncutLabel);
        Labels result = labels;
        result.remove(uncutLabel);
        rearrange(labels, result);
    }

    void flashAttention() {
        constexpr std::int8_t batch = 0;
        constexpr std::int8_t heads = 1;
        const std::array results{Labels{batch, uncutLabel, heads, uncutLabel},
                                 Labels{batch, heads, uncutLabel, uncutLabel}, Labels{batch, heads, uncutLabel},
                                 Labels{uncutLabel}};
        m_merge.merge(m_inputs, [&](int index) { return index < 3 ? results[0] : leadingLabels(dimsOf(index), 0); });
        for (std::size_t index = 0; index < m_outputs.size(); ++index) {
            m_outputs[index].sharding = m_merge.shardingOf(results[index]);
        }
    }

    /// The last output is the loss; one before it is the softmax.
    void crossEntropy() {
        const int classes = m_attributes.axis;
        if (!m_inputs[0].sharding.dims[classes].empty() && (m_attributes.softLabel || classes != dimsOf(0) - 1)) {
            refuse("", "the classes can be cut only as the last axis and with hard labels. Leave axis {} uncut.",
                   classes);
        }
        m_merge.merge(m_inputs, [&](int index) {
            return index == 0 ? leadingLabels(dimsOf(0)) : labelsWithout(dimsOf(index), classes);
        });
        m_outputs.front().sharding = m_merge.shardingOf(leadingLabels(m_outputs.front().shape.size()));
        m_outputs.back().sharding = m_merge.shardingOf(labelsWithout(m_outputs.back().shape.size(), classes));
    }

    /// A third input is a bias.
    void conv2d() {
        constexpr std::int8_t batch = 0;
        constexpr std::int8_t channels = 1;
        constexpr std::int8_t filters = 2;
        const std::array labels{Labels{batch, channels, uncutLabel, uncutLabel},
                                Labels{filters, channels, uncutLabel, uncutLabel}, Labels{filters}};
        m_merge.merge(m_inputs, [&](int index) { return labels[index]; });
        m_outputs[0].sharding = m_merge.resultOf({batch, filters, uncutLabel, uncutLabel});
    }

    void dataParallel() {
        MeshDims batchCuts;
        for (const Operand& input : m_inputs) {
            if (input.shape.empty() || input.sharding.dims[0].empty()) {
                continue;
            }
            if (!batchCuts.empty() && batchCuts != input.sharding.dims[0]) {
                refuse("", "the inputs cut dim 0 by different mesh dims. Give them the same cut, or none.");
            }
            batchCuts = input.sharding.dims[0];
        }
        leading(1, static_cast<int>(m_inputs.size()));
    }

private:
    [[nodiscard]] int dimsOf(int index) const { return m_inputs[index].shape.size(); }

    void rearrange(const Labels& input, const Labels& result) {
        m_merge.merge(m_inputs, [&](int) { return input; });
        m_outputs[0].sharding = m_merge.resultOf(result);
    }

    const RuleAttributes& m_attributes;
    std::span<Operand> m_inputs;
    std::span<Operand> m_outputs;
    LabelMerge m_merge;
};

} // namespace

void inferSharding(ShardingRule rule, const RuleAttributes& attributes, const Mesh& mesh, std::span<Operand> inputs,
                   std::span<Operand> outputs) {
    if (rule == ShardingRule::Cast) {
        outputs[0].sharding = inputs[0].sharding;
        return;
    }
    for (Operand& input : inputs) {
        input.sharding.partial = {};
    }
    RuleCall call(attributes, mesh, inputs, outputs);
    switch (rule) {
    case ShardingRule::Matmul:
        return call.matmul();
    case ShardingRule::Elementwise:
        return call.elementwise();
    case ShardingRule::Embedding:
        return call.embedding();
    case ShardingRule::LayerNorm:
    case ShardingRule::RmsNorm:
        return call.leading(attributes.axis, 1);
    case ShardingRule::Softmax:
    case ShardingRule::Split:
        return call.wholeAxis();
    case ShardingRule::Reduction:
        return call.reduction();
    case ShardingRule::Transpose:
        return call.transpose();
    case ShardingRule::Reshape:
        return inferReshape(mesh, inputs[0], outputs[0]);
    case ShardingRule::Flatten:
        return call.flatten();
    case ShardingRule::Concat:
        return inferConcat(attributes.axis, mesh, inputs, outputs[0]);
    case ShardingRule::FlashAttention:
        return call.flashAttention();
    case ShardingRule::CrossEntropy:
        return call.crossEntropy();
    case ShardingRule::Conv2d:
        return call.conv2d();
    case ShardingRule::DefaultDataParallel:
        return call.dataParallel();
    case ShardingRule::Tokenwise:
        return call.leading(2, 1);
    default:
        return call.leading(0, 0);
    }
}

} // namespace bubblescope
