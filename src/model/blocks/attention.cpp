#include "base/diagnostic.h"
#include "model/blocks/attention_core.h"

#include <algorithm>

namespace bubblescope {
namespace {

/// Grouped or latent attention, over the sequence itself or over the result of an encoder.
class AttentionBlock : public LayerBlock {
public:
    AttentionBlock(const ModelShape& shape, const BlockSpec& spec)
        : m_spec(spec), m_crosses(spec.kind == "cross-attention"), m_latent(m_crosses ? std::nullopt : shape.model.mla),
          m_heads(spec.heads.value_or(shape.heads)),
          m_kvHeads(m_latent ? m_heads : spec.kvHeads.value_or(shape.kvHeads)),
          m_keyWidth(spec.headDim.value_or(shape.headDim)), m_valueWidth(spec.valueHeadDim.value_or(m_keyWidth)),
          m_mask{.window = static_cast<double>(spec.topK.value_or(spec.window.value_or(0))),
                 .chunked = *shape.model.chunkedAttention,
                 .ofContext = m_crosses} {
        if (m_heads % m_kvHeads != 0) {
            refuse("model.blocks", "{} key-value heads do not divide the {} heads of a block. Correct one of them.",
                   m_kvHeads, m_heads);
        }
    }

    [[nodiscard]] std::string_view place() const override { return m_crosses ? "cross_attention" : "attention"; }
    [[nodiscard]] std::string_view adjective() const override {
        return m_crosses            ? "cross-attention"
               : m_spec.topK        ? "sparse"
               : m_mask.window == 0 ? ""
               : m_mask.chunked     ? "chunked"
                                    : "windowed";
    }
    [[nodiscard]] bool isMeasured() const override { return !m_crosses && !m_spec.topK; }
    [[nodiscard]] bool readsContext() const override { return m_crosses; }

    int build(LayerBuilder& layer, int input) const override {
        Heads heads = m_latent ? latentHeads(layer, input, *m_latent) : groupedHeads(layer, input);
        if (m_spec.sinks.value_or(*layer.model.attentionSinks)) {
            heads.query = layer.add(OpKind::View, "sinks", {heads.query, layer.weight("weight", {m_heads, 1})},
                                    layer.shapeOf(heads.query));
        }
        int context = addAttentionCore(layer, heads, m_mask, m_latent && m_spec.topK ? latentWidening(*m_latent) : 1);
        const std::int64_t width = layer.shapeOf(context).back();
        if (const OutputGate gate = m_spec.outputGate.value_or(OutputGate::None); gate != OutputGate::None) {
            const int flat = layer.linear("attention_gate", input, m_heads * (gate == OutputGate::Whole ? width : 1),
                                          MatrixCut::Columns, gate == OutputGate::Whole && hasBias(layer));
            context = layer.add(OpKind::Product, "attention_gated",
                                {context, layer.intoHeads("gate_heads", flat, m_heads)}, layer.shapeOf(context));
        }
        const int merged = layer.reshape("merged_heads", context, layer.tokens(m_heads * width));
        return layer.linear("attention_out", merged, layer.shape.hidden, MatrixCut::Rows,
                            m_spec.bias.value_or(*layer.model.attentionOutputBias));
    }

    void checkDivisible(const ParallelSizes& sizes, Diagnostics& diagnostics) const override {
        checkHeads(sizes, m_heads, m_kvHeads, diagnostics);
    }

    [[nodiscard]] double cachedElements(std::int64_t sequence) const override {
        const int window = m_spec.window.value_or(0);
        const std::int64_t width =
            m_latent ? *m_latent->kvLoraRank + *m_latent->qkRopeHeadDim : m_kvHeads * (m_keyWidth + m_valueWidth);
        return m_spec.keys == KeySource::Shared
                   ? 0
                   : static_cast<double>(window > 0 ? std::min<std::int64_t>(window, sequence) : sequence) *
                         static_cast<double>(width);
    }

private:
    [[nodiscard]] bool hasBias(const LayerBuilder& layer) const { return m_spec.bias.value_or(*layer.model.qkvBias); }

