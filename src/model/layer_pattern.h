#pragma once

#include "model/model_shape.h"

namespace bubblescope {

/// A block of one layer, with its kind filled in.
struct PlacedBlock {
    BlockSpec spec;
    bool besidePrevious = false; ///< It shares that block's input and residual sum.

    bool operator==(const PlacedBlock&) const = default;
};

/// The kind of a block whose entry gives none.
std::string_view kindNamed(std::string_view name);

/// The blocks that one entry of model.layer_blocks names, as they are in that layer. `attention` is `sliding` or
/// `full`, and `mlp` is `dense` or `experts`, as the model's other keys say. Refuses an entry with no block.
std::vector<PlacedBlock> blocksNamed(std::string_view names, const ModelShape& shape, int layer);

std::vector<PlacedBlock> blocksOfLayer(const ModelShape& shape, int layer);

/// Each block that some layer may have, without the sizes that the model's other keys give. Never refuses.
std::vector<BlockSpec> blocksInUse(const Model& model);

bool hasSparseAttention(const Model& model);

} // namespace bubblescope
