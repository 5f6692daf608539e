#pragma once

#include "model/architecture.h"

// A transformer's layers as graphs of one micro-batch on one context-parallel rank. Their mesh is the tp ranks, and
// their weights are pinned as Megatron places them.
namespace bubblescope {

Graph embeddingGraph(const ModelShape& shape, const Expansion& expansion, TensorRole table = TensorRole::Weight);
Graph decoderGraph(const ModelShape& shape, const Expansion& expansion, const LayerSpec& kind);
Graph outputGraph(const ModelShape& shape, const Expansion& expansion, TensorRole table = TensorRole::Weight);
/// Multi-token prediction's join of the hidden state with the next token's embedding.
Graph predictionGraph(const ModelShape& shape, const Expansion& expansion);

Graph encoderOutputGraph(const ModelShape& shape, const Expansion& expansion);

/// Tied weights once, no padding, no multi-token-prediction layers.
std::int64_t parametersOf(const Architecture& architecture);

} // namespace bubblescope
