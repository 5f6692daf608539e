#pragma once

#include "scenario/field.h"

#include <optional>
#include <string>

namespace bubblescope {

enum class NormKind { Rms, Layer, Unweighted };
constexpr EnumNames<3> enumNames(NormKind) {
    return {"rms", "layer", "unweighted"};
}

enum class QkNorm { None, PerHead, Whole };
constexpr EnumNames<3> enumNames(QkNorm) {
    return {"none", "per-head", "whole"};
}

enum class OutputGate { None, PerHead, Whole };
constexpr EnumNames<3> enumNames(OutputGate) {
    return {"none", "per-head", "whole"};
}

enum class KeySource { Own, AsValues, Shared };
constexpr EnumNames<3> enumNames(KeySource) {
    return {"own", "as-values", "shared"};
}

inline constexpr Bounds modelWidth{1, 1 << 24};
inline constexpr Bounds optionalModelWidth{0, 1 << 24};

/// One block of a layer. Each kind reads some of these; docs/models.md says which. What is unset is the model's.
struct BlockSpec {
    std::string kind;
    std::optional<int> width;
    std::optional<int> heads;
    std::optional<int> kvHeads;
    std::optional<int> headDim;
    std::optional<int> valueHeadDim;
    std::optional<int> window;
    std::optional<QkNorm> qkNorm;
    std::optional<OutputGate> outputGate;
    std::optional<KeySource> keys;
    std::optional<bool> bias;
    std::optional<bool> sinks;
    std::optional<int> topK;
    std::optional<int> indexHeads;
    std::optional<int> indexHeadDim;
    std::optional<int> compression;
    std::optional<int> rank;
    std::optional<int> outputRank;
    std::optional<int> groups;
    std::optional<int> state;
    std::optional<int> kernel;
    std::optional<bool> kernelBias;
    std::optional<int> chunk;
    std::optional<bool> norm;
    std::optional<int> emptyExperts;
    std::optional<int> rows;

    static constexpr void fields(auto& self, auto& field) {
        constexpr Bounds few{1, 1 << 16};
        field("kind", self.kind, {"What the block is, such as attention, mamba2 or mlp.", "the block's name"});
        field("width", self.width,
              "Inner width of an MLP or a state-space block; the narrower width that latent experts work in.",
              modelWidth);
        field("heads", self.heads, "Query heads of attention; value heads of a linear mixer.", few);
        field("kv_heads", self.kvHeads, "Key and value heads of attention; key heads of a linear mixer.", few);
        field("head_dim", self.headDim, "Width of a head's keys.", few);
        field("value_head_dim", self.valueHeadDim, {"Width of a head's values.", "head_dim"}, few);
        field("window", self.window, "Tokens that attention looks back over; 0 for all.", anyCount);
        field("qk_norm", self.qkNorm, "Norms on queries and keys.");
        field("output_gate", self.outputGate, "A learned gate on attention's result, for each head or each value.");
        field("keys", self.keys,
              "as-values: one projection makes keys and values. shared: an earlier layer makes them.");
        field("bias", self.bias, "The projections have biases.");
        field("sinks", self.sinks, "Each head has a learned sink.");
        field("top_k", self.topK, "Keys that sparse attention picks for each query.", modelWidth);
        field("index_heads", self.indexHeads,
              "Heads of the indexer that picks them; 0 where an earlier layer's choice serves.", Bounds{0, 1 << 16});
        field("index_head_dim", self.indexHeadDim, "Width of an indexer's head.", few);
        field("compression", self.compression, "Tokens that make one compressed key; 0 for none.", optionalModelWidth);
        field("rank", self.rank, "Width of a low-rank path: a compressed query, Mamba-1's time step, or a bottleneck.",
              modelWidth);
        field("output_rank", self.outputRank, "Width that each group of heads is projected to.", modelWidth);
        field("groups", self.groups, "Groups of heads that share Mamba-2's B and C, or an output projection.", few);
        field("state", self.state, "Size of a state-space block's state for each channel.", few);
        field("kernel", self.kernel, "Tokens that its convolution spans.", few);
        field("kernel_bias", self.kernelBias, "That convolution has a bias.");
        field("chunk", self.chunk, "Tokens in a chunk of its scan.", few);
        field("norm", self.norm, "A state-space block has its inner norms.");
        field("empty_experts", self.emptyExperts,
              "Further experts that the router can choose, and that compute nothing.", Bounds{0, 1 << 20});
        field("rows", self.rows, "Rows of a layer's own embedding table.", modelWidth);
    }
    bool operator==(const BlockSpec&) const = default;
};

} // namespace bubblescope
