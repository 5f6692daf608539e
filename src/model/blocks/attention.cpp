#include "model/blocks/block.h"

namespace bubblescope {
namespace {

/// Each as [batch, sequence, heads, width].
struct Heads {
    int query;
    int key;
    int value;
};

int intoHeads(LayerBuilder& layer, std::string name, int input, std::int64_t heads) {
    const Shape flat = layer.shapeOf(input);
    return layer.reshape(std::move(name), input, {flat[0], flat[1], heads, flat[2] / heads});
}

/// A norm with weights as wide as all heads runs on each rank's own heads; the sum of squares it shares is tiny.
int headNorm(LayerBuilder& layer, std::string name, int input) {
    if (*layer.model.qkNorm == QkNorm::None) {
        return input;
    }
    if (*layer.model.qkNorm == QkNorm::PerHead) {
        return layer.norm(std::move(name), input, *layer.model.norm);
    }
    const Shape heads = layer.shapeOf(input);
    const int result =
        layer.add(OpKind::RmsNorm, std::move(name), {input, layer.weight("weight", {heads[2], heads[3]})}, heads);
    layer.graph.lastOperator().rule = ShardingRule::Elementwise;
    return result;
}

Heads groupedHeads(LayerBuilder& layer, int input) {
    const ModelShape& shape = layer.shape;
    const std::int64_t kvHeads = std::max<std::int64_t>(shape.kvHeads, layer.expansion.sizes.tp);
    const std::int64_t width = shape.headDim;
    const bool bias = *layer.model.qkvBias;
    // It makes `made` heads, of which `copied` repeat others, and views them in `groups`.
    const auto project = [&](const char* name, const char* viewName, std::int64_t made, std::int64_t copied,
                             std::int64_t groups) {
        const int flat = layer.linear(name, input, made * width, MatrixCut::Columns, bias);
        layer.graph.lastOperator().visibleShare = 1 - static_cast<double>(copied) / static_cast<double>(made);
        return intoHeads(layer, viewName, flat, groups);
    };
    const std::int64_t copies = kvHeads - shape.kvHeads;
    Heads heads{};
    if (layer.expansion.fusedProjections) {
        // Each key-value head lies beside its queries, so cutting the columns keeps them together.
        const int groups = project("qkv", "qkv_groups", shape.heads + 2 * kvHeads, 2 * copies, kvHeads);
        const int pieces = layer.split("qkv_split", groups, {shape.heads / kvHeads * width, width, width});
        const Shape flat = layer.shapeOf(input);
        heads = {layer.reshape("query_heads", pieces, {flat[0], flat[1], shape.heads, width}), pieces + 1, pieces + 2};
    } else {
        heads = {project("query", "query_heads", shape.heads, 0, shape.heads),
                 project("key", "key_heads", kvHeads, copies, kvHeads),
                 project("value", "value_heads", kvHeads, copies, kvHeads)};
    }
    heads.query = headNorm(layer, "query_norm", heads.query);
    heads.key = headNorm(layer, "key_norm", heads.key);
    if (*layer.model.learnedPositions == 0 && !shape.isClassic()) {
        heads.query = layer.add(OpKind::Rotary, "query_rotary", {heads.query}, layer.shapeOf(heads.query));
        heads.key = layer.add(OpKind::Rotary, "key_rotary", {heads.key}, layer.shapeOf(heads.key));
        if (layer.expansion.fusedProjections) {
            heads.value = layer.add(OpKind::Copy, "value_copy", {heads.value}, layer.shapeOf(heads.value));
        }
    }
    return heads;
}

Heads latentHeads(LayerBuilder& layer, int input) {
    const LatentAttention& mla = *layer.model.mla;
    const std::int64_t heads = layer.shape.heads;
    const std::int64_t plain = *mla.qkNopeHeadDim;
    const std::int64_t rotary = *mla.qkRopeHeadDim;
    const bool bias = *layer.model.qkvBias;
    int query = input;
    if (*mla.qLoraRank > 0) {
        query = layer.norm("query_norm", layer.linear("query_down", input, *mla.qLoraRank, MatrixCut::Whole, bias),
                           NormKind::Rms);
    }
    const int down = layer.linear("kv_down", input, *mla.kvLoraRank + rotary, MatrixCut::Whole, bias);
    const int latent = layer.split("kv_down_split", down, {*mla.kvLoraRank, rotary});
    const int normalised = layer.norm("kv_norm", latent, NormKind::Rms);
    const int position = intoHeads(layer, "key_position", latent + 1, 1);
    layer.graph.tensor(position).pinned = Sharding::replicated(4);

    layer.modules = bitOf(Module::MlaUpProjection);
    query = intoHeads(layer, "query_heads",
                      layer.linear("query_up", query, heads * (plain + rotary), MatrixCut::Columns), heads);
    const int up = layer.linear("kv_up", normalised, heads * (plain + *mla.vHeadDim), MatrixCut::Columns);
    const int key = layer.split("kv_split", intoHeads(layer, "kv_heads", up, heads), {plain, *mla.vHeadDim});
    const Heads result{layer.add(OpKind::Rotary, "query_rotary", {query}, layer.shapeOf(query)),
                       layer.add(OpKind::Rotary, "key_rotary", {key, position}, layer.shapeOf(query)), key + 1};
    layer.modules = 0;
    return result;
}

/// The mean share of the keys that a query sees under the causal mask, and a window of so many tokens.
double visibleShareOf(const LayerBuilder& layer, int tokens) {
    const auto sequence = static_cast<double>(layer.expansion.sequence);
    const double window = tokens > 0 ? std::min<double>(tokens, sequence) / sequence : 1;
    return window - window * window / 2;
}

int plainAttention(LayerBuilder& layer, const Heads& heads, double visibleShare) {
    const auto transposed = [&](const char* name, int input, const Shape& order) {
        const int result = layer.add(OpKind::Transpose, name, {input}, permutedShape(layer.shapeOf(input), order));
        layer.graph.lastOperator().attributes.axes = order;
        return result;
    };
    const auto product = [&](const char* name, int left, int right) {
        Shape result = layer.shapeOf(left);
        result.back() = layer.shapeOf(right).back();
        const int output = layer.add(OpKind::BatchMatmul, name, {left, right}, result);
        layer.graph.lastOperator().visibleShare = visibleShare;
        return output;
    };
    const int query = transposed("query_by_head", heads.query, {0, 2, 1, 3});
    const int scores = product("scores", query, transposed("key_by_head", heads.key, {0, 2, 3, 1}));
    int weights = layer.add(OpKind::Softmax, "softmax", {scores}, layer.shapeOf(scores));
    if (layer.expansion.dropout) {
        weights = layer.add(OpKind::Dropout, "score_dropout", {weights}, layer.shapeOf(scores));
    }
    const int context = product("context", weights, transposed("value_by_head", heads.value, {0, 2, 1, 3}));
    const int byToken = transposed("context_by_token", context, {0, 2, 1, 3});
    return layer.add(OpKind::Copy, "context_copy", {byToken}, layer.shapeOf(byToken));
}

/// Brings each context-parallel rank the keys and values of the whole sequence.
Heads shareContext(LayerBuilder& layer, const Heads& heads) {
    const Expansion& expansion = layer.expansion;
    const bool ring = expansion.contextMode == ContextMode::Ring;
    const auto shared = [&](const char* name, int input) {
        Shape result = layer.shapeOf(input);
        if (!ring || !expansion.flashAttention) {
            result[1] = expansion.sequence;
        }
        if (!ring) {
            result[2] = std::max<std::int64_t>(result[2] / expansion.sizes.cp, expansion.sizes.tp);
        }
        return layer.exchange(name, ring ? Exchange::ContextRing : Exchange::ContextAllToAll, input, result);
    };
    return {ring ? heads.query : shared("query_exchange", heads.query), shared("key_exchange", heads.key),
            shared("value_exchange", heads.value)};
}

int addAttention(LayerBuilder& layer, int input, int window) {
    const Expansion& expansion = layer.expansion;
    Heads heads = layer.model.mla ? latentHeads(layer, input) : groupedHeads(layer, input);
    Shape result = layer.shapeOf(heads.query);
    result.back() = layer.shapeOf(heads.value).back();
    if (*layer.model.attentionSinks) {
        const int sinks = layer.weight("weight", {layer.shape.heads, 1});
        heads.query = layer.add(OpKind::View, "sinks", {heads.query, sinks}, layer.shapeOf(heads.query));
    }

    layer.modules = bitOf(Module::CoreAttention);
    if (expansion.sizes.cp > 1) {
        heads = shareContext(layer, heads);
    }
    int context = 0;
    if (expansion.flashAttention) {
        Shape own = layer.shapeOf(heads.query);
        own.back() = result.back();
        context = layer.add(OpKind::Attention, "attention", {heads.query, heads.key, heads.value}, own);
        layer.graph.lastOperator().visibleShare = visibleShareOf(layer, window);
        layer.graph.lastOperator().keyBlocks = static_cast<int>(expansion.sequence / layer.shapeOf(heads.key)[1]);
    } else {
        context = plainAttention(layer, heads, visibleShareOf(layer, window));
    }
    if (expansion.sizes.cp > 1 && expansion.contextMode == ContextMode::AllToAll) {
        context = layer.exchange("context_return", Exchange::ContextAllToAll, context, result);
    }
    layer.modules = 0;

    const int merged = layer.reshape("merged_heads", context, layer.tokens(result[2] * result[3]));
    return layer.linear("attention_out", merged, layer.shape.hidden, MatrixCut::Rows, *layer.model.attentionOutputBias);
}

class AttentionBlock : public LayerBlock {
public:
    AttentionBlock(const ModelShape& shape, int window)
        : m_heads(shape.heads), m_kvHeads(shape.kvHeads), m_window(window),
          m_cachedWidth(shape.model.mla ? *shape.model.mla->kvLoraRank + *shape.model.mla->qkRopeHeadDim
                                        : 2 * shape.kvHeads * shape.headDim) {}