    /// Sparse kernels score against the latent itself, which is wider than a head.
    static double latentWidening(const LatentAttention& mla) {
        return (2.0 * *mla.kvLoraRank + *mla.qkRopeHeadDim) / (*mla.qkNopeHeadDim + *mla.qkRopeHeadDim + *mla.vHeadDim);
    }

    int headNorm(LayerBuilder& layer, std::string name, int input) const {
        const QkNorm norm = m_spec.qkNorm.value_or(*layer.model.qkNorm);
        const Shape heads = layer.shapeOf(input);
        return norm == QkNorm::None      ? input
               : norm == QkNorm::PerHead ? layer.norm(std::move(name), input, *layer.model.norm)
                                         : layer.cutNorm(std::move(name), input, {heads[2], heads[3]});
    }

    /// A tensor that another layer makes. One layer that saves it is enough, but each is taken to.
    static int borrowed(LayerBuilder& layer, std::string name, const Shape& shape, const Sharding& placement) {
        const int tensor = layer.graph.addInput(std::move(name), shape, layer.expansion.type, TensorRole::Activation);
        layer.graph.tensor(tensor).pinned = placement;
        layer.graph.tensor(tensor).locked = true;
        return tensor;
    }

    Heads projectedHeads(LayerBuilder& layer, int input) const {
        const Expansion& expansion = layer.expansion;
        const std::int64_t kvHeads = std::max<std::int64_t>(m_kvHeads, expansion.replicated ? 1 : expansion.sizes.tp);
        const std::int64_t copies = kvHeads - m_kvHeads;
        // It makes `made` heads, of which `copied` repeat others, and views them in `groups`.
        const auto project = [&](const char* name, const char* viewName, int from, std::int64_t width,
                                 std::int64_t made, std::int64_t copied, std::int64_t groups) {
            const auto product = layer.graph.operators().size();
            const int flat = layer.linear(name, from, made * width, MatrixCut::Columns, hasBias(layer));
            layer.graph.operatorAt(product).visibleShare = 1 - static_cast<double>(copied) / static_cast<double>(made);
            return layer.intoHeads(viewName, flat, groups);
        };
        const KeySource keys = m_spec.keys.value_or(KeySource::Own);
        const Shape flat = layer.shapeOf(input);
        if (expansion.fusedProjections && keys == KeySource::Own && !m_crosses && m_keyWidth == m_valueWidth) {
            // Each key-value head lies beside its queries, so cutting the columns keeps them together.
            const int groups =
                project("qkv", "qkv_groups", input, m_keyWidth, m_heads + 2 * kvHeads, 2 * copies, kvHeads);
            const int pieces =
                layer.split("qkv_split", groups, {m_heads / kvHeads * m_keyWidth, m_keyWidth, m_keyWidth});
            return {layer.reshape("query_heads", pieces, {flat[0], flat[1], m_heads, m_keyWidth}), pieces + 1,
                    pieces + 2};
        }
        const int query = project("query", "query_heads", input, m_keyWidth, m_heads, 0, m_heads);
        if (keys == KeySource::Shared) {
            return {
                query,
                borrowed(layer, "shared_keys", {flat[0], flat[1], kvHeads, m_keyWidth}, Sharding::cutAlong(2, 4)),
                borrowed(layer, "shared_values", {flat[0], flat[1], kvHeads, m_valueWidth}, Sharding::cutAlong(2, 4))};
        }
        const int source =
            m_crosses ? borrowed(layer, "context", {flat[0], expansion.contextTokens, flat[2]}, Sharding::replicated(3))
                      : input;
        const int key = project("key", "key_heads", source, m_keyWidth, kvHeads, copies, kvHeads);
        return {query, key,
                keys == KeySource::AsValues
                    ? key
                    : project("value", "value_heads", source, m_valueWidth, kvHeads, copies, kvHeads)};
    }

