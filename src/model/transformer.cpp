#include "model/transformer.h"

#include "model/vision_graphs.h"

#include <cmath>

namespace bubblescope {
namespace {

std::int64_t paddedVocabulary(const LayerBuilder& layer) {
    const std::int64_t multiple =
        layer.expansion.paddedVocabulary ? std::int64_t{*layer.model.vocabMultiple} * layer.expansion.sizes.tp : 1;
    return (layer.shape.vocab + multiple - 1) / multiple * multiple;
}

int hiddenNorm(LayerBuilder& layer, std::string name, int input) {
    const int result = layer.norm(std::move(name), input, *layer.model.norm);
    layer.graph.lastOperator().modules = bitOf(Module::Norm);
    return result;
}

/// Bias, dropout and the sum are one kernel.
int addResidual(LayerBuilder& layer, std::string name, std::initializer_list<int> inputs) {
    const int result = layer.add(OpKind::Add, std::move(name), inputs, layer.shapeOf(*inputs.begin()));
    layer.graph.lastOperator().savesMask = layer.expansion.dropout && layer.graph.tensor(result).needsGradient();
    return result;
}

/// One hidden state from several streams, by weights that follow from the streams. The same weights put them together
/// again.
int mixStreams(LayerBuilder& layer, const std::string& name, int streams, bool alsoBack) {
    const std::int64_t count = *layer.model.residualStreams;
    const bool fromAll = *layer.model.streamMixing == StreamMixing::EachBlock;
    const int source =
        fromAll ? streams
                : layer.split(name + "_first", streams, {layer.shape.hidden, layer.shape.hidden * (count - 1)});
    const int weights =
        layer.linear(name + "_weights", source, count * (alsoBack && fromAll ? count + 2 : 1), MatrixCut::Whole, true);
    const int mixed = layer.add(OpKind::Product, name, {streams, weights}, layer.tokens(layer.shape.hidden));
    layer.graph.lastOperator().rule = ShardingRule::Tokenwise;
    return mixed;
}

int intoStreams(LayerBuilder& layer, const std::string& name, int streams, int result) {
    const int joined = layer.add(OpKind::Product, name, {streams, layer.asResidual(result)}, layer.shapeOf(streams));
    layer.graph.lastOperator().rule = ShardingRule::Tokenwise;
    return joined;
}

/// The groups of a layer from `first` to before `end`, each with its norms, on one hidden state. Without `sums`, the
/// last group's result is returned as it is.
int addGroups(LayerBuilder& layer, const LayerSpec& kind, int first, int end, int state, bool sums) {
    const int norms = *layer.model.normsPerLayer;
    int normalised = state;
    for (int index = first; index < end; ++index) {
        const auto& group = kind.groups[index];
        const std::string place(group.front()->place());
        // With one norm, the blocks run side by side on the same input. Norms past two follow the blocks.
        if (index == 0 || norms > 1) {
            normalised = hiddenNorm(layer, place + "_norm", state);
        }
        int result = group.front()->build(layer, normalised);
        for (const auto& beside : std::span(group).subspan(1)) {
            result = layer.add(OpKind::Add, std::string(beside->place()) + "_join",
                               {result, beside->build(layer, normalised)}, layer.shapeOf(result));
        }
        if (norms > 2 + index) {
            result = hiddenNorm(layer, "post_" + place + "_norm", layer.asResidual(result));
        }
        state = sums ? addResidual(layer, place + "_add", {state, result}) : result;
    }
    return state;
}

double parametersOfLayers(const ModelShape& shape, const std::vector<LayerSpec>& kinds,
                          const std::vector<int>& layers) {
    const Expansion whole;
    double count = 0;
    for (int kind = 0; kind < std::ssize(kinds); ++kind) {
        count += static_cast<double>(std::ranges::count(layers, kind)) *
                 decoderGraph(shape, whole, kinds[kind]).parameters();
    }
    return count;
}

} // namespace

Graph embeddingGraph(const ModelShape& shape, const Expansion& expansion, TensorRole table) {
    LayerBuilder layer(shape, expansion);
    const Shape hidden = layer.tokens(shape.hidden);
    const int ids = layer.tokenInput("token_ids");
    const int rows = layer.weight("weight", {paddedVocabulary(layer), shape.hidden}, table);
    layer.graph.tensor(rows).pinned = expansion.wholeEmbedding ? Sharding::replicated(2) : Sharding::cutAlong(0, 2);
    int state = layer.asBoundary(layer.add(OpKind::Embedding, "embedding", {ids, rows}, hidden));
    if (*shape.model.learnedPositions > 0) {
        const int positions = layer.weight("weight", {*shape.model.learnedPositions, shape.hidden}, table);
        state = addResidual(layer, "positions", {state, positions});
        layer.graph.lastOperator().rule = ShardingRule::Tokenwise;
    }
    if (*shape.model.embeddingNorm) {
        state = layer.norm("embedding_norm", state, *shape.model.norm);
    }
    if (const int streams = *shape.model.residualStreams; streams > 1) {
        const int others =
            *shape.model.streamMixing == StreamMixing::EachLayer
                ? layer.linear("stream_projection", state, shape.hidden * (streams - 1), MatrixCut::Whole, false, table)
                : state;
        state = layer.add(OpKind::Copy, "streams", {others}, layer.tokens(shape.hidden * streams));
    }
    layer.asBoundary(state);
    return std::move(layer.graph);
}

Graph decoderGraph(const ModelShape& shape, const Expansion& expansion, const LayerSpec& kind) {
    LayerBuilder layer(shape, expansion);
    const int streams = *shape.model.residualStreams;
    const auto groups = static_cast<int>(kind.groups.size());
    int state = layer.hiddenInput("layer_input", streams);
    if (streams == 1) {
        state = addGroups(layer, kind, 0, groups, state, true);
    }
    const bool eachBlock = *shape.model.streamMixing == StreamMixing::EachBlock;
    for (int first = 0; first < groups && streams > 1; first = eachBlock ? first + 1 : groups) {
        const std::string place(eachBlock ? kind.groups[first].front()->place() : "layer");
        const int mixed = mixStreams(layer, place + "_mix", state, true);
        state = intoStreams(layer, place + "_streams", state,
                            addGroups(layer, kind, first, eachBlock ? first + 1 : groups, mixed, !eachBlock));
    }
    layer.asBoundary(state);
    return std::move(layer.graph);
}

Graph outputGraph(const ModelShape& shape, const Expansion& expansion, TensorRole table) {
    LayerBuilder layer(shape, expansion);
    const int streams = *shape.model.residualStreams;
    int state = layer.hiddenInput("layer_input", streams);
    if (streams > 1 && *shape.model.streamMixing == StreamMixing::EachLayer) {
        const int others = layer.split("streams_split", state, {shape.hidden * (streams - 1), shape.hidden});
        state = layer.linear("stream_projection", others, shape.hidden, MatrixCut::Whole);
    } else if (streams > 1) {
        state = mixStreams(layer, "final_mix", state, false);
    }
    const int normalised = layer.norm("final_norm", state, *shape.model.norm);
    const int logits =
        layer.linear("logits", normalised, paddedVocabulary(layer), MatrixCut::Columns, *shape.model.outputBias, table);
    layer.graph.lastOperator().visibleShare =
        static_cast<double>(shape.vocab) / static_cast<double>(paddedVocabulary(layer));
    if (expansion.withLoss) {
        const int labels = layer.tokenInput("labels");
        const int loss = layer.add(OpKind::CrossEntropy, "loss", {logits, labels}, layer.shapeOf(labels));
        layer.graph.lastOperator().attributes.axis = 2;
        layer.graph.tensor(loss).locked = true;
    }
    return std::move(layer.graph);
}

Graph predictionGraph(const ModelShape& shape, const Expansion& expansion) {
    LayerBuilder layer(shape, expansion);
    const int state = layer.norm("state_norm", layer.hiddenInput("layer_input"), *shape.model.norm);
    const int next = layer.norm("next_token_norm", layer.hiddenInput("next_token"), *shape.model.norm);
    const int joined = layer.add(OpKind::Concat, "join", {state, next}, layer.tokens(2 * shape.hidden));
    layer.asBoundary(layer.linear("join_projection", joined, shape.hidden, MatrixCut::Columns));
    return std::move(layer.graph);
}

Graph encoderOutputGraph(const ModelShape& shape, const Expansion& expansion) {
    LayerBuilder layer(shape, expansion);
    layer.asBoundary(layer.norm("encoder_norm", layer.hiddenInput("layer_input"), *shape.model.norm));
    return std::move(layer.graph);
}

std::int64_t parametersOf(const Architecture& architecture) {
    const ModelShape& shape = architecture.shape;
    const Expansion whole;
    double count =
        embeddingGraph(shape, whole).parameters() +
        outputGraph(shape, whole, *shape.model.tiedEmbeddings ? TensorRole::SharedWeight : TensorRole::Weight)
            .parameters();
    count += parametersOfLayers(shape, architecture.kinds, architecture.layers);
    if (architecture.encoderLayer) {
        count += *shape.model.encoderLayers * decoderGraph(shape, whole, *architecture.encoderLayer).parameters() +
                 encoderOutputGraph(shape, whole).parameters();
    }
    if (const auto& tower = architecture.vision) {
        count += patchGraph(shape, tower->shape, whole).parameters() +
                 projectorGraph(shape, tower->shape, whole).parameters() +
                 parametersOfLayers(tower->shape, tower->kinds, tower->layers);
    }
    if (count > 0x1p53) {
        refuse("model", "has {:.3g} parameters, past the limit of 2^53. Check its sizes.", count);
    }
    return std::llround(count);
}

} // namespace bubblescope