    [[nodiscard]] std::string_view place() const override { return "attention"; }
    [[nodiscard]] std::string_view adjective() const override { return m_window > 0 ? "windowed" : ""; }
    int build(LayerBuilder& layer, int input) const override { return addAttention(layer, input, m_window); }

    void checkDivisible(const ParallelSizes& sizes, Diagnostics& diagnostics) const override {
        requireDivisor("parallel.tp", sizes.tp, m_heads, "head count");
        if (sizes.tp % m_kvHeads != 0) {
            requireDivisor("parallel.tp", sizes.tp, m_kvHeads, "key-value head count");
        } else if (sizes.tp > m_kvHeads) {
            diagnostics.push_back(
                warning("parallel.tp",
                        "{} is more than the {} key-value heads, so they are copied. Not every framework "
                        "can do that.",
                        sizes.tp, m_kvHeads));
        }
    }

    [[nodiscard]] double cachedElements(std::int64_t sequence) const override {
        return static_cast<double>(m_window > 0 ? std::min<std::int64_t>(m_window, sequence) : sequence) *
               static_cast<double>(m_cachedWidth);
    }

private:
    std::int64_t m_heads;
    std::int64_t m_kvHeads;
    int m_window; ///< 0 for none.
    std::int64_t m_cachedWidth;
};

} // namespace

BlockKind attentionBlocks() {
    // The variant is one more than the window.
    return {[](const ModelShape& shape, int layer) {
                const int every = *shape.model.fullAttentionEvery;
                return 1 + (every == 0 || (layer + 1) % every != 0 ? *shape.model.slidingWindow : 0);
            },
            [](const ModelShape& shape, int variant) -> std::shared_ptr<const LayerBlock> {
                return std::make_shared<AttentionBlock>(shape, variant - 1);
            }};
}

} // namespace bubblescope
