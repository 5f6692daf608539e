#pragma once

#include "graph/graph.h"
#include "model/model_shape.h"
#include "scenario/training.h"

// A transformer's layers as graphs of one micro-batch on one context-parallel rank. Their mesh is the tp ranks, and
// their weights are pinned as Megatron places them.
namespace bubblescope {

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
};

Graph embeddingGraph(const ModelShape& shape, const Expansion& expansion, TensorRole table = TensorRole::Weight);
Graph decoderGraph(const ModelShape& shape, const Expansion& expansion, LayerVariant variant);
Graph outputGraph(const ModelShape& shape, const Expansion& expansion, TensorRole table = TensorRole::Weight);
/// Multi-token prediction's join of the hidden state with the next token's embedding.
Graph predictionGraph(const ModelShape& shape, const Expansion& expansion);

/// Tied weights once, no padding, no multi-token-prediction layers.
std::int64_t parametersOf(const ModelShape& shape);

} // namespace bubblescope
