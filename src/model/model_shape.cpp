#include "model/model_shape.h"

#include "base/diagnostic.h"

#include <algorithm>

namespace bubblescope {
namespace {

int requiredModelSize(const std::optional<int>& size, std::string_view key) {
    if (!size) {
        refuse(fmt::format("model.{}", key), "is missing. Give it, or add the model's config.json or a preset.");
    }
    return *size;
}

} // namespace

std::optional<int> ffnHiddenOf(const Model& model) {
    return model.ffnHidden || !model.hidden ? model.ffnHidden : 4 * *model.hidden;
}

std::optional<int> expertFfnHiddenOf(const Model& model) {
    return model.expertFfnHidden > 0 ? model.expertFfnHidden : ffnHiddenOf(model);
}

std::optional<int> kvHeadsOf(const Model& model) {
    return model.kvHeads && !model.mla ? model.kvHeads : model.heads;
}

std::optional<int> headDimOf(const Model& model) {
    return model.headDim || !model.hidden || !model.heads ? model.headDim : *model.hidden / *model.heads;
}

ModelShape::ModelShape(const Model& given)
    : model(given), layers(requiredModelSize(given.layers, "layers")),
      hidden(requiredModelSize(given.hidden, "hidden")), heads(requiredModelSize(given.heads, "heads")),
      vocab(requiredModelSize(given.vocab, "vocab")), kvHeads(*kvHeadsOf(given)), headDim(*headDimOf(given)),
      ffnHidden(*ffnHiddenOf(given)), expertFfnHidden(*expertFfnHiddenOf(given)) {
    std::ranges::sort(model.denseLayerIndices);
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

bool ModelShape::hasExpertsIn(int layer) const {
    return *model.experts > 0 && layer >= *model.denseLayers &&
           !std::ranges::binary_search(model.denseLayerIndices, layer);
}

} // namespace bubblescope
