#pragma once

#include "model/blocks/block.h"

#include <string>
#include <vector>

namespace bubblescope {

/// One kind of decoder layer.
struct LayerSpec {
    std::string name;
    std::vector<std::shared_ptr<const LayerBlock>> blocks;
};

/// A model as its kinds of layer, and the order that they stand in.
struct Architecture {
    /// Refuses a model that lacks a size or contradicts itself.
    explicit Architecture(const Model& model, std::span<const BlockKind> blocks = blockKinds());

    ModelShape shape;
    std::vector<LayerSpec> kinds;
    std::vector<int> layers; ///< The index into `kinds` of each layer.

    /// Refuses sizes that the model cannot be cut into.
    void checkDivisible(const ParallelSizes& sizes, Diagnostics& diagnostics) const;
};

} // namespace bubblescope
