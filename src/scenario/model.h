#pragma once

#include "base/limits.h"
#include "scenario/field.h"
#include "scenario/vision_tower.h"

#include <map>
#include <string>
#include <vector>

namespace bubblescope {

enum class StreamMixing { EachBlock, EachLayer };
constexpr EnumNames<2> enumNames(StreamMixing) {
    return {"each-block", "each-layer"};
}

struct LatentAttention {
    Setting<int> qLoraRank{0};
    Setting<int> kvLoraRank{512};
    Setting<int> qkNopeHeadDim{128};
    Setting<int> qkRopeHeadDim{64};
    Setting<int> vHeadDim{128};

    static constexpr void fields(auto& self, auto& field) {
        field("q_lora_rank", self.qLoraRank, "Width of the compressed query; 0 for none.", optionalModelWidth);
        field("kv_lora_rank", self.kvLoraRank, "Width of the compressed keys and values.", modelWidth);
        field("qk_nope_head_dim", self.qkNopeHeadDim, "Query and key width of a head, without position.", modelWidth);
        field("qk_rope_head_dim", self.qkRopeHeadDim, "Query and key width of a head, with position.",
              optionalModelWidth);
        field("v_head_dim", self.vHeadDim, "Value width of a head.", modelWidth);
    }
    bool operator==(const LatentAttention&) const = default;
};

/// A transformer, or a hybrid of one. A file may give only part of it.
struct Model {
    std::string name;
    std::optional<int> layers;
    std::optional<int> hidden;
    std::optional<int> ffnHidden;
    std::optional<int> heads;
    std::optional<int> kvHeads;
    std::optional<int> headDim;
    std::optional<int> vocab;
    Setting<bool> gatedMlp{false};
    Setting<bool> tiedEmbeddings{false};
    Setting<int> experts{0};
    Setting<int> topK{2};
    std::optional<int> expertFfnHidden;
    Setting<int> sharedExpertFfnHidden{0};
    Setting<int> denseLayers{0};
    std::vector<int> denseLayerIndices;
    std::optional<LatentAttention> mla;
    Setting<int> mtpLayers{0};
    Setting<int> vocabMultiple{1};
    Setting<int> learnedPositions{0};
    Setting<int> slidingWindow{0};
    Setting<int> fullAttentionEvery{0};
    Setting<NormKind> norm{NormKind::Rms};
    Setting<int> normsPerLayer{2};
    Setting<QkNorm> qkNorm{QkNorm::None};
    Setting<bool> embeddingNorm{false};
    Setting<bool> qkvBias{false};
    Setting<bool> attentionOutputBias{false};
    Setting<bool> mlpBias{false};
    Setting<bool> routerBias{false};
    Setting<bool> outputBias{false};
    Setting<bool> sharedExpertGate{false};
    Setting<bool> attentionSinks{false};
    std::optional<bool> dropout;
    Setting<bool> mtpRepeated{false};
    Setting<int> expertGroups{1};
    Setting<int> expertGroupsPerToken{1};
    Setting<bool> chunkedAttention{false};
    std::vector<std::string> layerBlocks;
    std::vector<std::string> mtpBlocks;
    std::map<std::string, BlockSpec> blocks;
    Setting<int> residualStreams{1};
    Setting<StreamMixing> streamMixing{StreamMixing::EachBlock};
    Setting<int> encoderLayers{0};
    std::optional<VisionTower> vision;

