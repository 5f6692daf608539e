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
    /// Whether the runs that the estimator was fitted to had such blocks.
    [[nodiscard]] virtual bool isMeasured() const { return false; }
    [[nodiscard]] virtual bool readsContext() const { return false; }
    /// What inference would cache of one sequence.
    [[nodiscard]] virtual double cachedElements(std::int64_t /*sequence*/) const { return 0; }
};

/// A kind of block. Its file defines one of these, and block.cpp lists it.
struct BlockKind {
    std::string_view name;
    /// Refuses a block that lacks a size.
    std::shared_ptr<const LayerBlock> (*make)(const ModelShape& shape, const BlockSpec& spec);
};

template <class Block>
BlockKind kindOfBlock(std::string_view name) {
    return {name, [](const ModelShape& shape, const BlockSpec& spec) -> std::shared_ptr<const LayerBlock> {
                return std::make_shared<Block>(shape, spec);
            }};
}

std::span<const BlockKind> blockKinds();

/// For checkDivisible(). `what` is the name of the size.
void requireDivisor(const char* key, int divisor, std::int64_t size, std::string_view what);

/// For a block's constructor. `key` is the size's key in the block.
std::int64_t requiredSize(const BlockSpec& spec, const std::optional<int>& size, std::string_view key);

} // namespace bubblescope
