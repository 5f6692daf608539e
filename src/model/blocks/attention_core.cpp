#include "model/blocks/attention_core.h"

#include "base/diagnostic.h"

#include <algorithm>
#include <cmath>

namespace bubblescope {
namespace {

/// The mean of min(position, limit) over a document.
double meanUpTo(double length, double limit) {
    const double most = limit > 0 ? std::min(limit, length) : length;
    return most - most * most / (2 * length);
}

double keysSeenIn(double length, const Mask& mask, bool causal) {
    if (!causal) {
        return mask.window > 0 ? std::min(mask.window, length) : length;
    }
    if (mask.chunked && mask.window > 0) {
        const double rest = std::fmod(length, mask.window);
        return ((length - rest) * mask.window + rest * rest) / (2 * length);
    }
    const double compressed = mask.compression > 0 ? meanUpTo(length / mask.compression, mask.mostCompressed) : 0;
    return meanUpTo(length, mask.window) + compressed;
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

} // namespace

double keysSeen(const Expansion& expansion, const Mask& mask) {
    if (expansion.documents.empty()) {
        return keysSeenIn(static_cast<double>(expansion.sequence), mask, expansion.causal);
    }
    double keys = 0;
    for (const auto& [length, share] : expansion.documents) {
        keys += share * keysSeenIn(length, mask, expansion.causal);
    }
    return keys;
}

int addAttentionCore(LayerBuilder& layer, Heads heads, const Mask& mask, double widening) {
    const Expansion& expansion = layer.expansion;
    Shape result = layer.shapeOf(heads.query);
    result.back() = layer.shapeOf(heads.value).back();
    const double share = mask.ofContext ? 1 : keysSeen(expansion, mask) / static_cast<double>(expansion.sequence);
    const bool shares = expansion.sizes.cp > 1 && !mask.ofContext;
    layer.modules = bitOf(Module::CoreAttention);
    if (shares) {
        heads = shareContext(layer, heads);
    }
    int context = 0;
    if (expansion.flashAttention) {
        Shape own = layer.shapeOf(heads.query);
        own.back() = result.back();
        context = layer.add(OpKind::Attention, "attention", {heads.query, heads.key, heads.value}, own);
        Operator& op = layer.graph.lastOperator();
        op.visibleShare = share;
        op.widening = widening;
        op.keyBlocks = mask.ofContext ? 1 : static_cast<int>(expansion.sequence / layer.shapeOf(heads.key)[1]);
        op.seesAllKeys = expansion.causal && !mask.ofContext &&
                         (mask.window == 0 || mask.window >= static_cast<double>(expansion.sequence));
    } else {
        context = plainAttention(layer, heads, share);
    }
    if (shares && expansion.contextMode == ContextMode::AllToAll) {
        context = layer.exchange("context_return", Exchange::ContextAllToAll, context, result);
    }
    layer.modules = 0;
    return context;
}

void addIndexer(LayerBuilder& layer, const BlockSpec& spec, int input, int latentQuery, int keys, double keysScored) {
    const std::int64_t heads = requiredSize(spec, spec.indexHeads, "index_heads");
    const std::int64_t width = heads * requiredSize(spec, spec.indexHeadDim, "index_head_dim");
    const int queries = layer.linear("index_query", latentQuery, width, MatrixCut::Whole);
    const int weights = layer.linear("index_weights", input, heads, MatrixCut::Whole);
    const std::int64_t chosen = std::min(requiredSize(spec, spec.topK, "top_k"), layer.expansion.sequence);
    const int places = layer.add(OpKind::Indexer, "indexer", {queries, keys, weights}, layer.tokens(chosen));
    layer.graph.tensor(places).type = DataType::Int32;
    Operator& op = layer.graph.lastOperator();
    op.flopsPerResult = 2 * static_cast<double>(width) * keysScored / static_cast<double>(chosen);
    op.savesOutput = op.savesInputs;
    op.seesAllKeys = true;
}

void checkHeads(const ParallelSizes& sizes, std::int64_t heads, std::int64_t kvHeads, Diagnostics& diagnostics) {
    requireDivisor("parallel.tp", sizes.tp, heads, "head count");
    if (sizes.tp % kvHeads != 0) {
        requireDivisor("parallel.tp", sizes.tp, kvHeads, "key-value head count");
    } else if (sizes.tp > kvHeads) {
        diagnostics.push_back(
            warning("parallel.tp",
                    "{} is more than the {} key-value heads, so they are copied. Not every framework can do that.",
                    sizes.tp, kvHeads));
    }
}

} // namespace bubblescope
