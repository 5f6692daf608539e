#pragma once

#include "graph/graph.h"

// FlexFlow's vocabulary. Each type is known by its name, in any letter case, and by its code.
namespace bubblescope {

/// How a FlexFlow operator's fields and inputs give its result.
enum class NodeForm {
    Input,
    Output,
    Attribute,
    Parameter,
    Linear,
    Convolution,
    Pool,
    Embedding,
    BatchMatmul,
    MultiheadAttention,
    Norm,
    Unary,
    Binary,
    Cast,
    Concat,
    Split,
    Flat,
    Reshape,
    Unsqueeze,
    Expand,
    Transpose,
    Permute,
    Mean,
    Gather,
    GetItem,
    GetAttribute,
    Loss,
};

struct FlexFlowOperator {
    std::string_view name;
    int code = 0;
    NodeForm form = NodeForm::Unary;
    OpKind kind = OpKind::View;
    int fields = 0;           ///< The least that a node must give.
    bool savesOutput = false; ///< Its gradient follows from its result, so it keeps that and not its input.
};

std::span<const FlexFlowOperator> flexFlowOperators();
const FlexFlowOperator* findFlexFlowOperator(std::string_view word);

enum class FlexFlowEnum { Activation, Aggregation, Pooling, Data, Loss, Metric };

/// The plain name, such as "RELU" for 11 or AC_MODE_RELU. Refuses, without a key, a word that is none of the kind.
std::string_view flexFlowName(FlexFlowEnum kind, std::string_view word);

DataType flexFlowDataType(std::string_view word);

} // namespace bubblescope
