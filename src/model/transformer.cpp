#include "model/transformer.h"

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
    const int result = layer.add(OpKind::Add, std::move(name), inputs, layer.tokens(layer.shape.hidden));
    layer.graph.lastOperator().savesMask = layer.expansion.dropout;
    return result;
}

int tokenInput(LayerBuilder& layer, std::string name) {
    Shape ids = layer.tokens(1);
    ids.removeLast();
    const int result = layer.graph.addInput(std::move(name), ids, DataType::Int64, TensorRole::Data);
    layer.graph.tensor(result).locked = true;
    return result;
}

} // namespace

Graph embeddingGraph(const ModelShape& shape, const Expansion& expansion, TensorRole table) {
    LayerBuilder layer(shape, expansion);
    const Shape hidden = layer.tokens(shape.hidden);
    const int ids = tokenInput(layer, "token_ids");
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
    layer.asBoundary(state);
    return std::move(layer.graph);
}

Graph decoderGraph(const ModelShape& shape, const Expansion& expansion, const LayerSpec& kind) {
    LayerBuilder layer(shape, expansion);
    const int norms = *shape.model.normsPerLayer;
    int state = layer.hiddenInput("layer_input");
    int normalised = state;
    for (int index = 0; index < std::ssize(kind.blocks); ++index) {
        const std::string place(kind.blocks[index]->place());
        // With one norm, the blocks run side by side on the same input. Norms past two follow the blocks.
        if (index == 0 || norms > 1) {
            normalised = hiddenNorm(layer, place + "_norm", state);
        }
        int result = kind.blocks[index]->build(layer, normalised);
        if (norms > 2 + index) {
            result = hiddenNorm(layer, "post_" + place + "_norm", layer.asResidual(result));
        }
        state = addResidual(layer, place + "_add", {state, result});
    }
    layer.asBoundary(state);
    return std::move(layer.graph);
}

Graph outputGraph(const ModelShape& shape, const Expansion& expansion, TensorRole table) {
    LayerBuilder layer(shape, expansion);
    const int normalised = layer.norm("final_norm", layer.hiddenInput("layer_input"), *shape.model.norm);
    const int logits =
        layer.linear("logits", normalised, paddedVocabulary(layer), MatrixCut::Columns, *shape.model.outputBias, table);
    layer.graph.lastOperator().visibleShare =
        static_cast<double>(shape.vocab) / static_cast<double>(paddedVocabulary(layer));
    if (expansion.withLoss) {
        const int labels = tokenInput(layer, "labels");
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

std::int64_t parametersOf(const Architecture& architecture) {
    const ModelShape& shape = architecture.shape;
    const Expansion whole;
    double count =
        embeddingGraph(shape, whole).parameters() +
        outputGraph(shape, whole, *shape.model.tiedEmbeddings ? TensorRole::SharedWeight : TensorRole::Weight)
            .parameters();
    for (int kind = 0; kind < std::ssize(architecture.kinds); ++kind) {
        count += static_cast<double>(std::ranges::count(architecture.layers, kind)) *
                 decoderGraph(shape, whole, architecture.kinds[kind]).parameters();
    }
    if (count > 0x1p53) {
        refuse("model", "has {:.3g} parameters, past the limit of 2^53. Check its sizes.", count);
    }
    return std::llround(count);
}

} // namespace bubblescope
