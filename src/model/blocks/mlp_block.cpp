#include "model/layer_builder.h"

namespace bubblescope {
namespace {

struct MlpNames {
    const char* gate;
    const char* up;
    const char* activation;
    const char* down;
};

/// `project(name, input, width, cut)` adds one of the MLP's matrices.
template <class Project>
int addMlpOf(LayerBuilder& layer, int input, std::int64_t width, const MlpNames& names, Module activationModule,
             const Project& project) {
    const bool gated = *layer.model.gatedMlp;
    const bool apart = gated && !layer.expansion.fusedProjections;
    const int gate = apart ? project(names.gate, input, width, MatrixCut::Columns) : 0;
    const int up = project(names.up, input, gated && !apart ? 2 * width : width, MatrixCut::Columns);
    Shape inner = layer.shapeOf(up);
    inner.back() = width;
    const int activated =
        apart ? layer.add(OpKind::GatedActivation, names.activation, {gate, up}, inner)
              : layer.add(gated ? OpKind::GatedActivation : OpKind::Activation, names.activation, {up}, inner);
    layer.graph.lastOperator().modules |= bitOf(activationModule);
    return project(names.down, activated, layer.shape.hidden, MatrixCut::Rows);
}

int addDenseMlp(LayerBuilder& layer, int input, std::int64_t width, const MlpNames& names) {
    return addMlpOf(layer, input, width, names, Module::MlpActivation,
                    [&](const char* name, int from, std::int64_t columns, MatrixCut cut) {
                        return layer.linear(name, from, columns, cut, *layer.model.mlpBias);
                    });
}

/// One device's experts, on the tokens that reached them.
int addLocalExperts(LayerBuilder& layer, int input) {
    const ParallelSizes& sizes = layer.expansion.sizes;
    const std::int64_t experts = *layer.model.experts / sizes.ep;
    const auto project = [&](const char* name, int from, std::int64_t columns, MatrixCut /*cut*/) {
        Shape result = layer.shapeOf(from);
        const int matrix = layer.weight("weight", {experts, result.back(), columns}, TensorRole::ExpertWeight);
        result.back() = columns;
        return *layer.model.mlpBias
                   ? layer.add(OpKind::ExpertLinear, name,
                               {from, matrix, layer.weight("bias", {experts, columns}, TensorRole::ExpertWeight)},
                               result)
                   : layer.add(OpKind::ExpertLinear, name, {from, matrix}, result);
    };
    return addMlpOf(layer, input, layer.shape.expertFfnHidden / sizes.expertTp,
                    {"experts_gate", "experts_up", "experts_act", "experts_down"}, Module::MoeActivation, project);
}

} // namespace

int addMlp(LayerBuilder& layer, int input) {
    layer.modules = bitOf(Module::Mlp);
    const int result = addDenseMlp(layer, input, layer.shape.ffnHidden, {"mlp_gate", "mlp_up", "mlp_act", "mlp_down"});
    layer.modules = 0;
    return result;
}

int addSharedExperts(LayerBuilder& layer, int input) {
    layer.modules = bitOf(Module::Moe) | bitOf(Module::SharedExperts);
    int result = addDenseMlp(layer, input, *layer.model.sharedExpertFfnHidden,
                             {"shared_gate", "shared_up", "shared_act", "shared_down"});
    if (*layer.model.sharedExpertGate) {
        const int scale = layer.linear("shared_scale", input, 1, MatrixCut::Whole);
        result = layer.add(OpKind::Product, "shared_scaled", {result, scale}, layer.shapeOf(result));
    }
    layer.modules = 0;
    return result;
}

int addExperts(LayerBuilder& layer, int input) {
    const ParallelSizes& sizes = layer.expansion.sizes;
    const Shape hidden = layer.shapeOf(input);
    const auto firstTensor = static_cast<int>(layer.graph.tensors().size());
    layer.modules = bitOf(Module::Moe);

    // Each tp rank routes its own part of the tokens, with or without sequence parallelism.
    const int own = layer.add(OpKind::View, "own_tokens", {input}, hidden);
    layer.graph.tensor(own).pinned = Sharding::cutAlong(1, 3);
    const int scores = layer.linear("router", own, *layer.model.experts, MatrixCut::Whole, *layer.model.routerBias);
    layer.graph.lastOperator().keepsPrecision = true;
    const int choice = layer.add(OpKind::Route, "top_k", {scores}, layer.tokens(*layer.model.topK));
    layer.graph.lastOperator().rule = ShardingRule::Elementwise;

    const Shape copies{hidden[0], hidden[1] * *layer.model.topK, hidden[2]};
    int tokens = layer.add(OpKind::Permute, "permute", {own, choice}, copies);
    layer.graph.lastOperator().rule = ShardingRule::Elementwise;
    if (sizes.ep > 1) {
        tokens = layer.exchange("dispatch", Exchange::ExpertAllToAll, tokens, copies);
    }
    if (sizes.expertTp > 1) {
        tokens = layer.exchange("experts_gather", Exchange::ExpertGather, tokens,
                                {copies[0], copies[1] * sizes.expertTp, copies[2]});
    }
    tokens = addLocalExperts(layer, tokens);
    if (sizes.expertTp > 1) {
        tokens = layer.exchange("experts_scatter", Exchange::ExpertScatter, tokens, copies);
    }
    if (sizes.ep > 1) {
        tokens = layer.exchange("combine", Exchange::ExpertAllToAll, tokens, copies);
    }
    tokens = layer.add(OpKind::Permute, "unpermute", {tokens}, hidden);
    for (int index = firstTensor; index <= tokens; ++index) {
        layer.graph.tensor(index).locked = true;
    }
    layer.modules = 0;
    return layer.asResidual(tokens);
}

} // namespace bubblescope
