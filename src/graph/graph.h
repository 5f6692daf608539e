#pragma once

#include "graph/sharding/sharding_rules.h"
#include "scenario/field.h"

#include <vector>

namespace bubblescope {

enum class DataType { Half, Float, Double, Int32, Int64, Boolean };
constexpr EnumNames<6> enumNames(DataType) {
    return {"half", "float", "double", "int32", "int64", "boolean"};
}

constexpr double bytesOf(DataType type) {
    constexpr std::array sizes{2, 4, 8, 4, 8, 1};
    return sizes[static_cast<std::size_t>(type)];
}

/// Operators that cost the same are one kind: RELU and GELU are both activations.
enum class OpKind {
    Input,
    Linear,
    ExpertLinear,
    Convolution,
    BatchMatmul,
    Attention,
    Embedding,
    Pool,
    Softmax,
    BatchNorm,
    LayerNorm,
    RmsNorm,
    Dropout,
    Activation,
    GatedActivation,
    Rotary,
    Add,
    Product,
    Reduction,
    Concat,
    Split,
    Reshape,
    Transpose,
    View,
    Copy,
    Route,
    Permute,
    CrossEntropy,
    Loss,
    Exchange,
    Scan,       ///< A recurrence that runs chunk by chunk as matrix products.
    Recurrence, ///< One that runs token by token.
    Indexer,
};
constexpr EnumNames<33> enumNames(OpKind) {
    return {"input",         "linear",       "expert linear",
            "convolution",   "batch matmul", "flash attention",
            "embedding",     "pool",         "softmax",
            "batch norm",    "layer norm",   "rms norm",
            "dropout",       "activation",   "gated activation",
            "rotary",        "add",          "product",
            "reduction",     "concat",       "split",
            "reshape",       "transpose",    "view",
            "copy",          "top-k",        "permute tokens",
            "cross entropy", "loss",         "exchange",
            "scan",          "recurrence",   "indexer"};
}

/// Its results share the first input's memory, and no kernel runs.
constexpr bool isView(OpKind kind) {
    return kind == OpKind::Split || kind == OpKind::Reshape || kind == OpKind::Transpose || kind == OpKind::View;
}

constexpr bool isMatrixProduct(OpKind kind) {
    return kind == OpKind::Linear || kind == OpKind::ExpertLinear || kind == OpKind::Convolution ||
           kind == OpKind::BatchMatmul;
}

/// The collectives that are nodes of their own, because their groups are not the tensor-parallel mesh.
enum class Exchange {
    ContextRing,
    ContextAllToAll,
    ExpertAllToAll,
    ExpertGather,
    ExpertScatter,
    TokenGather,
    TokenScatter
};

/// The parts of a layer that selective recompute can repeat.
enum class Module { CoreAttention, Norm, Mlp, MlpActivation, Moe, MoeActivation, MlaUpProjection, SharedExperts };
constexpr EnumNames<8> enumNames(Module) {
    return {"core_attn", "layernorm", "mlp", "mlp_act", "moe", "moe_act", "mla_up_proj", "shared_experts"};
}

using Modules = unsigned;
constexpr Modules bitOf(Module module) {
    return 1U << static_cast<unsigned>(module);
}

enum class TensorRole {
    Data, ///< Needs no gradient.
    Activation,
    Weight,
    SharedWeight, ///< Held and counted elsewhere.
    ExpertWeight, ///< Its shape is one device's part.
};

struct Tensor {
    Shape shape;
    DataType type = DataType::Half;
    TensorRole role = TensorRole::Activation;
    int owner = 0;          ///< The operator that makes it, or whose weight it is.
    std::string_view label; ///< Tells an operator's weights apart.
    int storage = 0;        ///< The tensor whose memory it uses.
    std::optional<Sharding> pinned;
    bool locked = false; ///< The layout decides its placement, so the user cannot pin it.

    bool frozen = false; ///< A weight that is not trained.

    [[nodiscard]] bool needsGradient() const { return role != TensorRole::Data && !frozen; }
    [[nodiscard]] bool isWeight() const { return role >= TensorRole::Weight; }
};

struct Operator {
    std::string name;
    OpKind kind = OpKind::Input;
    ShardingRule rule = ShardingRule::Replicated;
    RuleAttributes attributes;
    bool savesInputs = false; ///< For the backward pass.
    bool savesOutput = false;
    bool savesMask = false;      ///< One byte for each element of the result.
    bool keepsPrecision = false; ///< Stays in 16 bits in an FP8 run.
    double visibleShare = 1;     ///< Of its FLOPs, the model's own: no masked scores, padding or copied heads.
    int keyBlocks = 1;           ///< Of ring attention: the blocks of keys that pass by.
    double flopsPerResult = 0;   ///< Of a scan, a recurrence or an indexer: for each element that it makes.
    double widening = 1;         ///< Of attention that works on a latent wider than its heads.
    bool seesAllKeys = false;    ///< Its work grows with the square of a document's length.
    Exchange exchange = Exchange::ContextRing;
    Modules modules = 0;
    int line = 0;
    int firstOperand = 0;
    int operandCount = 0;
    int output = 0;
    int outputCount = 1;
};

/// A matrix product as `batch` times [rows, inner] by [inner, columns].
struct MatrixShape {
    double batch = 1;
    double rows = 1;
    double columns = 1;
    double inner = 1;

    [[nodiscard]] double flops() const { return 2 * batch * rows * columns * inner; }
};

/// From the shapes, whole or local, of a matrix product's two inputs and its result.
MatrixShape matrixShapeOf(OpKind kind, const Shape& left, const Shape& right, const Shape& result);

/// Operators in an order in which they can run. Tensors and operators are named by index.
class Graph {
public:
    Graph();

    /// These return the new tensor.
    int addInput(std::string name, const Shape& shape, DataType type, TensorRole role);
    /// A weight of the operator that is added next.
    int addWeight(std::string_view label, const Shape& shape, DataType type, TensorRole role = TensorRole::Weight);
    /// Adds an operator with its kind's usual rule and saved tensors.
    int add(OpKind kind, std::string name, std::span<const int> inputs, const Shape& result);
    int add(OpKind kind, std::string name, std::initializer_list<int> inputs, const Shape& result) {
        return add(kind, std::move(name), std::span(inputs.begin(), inputs.size()), result);
    }
    /// A further result of the last operator.
    int addOutput(const Shape& shape);

    Operator& operatorAt(std::size_t index) { return m_operators[index]; }
    Operator& lastOperator() { return m_operators.back(); }
    Tensor& tensor(int index) { return m_tensors[index]; }
    [[nodiscard]] const Tensor& tensor(int index) const { return m_tensors[index]; }
    [[nodiscard]] const std::vector<Tensor>& tensors() const { return m_tensors; }
    [[nodiscard]] const std::vector<Operator>& operators() const { return m_operators; }
    [[nodiscard]] std::span<const int> inputsOf(const Operator& op) const {
        return std::span(m_operands).subspan(op.firstOperand, op.operandCount);
    }
    [[nodiscard]] int operandCount() const { return static_cast<int>(m_operands.size()); }

    /// "mlp_up" for a result, "mlp_up/weight" for a weight.
    [[nodiscard]] std::string tensorName(int index) const;
    /// Twice the multiply-adds of a matrix product or of attention, uncut. Other operators count nothing.
    [[nodiscard]] double flopsOf(const Operator& op) const;
    /// The elements of its own weights.
    [[nodiscard]] double parameters() const;

private:
    std::vector<Tensor> m_tensors;
    std::vector<Operator> m_operators;
    std::vector<int> m_operands;
};

} // namespace bubblescope
