#pragma once

#include "graph/sharding/sharding.h"

namespace bubblescope {

enum class ShardingRule {
    Matmul,
    Elementwise,
    Embedding,
    LayerNorm,
    RmsNorm,
    Softmax,
    Reduction,
    Transpose,
    Reshape,
    Flatten,
    Split,
    Concat,
    FlashAttention,
    CrossEntropy,
    Conv2d,
    Replicated,
    DefaultDataParallel,
    Cast,      ///< Element-wise, and a partial input stays partial.
    Tokenwise, ///< Works on each token by itself: only batch and sequence, the first two dims, may be cut.
};

struct RuleAttributes {
    int axis = 0;     ///< Already counted from the front. For norms and flatten, the first axis concerned.
    int lastAxis = 0; ///< Of flatten.
    Shape axes;       ///< The order of a transpose; the axes of a reduction, where none means all.
    bool keepDims = false;
    bool transposeX = false;
    bool transposeY = false;
    bool softLabel = false;
    bool needsWholeTable = false; ///< An embedding that is sparse or has a padding index.
};

struct Operand {
    Shape shape;
    Sharding sharding;
    bool fixed = false; ///< Keeps its cuts where the rule allows, so that the other inputs move.
};

/// Paddle's inference. Replaces each input's sharding by the one the operator needs, and sets the outputs'.
/// Shapes are not checked against each other. Refuses, without a key, a cut that the operator cannot take.
void inferSharding(ShardingRule rule, const RuleAttributes& attributes, const Mesh& mesh, std::span<Operand> inputs,
                   std::span<Operand> outputs);

} // namespace bubblescope
