#include "model/model_shape.h"

namespace bubblescope {
namespace {

int requiredSize(const std::optional<int>& size, std::string_view key) {
    if (!size) {
        refuse(fmt::format("model.{}", key), "is missing. Give it, or add the model's config.json or a preset.");
    }
    return *size;
}

void requireDivisor(const char* key, int divisor, std::int64_t size, std::string_view what) {
    if (size % divisor != 0) {
        refuse(key, "{} does not divide the model's {} of {}. Choose a divisor of {}.", divisor, what, size, size);
    }
}

} // namespace

ModelShape::ModelShape(const Model& given)
    : model(given), layers(requiredSize(given.layers, "layers")), hidden(requiredSize(given.hidden, "hidden")),
      heads(requiredSize(given.heads, "heads")), vocab(requiredSize(given.vocab, "vocab")),
      kvHeads(given.mla ? heads : given.kvHeads.value_or(heads)), headDim(given.headDim.value_or(hidden / heads)),
      ffnHidden(given.ffnHidden.value_or(4 * hidden)),
      expertFfnHidden(given.expertFfnHidden.value_or(0) > 0 ? *given.expertFfnHidden : ffnHidden) {
    if (!model.mla && !model.headDim && hidden % heads != 0) {
        refuse("model.heads", "{} does not divide the hidden width of {}. Correct it, or give model.head_dim.", heads,
               hidden);
    }
    if (heads % kvHeads != 0) {
        refuse("model.kv_heads", "{} does not divide the {} heads. Choose a divisor of {}.", kvHeads, heads, heads);
    }
    if (*model.experts > 0 && (*model.topK < 1 || *model.topK > *model.experts)) {
        refuse("model.top_k", "is {}. It must be between 1 and the {} experts.", *model.topK, *model.experts);
    }
}

std::vector<LayerVariant> ModelShape::variants() const {
    std::vector<LayerVariant> all(layers);
    const int every = *model.fullAttentionEvery;
    for (int layer = 0; layer < layers; ++layer) {
        all[layer] = {*model.experts > 0 && layer >= *model.denseLayers,
                      *model.slidingWindow > 0 && (every == 0 || (layer + 1) % every != 0)};
    }
    // A model cut to fewer layers for a trial keeps its list, so indices past the end are no fault.
    for (const int layer : model.denseLayerIndices) {
        if (layer < layers) {
            all[layer].experts = false;
        }
    }
    return all;
}

void ModelShape::requireDivisibleBy(const ParallelSizes& sizes, Diagnostics& diagnostics) const {
    requireDivisor("parallel.tp", sizes.tp, heads, "head count");
    if (sizes.tp % kvHeads != 0) {
        requireDivisor("parallel.tp", sizes.tp, kvHeads, "key-value head count");
    } else if (sizes.tp > kvHeads) {
        diagnostics.push_back(warning("parallel.tp",
                                      "{} is more than the {} key-value heads, so they are copied. Not every framework "
                                      "can do that.",
                                      sizes.tp, kvHeads));
    }
    const std::vector<LayerVariant> all = variants();
    if (!std::ranges::all_of(all, &LayerVariant::experts)) {
        requireDivisor("parallel.tp", sizes.tp, ffnHidden, "MLP width");
    }
    if (*model.experts > 0) {
        requireDivisor("parallel.ep", sizes.ep, *model.experts, "expert count");
        requireDivisor("parallel.expert_tp", sizes.expertTp, expertFfnHidden, "expert width");
        requireDivisor("parallel.tp", sizes.tp, *model.sharedExpertFfnHidden, "shared expert width");
    } else if (sizes.ep > 1) {
        refuse("parallel.ep", "is {}, but the model has no experts. Set it to 1.", sizes.ep);
    }
}

} // namespace bubblescope
