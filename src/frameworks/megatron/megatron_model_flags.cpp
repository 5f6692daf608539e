#include "frameworks/megatron/hybrid_pattern.h"
#include "frameworks/megatron/megatron_flags.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace bubblescope {
namespace {

Topic attentionFlags(const Model& model) {
    const int heads = model.heads.value_or(1);
    const bool isGrouped = !model.mla && model.kvHeads.value_or(heads) != heads;
    const int usualWidth = model.hidden.value_or(0) / heads;
    const LatentAttention latent = model.mla.value_or(LatentAttention());
    const bool isLatent = model.mla.has_value();
    return {{"--num-attention-heads", heads},
            {"--group-query-attention", valueIf(isGrouped)},
            {"--num-query-groups", valueIf(isGrouped, model.kvHeads.value_or(0))},
            {"--kv-channels",
             valueIf(!isLatent && model.headDim.value_or(usualWidth) != usualWidth, model.headDim.value_or(0))},
            {"--qk-layernorm", valueIf(isLatent || *model.qkNorm != QkNorm::None)},
            {"--multi-latent-attention", valueIf(isLatent)},
            {"--q-lora-rank", valueIf(*latent.qLoraRank > 0, *latent.qLoraRank)},
            {"--kv-lora-rank", valueIf(isLatent, *latent.kvLoraRank)},
            {"--qk-head-dim", valueIf(isLatent, *latent.qkNopeHeadDim)},
            {"--qk-pos-emb-head-dim", valueIf(isLatent, *latent.qkRopeHeadDim)},
            {"--v-head-dim", valueIf(isLatent, *latent.vHeadDim)}};
}

/// As a Python list with a 1 for each layer with experts; null where all have them.
Json expertLayerPattern(const Model& model) {
    const int layers = model.layers.value_or(0);
    const int leading = std::min(*model.denseLayers, layers);
    if (model.denseLayerIndices.empty()) {
        return valueIf(leading > 0, fmt::format("([0]*{}+[1]*{})", leading, layers - leading));
    }
    std::vector<int> pattern(layers, 1);
    std::fill_n(pattern.begin(), leading, 0);
    for (const int layer : model.denseLayerIndices) {
        if (layer < layers) {
            pattern[layer] = 0;
        }
    }
    return fmt::format("[{}]", fmt::join(pattern, ","));
}

Topic expertFlags(const Model& model) {
    const bool has = *model.experts > 0;
    const bool limitsGroups = has && *model.expertGroups > 1;
    Topic topic{{"--num-experts", valueIf(has, *model.experts)},
                {"--moe-router-topk", valueIf(has, *model.topK)},
                {"--moe-ffn-hidden-size", valueIf(has && model.expertFfnHidden, model.expertFfnHidden.value_or(0))},
                {"--moe-shared-expert-intermediate-size",
                 valueIf(has && *model.sharedExpertFfnHidden > 0, *model.sharedExpertFfnHidden)},
                {"--moe-shared-expert-gate", valueIf(has && *model.sharedExpertGate)},
                {"--moe-layer-freq", valueIf(has, expertLayerPattern(model))},
                {"--moe-router-num-groups", valueIf(limitsGroups, *model.expertGroups)},
                {"--moe-router-group-topk", valueIf(limitsGroups, *model.expertGroupsPerToken)}};
    if (has && *model.topK == 1) {
        topic.push_back({"--moe-router-pre-softmax", true});
    }
    return topic;
}

} // namespace

std::vector<Topic> megatronModelFlags(const ExportPlan& plan) {
    const Model& model = plan.wholeModel();
    const int hidden = model.hidden.value_or(0);
    const bool hasBiases = *model.mlpBias;

    const Json dropout = model.dropout == true ? Json(0.1) : Json(0);
    return {{{"--num-layers", model.layers.value_or(0)}},
            hybridLettersOf(model).empty()
                ? Topic()
                : Topic{{"--spec", Json::array({"megatron.core.models.hybrid.hybrid_layer_specs", "hybrid_stack_spec"}),
                         Written::Always}},
            {{"--hidden-size", hidden}},
            {{"--ffn-hidden-size", model.ffnHidden.value_or(4 * hidden)}},
            attentionFlags(model),
            megatronBlockFlags(model),
            {{"--vocab-size", model.vocab.value_or(0)}},
            {withDefault("--make-vocab-size-divisible-by", *model.vocabMultiple, 128)},
            {withDefault("--position-embedding-type", *model.learnedPositions > 0 ? "learned_absolute" : "rope",
                         "learned_absolute")},
            {withDefault("--normalization", *model.norm == NormKind::Rms ? "RMSNorm" : "LayerNorm", "LayerNorm")},
            {{"--swiglu", valueIf(*model.gatedMlp)}},
            {{"--disable-bias-linear", valueIf(!hasBiases)}, {"--add-qkv-bias", valueIf(!hasBiases && *model.qkvBias)}},
            {{"--untie-embeddings-and-output-weights", valueIf(!*model.tiedEmbeddings)}},
            {withDefault("--attention-dropout", dropout, 0.1), withDefault("--hidden-dropout", dropout, 0.1)},
            expertFlags(model),
            {{"--mtp-num-layers", valueIf(*model.mtpLayers > 0, *model.mtpLayers)},
             {"--mtp-use-repeated-layer", valueIf(*model.mtpLayers > 0 && *model.mtpRepeated)}}};
}

} // namespace bubblescope
