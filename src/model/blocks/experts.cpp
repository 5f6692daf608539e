#include "base/diagnostic.h"
#include "model/blocks/mlp.h"

#include <cmath>

namespace bubblescope {
namespace {

/// One device's experts, on the tokens that reached them.
int addLocalExperts(LayerBuilder& layer, int input) {
    const ParallelSizes& sizes = layer.expansion.sizes;
    const std::int64_t experts = *layer.model.experts / sizes.ep;
    const auto product = [&](std::string name, int from, std::int64_t columns, bool bias) {
        Shape result = layer.shapeOf(from);
        const int matrix = layer.weight("weight", {experts, result.back(), columns}, TensorRole::ExpertWeight);
        result.back() = columns;
        const int made =
            bias ? layer.add(OpKind::ExpertLinear, std::move(name),
                             {from, matrix, layer.weight("bias", {experts, columns}, TensorRole::ExpertWeight)}, result)
                 : layer.add(OpKind::ExpertLinear, std::move(name), {from, matrix}, result);
        layer.graph.lastOperator().visibleShare = 1 / layer.expansion.expertPadding;
        return made;
    };
    const auto project = [&](const char* name, int from, std::int64_t columns, MatrixCut cut) {
        const int made = product(name, from, columns, *layer.model.mlpBias);
        return !layer.expansion.lora ? made
                                     : layer.adapted(name, from, columns, cut, made,
                                                     [&](std::string part, int source, std::int64_t width, MatrixCut) {
                                                         return product(std::move(part), source, width, false);
                                                     });
    };
    return addMlpOf(layer, input, layer.shape.expertFfnHidden / sizes.expertTp,
                    {"experts_gate", "experts_up", "experts_act", "experts_down"}, Module::MoeActivation, project);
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

int addPermute(LayerBuilder& layer, int tokens, int choice, const Shape& copies) {
    const int result = layer.add(OpKind::Permute, "permute", {tokens, choice}, copies);
    layer.graph.lastOperator().rule = ShardingRule::Elementwise;
    return result;
}

/// Each copy of a token travels to its expert's rank only.
int addDispatchedExperts(LayerBuilder& layer, int own, int choice, const Shape& copies) {
    const ParallelSizes& sizes = layer.expansion.sizes;
    int tokens = addPermute(layer, own, choice, copies);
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
    return layer.add(OpKind::Permute, "unpermute", {tokens}, layer.shapeOf(own));
}

/// Every token travels to every rank of the group.
int addGatheredExperts(LayerBuilder& layer, int own, int choice, const Shape& copies) {
    const ParallelSizes& sizes = layer.expansion.sizes;
    const Shape hidden = layer.shapeOf(own);
    const Shape all{hidden[0], hidden[1] * sizes.ep * sizes.expertTp, hidden[2]};
    int tokens = layer.exchange("dispatch", Exchange::TokenGather, own, all);
    tokens =
        addLocalExperts(layer, addPermute(layer, tokens, choice, {copies[0], copies[1] * sizes.expertTp, copies[2]}));
    return layer.exchange("combine", Exchange::TokenScatter, layer.add(OpKind::Permute, "unpermute", {tokens}, all),
                          hidden);
}

int addExperts(LayerBuilder& layer, int input, const BlockSpec& spec) {
    const ParallelSizes& sizes = layer.expansion.sizes;
    const Shape hidden = layer.shapeOf(input);
    const auto firstTensor = static_cast<int>(layer.graph.tensors().size());
    layer.modules = bitOf(Module::Moe);

    // Each tp rank routes its own part of the tokens, with or without sequence parallelism.
    const int own = layer.add(OpKind::View, "own_tokens", {input}, hidden);
    layer.graph.tensor(own).pinned = Sharding::cutAlong(1, 3);
    const int choices = *layer.model.experts + spec.emptyExperts.value_or(0);
    const auto router = layer.graph.operators().size();
    const int scores = layer.linear("router", own, choices, MatrixCut::Whole, *layer.model.routerBias);
    layer.graph.operatorAt(router).keepsPrecision = true;
    const int choice = layer.add(OpKind::Route, "top_k", {scores}, layer.tokens(*layer.model.topK));
    layer.graph.lastOperator().rule = ShardingRule::Elementwise;

    const double realShare = static_cast<double>(*layer.model.experts) / choices;
    const double rows =
        std::ceil(static_cast<double>(hidden[1] * *layer.model.topK) * realShare * layer.expansion.expertPadding);
    const Shape copies{hidden[0], std::llround(rows), spec.width.value_or(hidden[2])};
    const bool gathers = layer.expansion.gathersTokens && sizes.ep * std::int64_t{sizes.expertTp} > 1;
    const int sent =
        spec.width ? layer.linear("latent_down", own, *spec.width, MatrixCut::Whole, *layer.model.mlpBias) : own;
    int tokens = (gathers ? addGatheredExperts : addDispatchedExperts)(layer, sent, choice, copies);
    tokens = spec.width ? layer.linear("latent_up", tokens, hidden[2], MatrixCut::Whole, *layer.model.mlpBias) : tokens;
    for (int index = firstTensor; index <= tokens; ++index) {
        layer.graph.tensor(index).locked = true;
    }
    layer.modules = 0;
    return layer.asResidual(tokens);
}

class ExpertBlock : public LayerBlock {
public:
    ExpertBlock(const ModelShape& shape, BlockSpec spec)
        : m_spec(std::move(spec)), m_experts(*shape.model.experts), m_width(shape.expertFfnHidden),
          m_sharedWidth(*shape.model.sharedExpertFfnHidden) {
        if (m_experts == 0) {
            refuse("model.experts", "is 0, but model.layer_blocks names a block of experts. Give their number.");
        }
    }

    [[nodiscard]] bool isMeasured() const override { return true; }

    [[nodiscard]] std::string_view place() const override { return "mlp"; }
    [[nodiscard]] std::string_view adjective() const override { return "expert"; }

    int build(LayerBuilder& layer, int input) const override {
        const int routed = addExperts(layer, input, m_spec);
        if (m_sharedWidth == 0) {
            return routed;
        }
        const int shared = addSharedExperts(layer, input);
        return layer.add(OpKind::Add, "shared_add", {routed, shared}, layer.shapeOf(routed));
    }

    void checkDivisible(const ParallelSizes& sizes, Diagnostics& /*diagnostics*/) const override {
        requireDivisor("parallel.ep", sizes.ep, m_experts, "expert count");
        requireDivisor("parallel.expert_tp", sizes.expertTp, m_width, "expert width");
        requireDivisor("parallel.tp", sizes.tp, m_sharedWidth, "shared expert width");
    }

private:
    BlockSpec m_spec;
    int m_experts;
    std::int64_t m_width;
    int m_sharedWidth;
};

} // namespace

BlockKind expertBlocks() {
    return kindOfBlock<ExpertBlock>("experts");
}

} // namespace bubblescope
