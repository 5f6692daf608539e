#pragma once

#include "model/layer_builder.h"

#include <memory>
#include <span>

namespace bubblescope {

/// One residual branch of a decoder layer, such as attention or an MLP, with its own sizes.
class LayerBlock {
public:
    virtual ~LayerBlock() = default;

    /// Starts the names of its norm and its residual sum: "attention", "mlp".
    [[nodiscard]] virtual std::string_view place() const = 0;
    /// What it adds to the name of a layer, such as "expert"; may be empty.
    [[nodiscard]] virtual std::string_view adjective() const = 0;
    /// Adds the operators from a normalised hidden state to the block's partial result, and returns that.
    virtual int build(LayerBuilder& layer, int input) const = 0;
    /// Refuses sizes that it cannot be cut into.
    virtual void checkDivisible(const ParallelSizes& sizes, Diagnostics& diagnostics) const = 0;
    /// What inference would cache of one sequence.
    [[nodiscard]] virtual double cachedElements(std::int64_t /*sequence*/) const { return 0; }
};

/// A kind of block. Its file defines one of these, and block.cpp lists it.
struct BlockKind {
    /// Zero if that layer of the model has no such block. Layers with the same number have the same block.
    int (*variantIn)(const ModelShape& shape, int layer);
    std::shared_ptr<const LayerBlock> (*make)(const ModelShape& shape, int variant);
};

/// In the order in which they stand in a layer.
std::span<const BlockKind> blockKinds();

/// For checkDivisible(). `what` is the name of the size.
void requireDivisor(const char* key, int divisor, std::int64_t size, std::string_view what);

} // namespace bubblescope
