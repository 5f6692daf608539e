#pragma once

#include "model/blocks/block.h"

#include <string>
#include <vector>

namespace bubblescope {

/// One kind of decoder layer.
struct LayerSpec {
    std::string name;
    /// The blocks of a group run side by side, between one norm and one residual sum.
    std::vector<std::vector<std::shared_ptr<const LayerBlock>>> groups;
};

/// An image encoder, as layers like the language model's.
struct Tower {
    ModelShape shape;
    std::vector<LayerSpec> kinds;
    std::vector<int> layers;
};

/// A model as its kinds of layer, and the order that they stand in.
struct Architecture {
    /// Refuses a model that lacks a size or contradicts itself.
    explicit Architecture(const Model& model, std::span<const BlockKind> known = blockKinds());

    ModelShape shape;
    std::vector<LayerSpec> kinds;
    std::vector<int> layers;           ///< The index into `kinds` of each layer.
    std::vector<int> predictionLayers; ///< Of one multi-token prediction.
    std::optional<LayerSpec> encoderLayer;
    std::optional<Tower> vision;

    /// Every block of `kinds`.
    [[nodiscard]] std::vector<const LayerBlock*> blocks() const;
    /// The kinds of block that no measured run stands behind, in words.
    [[nodiscard]] std::vector<std::string> unmeasuredParts() const;

    /// Refuses sizes that the model cannot be cut into.
    void checkDivisible(const ParallelSizes& sizes, Diagnostics& diagnostics) const;
};

} // namespace bubblescope