    static constexpr void fields(auto& self, auto& field) {
        constexpr Bounds layerCount{0, limits::layers};
        field("name", self.name, "Name of the model.");
        field("layers", self.layers, "Decoder layers.", Bounds{1, limits::layers});
        field("hidden", self.hidden, "Hidden width.", modelWidth);
        field("ffn_hidden", self.ffnHidden, {"Width of one dense MLP projection.", "4 x hidden"}, modelWidth);
        field("heads", self.heads, "Attention heads.", modelWidth);
        field("kv_heads", self.kvHeads, {"Key and value heads.", "heads"}, modelWidth);
        field("head_dim", self.headDim, {"Width of a head.", "hidden / heads"}, modelWidth);
        field("vocab", self.vocab, "Vocabulary size, without padding.", modelWidth);
        field("gated_mlp", self.gatedMlp, "The MLP has a gate, so three matrices.");
        field("tied_embeddings", self.tiedEmbeddings, "The output layer shares the embedding's weights.");
        field("experts", self.experts, "Routed experts in a layer; 0 for a dense model.", Bounds{0, 1 << 20});
        field("top_k", self.topK, "Experts that each token visits.", Bounds{0, 1 << 20});
        field("expert_ffn_hidden", self.expertFfnHidden, {"Width of one expert.", "ffn_hidden"}, optionalModelWidth);
        field("shared_expert_ffn_hidden", self.sharedExpertFfnHidden, "Total width of the shared experts.",
              optionalModelWidth);
        field("dense_layers", self.denseLayers, "Leading layers that have no experts.", layerCount);
        field("dense_layer_indices", self.denseLayerIndices, "Further layers that have no experts, counted from 0.",
              layerCount);
        field("mla", self.mla, "Multi-head latent attention.");
        field("mtp_layers", self.mtpLayers, "Multi-token-prediction layers. They join the output layer's stage.",
              Bounds{0, 64});
        field("vocab_multiple", self.vocabMultiple, "The vocabulary is padded to a multiple of this x tp.", modelWidth);
        field("learned_positions", self.learnedPositions, "Rows of a learned position table; 0 for none.",
              optionalModelWidth);
        field("sliding_window", self.slidingWindow, "Tokens that attention looks back over; 0 for all.", anyCount);
        field("full_attention_every", self.fullAttentionEvery,
              "Every n-th layer ignores the sliding window; 0 for none.", layerCount);
        field("norm", self.norm, "rms has a weight, layer a weight and a bias, unweighted neither.");
        field("norms_per_layer", self.normsPerLayer, "Norms over the hidden width in a layer.", Bounds{1, 4});
        field("qk_norm", self.qkNorm, "Norms on queries and keys, with weights as wide as a head or as all heads.");
        field("embedding_norm", self.embeddingNorm, "A norm follows the embedding.");
        field("qkv_bias", self.qkvBias, "The query, key and value projections have biases.");
        field("attention_output_bias", self.attentionOutputBias, "Attention's output projection has a bias.");
        field("mlp_bias", self.mlpBias, "The MLP and expert projections have biases.");
        field("router_bias", self.routerBias, "The router has a trained bias.");
        field("output_bias", self.outputBias, "The output layer has a bias.");
        field("shared_expert_gate", self.sharedExpertGate, "A learned gate scales the shared experts.");
        field("attention_sinks", self.attentionSinks, "Each head has a learned sink.");
        field("dropout", self.dropout, {"Training uses dropout.", "as is usual for the framework and model"});
        field("mtp_repeated", self.mtpRepeated, "One multi-token-prediction layer's weights serve all depths.");
        field("expert_groups", self.expertGroups, "Groups that the router puts the experts in.", Bounds{1, 1 << 20});
        field("expert_groups_per_token", self.expertGroupsPerToken, "Groups that one token's experts come from.",
              Bounds{1, 1 << 20});
        field("chunked_attention", self.chunkedAttention,
              "The sliding window is a chunk: a token sees only those before it in its own.");
        field("layer_blocks", self.layerBlocks,
              {"For each layer, the names of its blocks, such as 'mamba2 mlp'. A + joins blocks that run side by side. "
               "A shorter list repeats.",
               "attention mlp"});
        field("mtp_blocks", self.mtpBlocks,
              {"The same for the layers of one multi-token prediction.", "the last layer"});
        field("blocks", self.blocks, "The kind and sizes of each block, by name.");
        field("residual_streams", self.residualStreams, "Copies of the hidden state that pass from layer to layer.",
              Bounds{1, 16});
        field("stream_mixing", self.streamMixing,
              "Whether learned weights mix those around each block, or once in a layer.");
        field("encoder_layers", self.encoderLayers,
              "Layers of a text encoder, which the decoder's cross-attention reads.", layerCount);
        field("vision", self.vision, "An image encoder and its projector.");
    }
    bool operator==(const Model&) const = default;
};

} // namespace bubblescope
