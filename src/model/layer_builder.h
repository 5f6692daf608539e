#pragma once

#include "cluster/rank_grid.h"
#include "graph/graph.h"
#include "model/model_shape.h"
#include "scenario/training.h"
#include "scenario/training_methods.h"

#include <functional>

namespace bubblescope {

/// The share of a step's tokens that lie in documents of one length.
struct DocumentShare {
    double length = 1;
    double share = 1;
};

/// How a model's layers become graphs.
struct Expansion {
    std::int64_t batch = 1;
    std::int64_t sequence = 1; ///< Whole, over all context-parallel ranks.
    ParallelSizes sizes;
    DataType type = DataType::Half;
    bool sequenceParallel = false;
    ContextMode contextMode = ContextMode::Ring;
    bool flashAttention = true;
    bool dropout = false;
    bool fusedProjections = true; ///< Query, key and value are one matrix, and so are the MLP's gate and input.
    bool paddedVocabulary = false;
    bool withLoss = true;
    bool wholeEmbedding = false;
    bool gathersTokens = false; ///< Every rank of the experts' group gets all tokens, and picks its own.
    double expertPadding = 1;
    bool causal = true;
    bool replicated = false; ///< Every tp rank holds all weights, and does all of the work.
    bool frozen = false;
    bool inputNeedsGradient = true;
    std::optional<Lora> lora;
    std::int64_t contextTokens = 1;           ///< What cross-attention reads for each sequence.
    std::span<const DocumentShare> documents; ///< Empty where one fills each sequence.
};

/// Where a matrix [inputs, outputs] is cut over the tp ranks.
enum class MatrixCut { Rows, Columns, Whole };

/// The operators that transformer layers are made of. Each function returns its result.
class LayerBuilder {
public:
    LayerBuilder(const ModelShape& modelShape, const Expansion& how)
        : shape(modelShape), model(modelShape.model), expansion(how) {}

    const ModelShape& shape;
    const Model& model;
    const Expansion& expansion;
    Graph graph;
    Modules modules = 0; ///< Of the operators added from now on.

    [[nodiscard]] Shape shapeOf(int tensor) const { return graph.tensor(tensor).shape; }
    /// [batch, sequence, width] on one context-parallel rank.
    [[nodiscard]] Shape tokens(std::int64_t width) const {
        return {expansion.batch, expansion.sequence / expansion.sizes.cp, width};
    }

    int add(OpKind kind, std::string name, std::initializer_list<int> inputs, const Shape& result);
    int weight(std::string_view label, const Shape& weightShape, TensorRole role = TensorRole::Weight);
    /// Pins a tensor where the residual stream lies.
    int asResidual(int tensor);
    /// asResidual() for a tensor that passes between layers.
    int asBoundary(int tensor);
    int hiddenInput(std::string name, int streams = 1);

    int tokenInput(std::string name);
    int norm(std::string name, int input, NormKind kind);
    int linear(std::string name, int input, std::int64_t width, MatrixCut cut, bool bias = false,
               TensorRole role = TensorRole::Weight);
    /// Adds a product with LoRA's adapter beside it, if it is a target. `project(name, input, width, cut)` adds one
    /// matrix.
    int adapted(const std::string& name, int input, std::int64_t width, MatrixCut cut, int product,
                const std::function<int(std::string, int, std::int64_t, MatrixCut)>& project);
    /// [batch, sequence, heads, width] from [batch, sequence, heads x width].
    int intoHeads(std::string name, int input, std::int64_t heads);
    /// A norm over a width that is cut over the tp ranks. The sum of squares that they share is tiny.
    int cutNorm(std::string name, int input, const Shape& weightShape);
    int reshape(std::string name, int input, const Shape& result);
    /// Along the last dim. The pieces are the returned tensor and those after it.
    int split(std::string name, int input, std::initializer_list<std::int64_t> widths);
    int exchange(std::string name, Exchange kind, int input, const Shape& result);

private:
    bool m_addsAdapter = false;
};

} // namespace bubblescope
