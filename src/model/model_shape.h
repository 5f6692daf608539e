#pragma once

#include "cluster/rank_grid.h"
#include "scenario/model.h"

namespace bubblescope {

/// What sets one kind of decoder layer apart from another.
struct LayerVariant {
    bool experts = false;
    bool windowed = false;

    bool operator==(const LayerVariant&) const = default;
};

/// A model's sizes with every default filled in. It refers to the model.
struct ModelShape {
    /// Refuses a model that lacks a size or contradicts itself.
    explicit ModelShape(const Model& given);

    const Model& model;
    int layers;
    std::int64_t hidden;
    std::int64_t heads;
    std::int64_t vocab;
    std::int64_t kvHeads;
    std::int64_t headDim;
    std::int64_t ffnHidden;
    std::int64_t expertFfnHidden;

    [[nodiscard]] std::vector<LayerVariant> variants() const;
    /// The block of GPT-2 and GPT-3: no gate, and a key for every query head. Such models come without rotary
    /// positions, and are usually trained with dropout.
    [[nodiscard]] bool isClassic() const { return !*model.gatedMlp && kvHeads == heads && !model.mla; }

    /// Refuses sizes that the model cannot be cut into.
    void requireDivisibleBy(const ParallelSizes& sizes, Diagnostics& diagnostics) const;
};

} // namespace bubblescope