    void addIndexerIfSparse(LayerBuilder& layer, int input, int query) const {
        if (m_spec.indexHeads > 0) {
            const int keys = layer.linear(
                "index_key", input, requiredSize(m_spec, m_spec.indexHeadDim, "index_head_dim"), MatrixCut::Whole);
            addIndexer(layer, m_spec, input, query, layer.norm("index_key_norm", keys, NormKind::Layer),
                       keysSeen(layer.expansion, {}));
        }
    }

    Heads groupedHeads(LayerBuilder& layer, int input) const {
        addIndexerIfSparse(layer, input, input);
        Heads heads = projectedHeads(layer, input);
        const bool ownsKeys = m_spec.keys != KeySource::Shared;
        heads.query = headNorm(layer, "query_norm", heads.query);
        heads.key = ownsKeys ? headNorm(layer, "key_norm", heads.key) : heads.key;
        if (*layer.model.learnedPositions == 0 && !layer.shape.isClassic() && !m_crosses) {
            heads.query = layer.add(OpKind::Rotary, "query_rotary", {heads.query}, layer.shapeOf(heads.query));
            heads.key =
                ownsKeys ? layer.add(OpKind::Rotary, "key_rotary", {heads.key}, layer.shapeOf(heads.key)) : heads.key;
            if (layer.expansion.fusedProjections && ownsKeys) {
                heads.value = layer.add(OpKind::Copy, "value_copy", {heads.value}, layer.shapeOf(heads.value));
            }
        }
        return heads;
    }

    Heads latentHeads(LayerBuilder& layer, int input, const LatentAttention& mla) const {
        const std::int64_t plain = *mla.qkNopeHeadDim;
        const std::int64_t rotary = *mla.qkRopeHeadDim;
        int query = input;
        if (*mla.qLoraRank > 0) {
            query = layer.norm("query_norm",
                               layer.linear("query_down", input, *mla.qLoraRank, MatrixCut::Whole, hasBias(layer)),
                               NormKind::Rms);
        }
        addIndexerIfSparse(layer, input, query);
        const int down = layer.linear("kv_down", input, *mla.kvLoraRank + rotary, MatrixCut::Whole, hasBias(layer));
        const int latent = layer.split("kv_down_split", down, {*mla.kvLoraRank, rotary});
        const int normalised = layer.norm("kv_norm", latent, NormKind::Rms);
        const int position = layer.intoHeads("key_position", latent + 1, 1);
        layer.graph.tensor(position).pinned = Sharding::replicated(4);

        layer.modules = bitOf(Module::MlaUpProjection);
        query = layer.intoHeads(
            "query_heads", layer.linear("query_up", query, m_heads * (plain + rotary), MatrixCut::Columns), m_heads);
        const int up = layer.linear("kv_up", normalised, m_heads * (plain + *mla.vHeadDim), MatrixCut::Columns);
        const int key = layer.split("kv_split", layer.intoHeads("kv_heads", up, m_heads), {plain, *mla.vHeadDim});
        const Heads result{layer.add(OpKind::Rotary, "query_rotary", {query}, layer.shapeOf(query)),
                           layer.add(OpKind::Rotary, "key_rotary", {key, position}, layer.shapeOf(query)), key + 1};
        layer.modules = 0;
        return result;
    }

    BlockSpec m_spec;
    bool m_crosses;
    std::optional<LatentAttention> m_latent;
    std::int64_t m_heads;
    std::int64_t m_kvHeads;
    std::int64_t m_keyWidth;
    std::int64_t m_valueWidth;
    Mask m_mask;
};

} // namespace

BlockKind attentionBlocks() {
    return kindOfBlock<AttentionBlock>("attention");
}

BlockKind crossAttentionBlocks() {
    return kindOfBlock<AttentionBlock>("cross-attention");
}

} // namespace bubblescope
