#include "model/blocks/attention_core.h"

namespace bubblescope {
namespace {

/// DeepSeek-V4's attention. One latent serves every head as key and value. A query sees a window of it, and beyond
/// that a compressed form of the whole sequence, or those parts of it that an indexer picks.
class CompressedAttentionBlock : public LayerBlock {
public:
    CompressedAttentionBlock(const ModelShape& shape, const BlockSpec& spec)
        : m_spec(spec), m_heads(spec.heads.value_or(shape.heads)), m_width(spec.headDim.value_or(shape.headDim)),
          m_queryRank(requiredSize(spec, spec.rank, "rank")), m_groups(requiredSize(spec, spec.groups, "groups")),
          m_outputRank(requiredSize(spec, spec.outputRank, "output_rank")),
          m_compression(spec.compression.value_or(0)) {
        requireDivisor("model.blocks", static_cast<int>(m_groups), m_heads, "head count");
    }

    [[nodiscard]] std::string_view place() const override { return "attention"; }
    [[nodiscard]] std::string_view adjective() const override {
        return m_compression == 0 ? "latent-window" : m_spec.topK ? "compressed sparse" : "compressed";
    }

    int build(LayerBuilder& layer, int input) const override {
        const int latent =
            layer.norm("query_norm", layer.linear("query_down", input, m_queryRank, MatrixCut::Whole), NormKind::Rms);
        int query = layer.intoHeads("query_heads",
                                    layer.linear("query_up", latent, m_heads * m_width, MatrixCut::Columns), m_heads);
        query = layer.add(OpKind::Rotary, "query_rotary", {query, layer.weight("sinks", {m_heads, 1})},
                          layer.shapeOf(query));
        const int own = layer.norm("kv_norm", layer.linear("kv_down", input, m_width, MatrixCut::Whole), NormKind::Rms);
        const Mask mask{.window = static_cast<double>(m_spec.window.value_or(0)),
                        .compression = static_cast<double>(m_compression),
                        .mostCompressed = static_cast<double>(m_spec.topK.value_or(0))};
        if (m_compression > 0) {
            compress(layer, "compressor", input, m_width);
        }
        if (m_compression > 0 && m_spec.topK) {
            const int keys =
                compress(layer, "index_compressor", input, requiredSize(m_spec, m_spec.indexHeadDim, "index_head_dim"));
            addIndexer(layer, m_spec, input, latent, keys, keysSeen(layer.expansion, {}) / mask.compression);
        }
        // Every tp rank needs the one head, so there is a copy for each.
        Shape copies = layer.shapeOf(query);
        copies[2] = layer.expansion.sizes.tp;
        const int single = layer.intoHeads("kv_head", own, 1);
        layer.graph.tensor(single).pinned = Sharding::replicated(4);
        const int keys = layer.add(OpKind::Rotary, "key_rotary", {single}, copies);
        layer.graph.tensor(keys).pinned = Sharding::cutAlong(2, 4);
        const int context = addAttentionCore(layer, {query, keys, keys}, mask);

        const Shape tokens = layer.shapeOf(input);
        const std::int64_t inner = m_heads * m_width / m_groups;
        const int grouped = layer.reshape("head_groups", context, {tokens[0], tokens[1], m_groups, inner});
        const int narrowed = layer.add(OpKind::Linear, "attention_down",
                                       {grouped, layer.weight("weight", {m_groups, inner * m_outputRank})},
                                       {tokens[0], tokens[1], m_groups, m_outputRank});
        layer.graph.lastOperator().rule = ShardingRule::Elementwise;
        return layer.linear("attention_out",
                            layer.reshape("merged_groups", narrowed, layer.tokens(m_groups * m_outputRank)),
                            layer.shape.hidden, MatrixCut::Rows);
    }

    void checkDivisible(const ParallelSizes& sizes, Diagnostics& /*diagnostics*/) const override {
        requireDivisor("parallel.tp", sizes.tp, m_groups, "count of head groups");
    }

    [[nodiscard]] double cachedElements(std::int64_t sequence) const override {
        return static_cast<double>(m_width * (std::min<std::int64_t>(m_spec.window.value_or(0), sequence) +
                                              (m_compression > 0 ? sequence / m_compression : 0)));
    }

private:
    /// A gated mean over each run of tokens. Under an indexer the runs overlap, which doubles its projections.
    int compress(LayerBuilder& layer, const std::string& name, int input, std::int64_t width) const {
        const std::int64_t projected = width * (m_spec.topK ? 2 : 1);
        const int both = layer.linear(name + "_in", input, 2 * projected, MatrixCut::Whole);
        const int pooled =
            layer.add(OpKind::GatedActivation, name, {both, layer.weight("bias", {m_compression * projected + width})},
                      layer.tokens(std::max<std::int64_t>(1, width / m_compression)));
        layer.graph.lastOperator().rule = ShardingRule::Tokenwise;
        return pooled;
    }

    BlockSpec m_spec;
    std::int64_t m_heads;
    std::int64_t m_width;
    std::int64_t m_queryRank;
    std::int64_t m_groups;
    std::int64_t m_outputRank;
    std::int64_t m_compression;
};

} // namespace

BlockKind compressedAttentionBlocks() {
    return kindOfBlock<CompressedAttentionBlock>("compressed-attention");
}

} // namespace bubblescope
