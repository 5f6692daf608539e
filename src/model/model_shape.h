#pragma once

#include "scenario/model.h"

#include <cstdint>

namespace bubblescope {

// The sizes that have defaults. Each is empty while a size that it rests on is missing.
std::optional<int> ffnHiddenOf(const Model& model);
std::optional<int> expertFfnHiddenOf(const Model& model);
std::optional<int> kvHeadsOf(const Model& model);
std::optional<int> headDimOf(const Model& model);

/// A model with every default filled in.
struct ModelShape {
    /// Refuses a model that lacks a size or contradicts itself.
    explicit ModelShape(const Model& given);

    Model model; ///< With denseLayerIndices sorted.
    int layers;
    std::int64_t hidden;
    std::int64_t heads;
    std::int64_t vocab;
    std::int64_t kvHeads;
    std::int64_t headDim;
    std::int64_t ffnHidden;
    std::int64_t expertFfnHidden;

    /// The block of GPT-2 and GPT-3: no gate, and a key for every query head. Such models come without rotary
    /// positions, and are usually trained with dropout.
    [[nodiscard]] bool isClassic() const { return !*model.gatedMlp && kvHeads == heads && !model.mla; }

    [[nodiscard]] bool hasExpertsIn(int layer) const;
};

} // namespace bubblescope
