#include "model/blocks/block.h"

#include <array>

namespace bubblescope {

BlockKind attentionBlocks();
BlockKind crossAttentionBlocks();
BlockKind compressedAttentionBlocks();
BlockKind mamba1Blocks();
BlockKind mamba2Blocks();
BlockKind deltaNetBlocks();
BlockKind kdaBlocks();
BlockKind lightningBlocks();
BlockKind shortConvolutionBlocks();
BlockKind mlpBlocks();
BlockKind expertBlocks();
BlockKind bottleneckBlocks();
BlockKind layerEmbeddingBlocks();

std::span<const BlockKind> blockKinds() {
    static const std::array kinds{attentionBlocks(),     crossAttentionBlocks(), compressedAttentionBlocks(),
                                  mamba1Blocks(),        mamba2Blocks(),         deltaNetBlocks(),
                                  kdaBlocks(),           lightningBlocks(),      shortConvolutionBlocks(),
                                  mlpBlocks(),           expertBlocks(),         bottleneckBlocks(),
                                  layerEmbeddingBlocks()};
    return kinds;
}

void requireDivisor(const char* key, int divisor, std::int64_t size, std::string_view what) {
    if (size % divisor != 0) {
        refuse(key, "{} does not divide the model's {} of {}. Choose a divisor of {}.", divisor, what, size, size);
    }
}

std::int64_t requiredSize(const BlockSpec& spec, const std::optional<int>& size, std::string_view key) {
    if (!size) {
        refuse("model.blocks", "a block of the kind {} needs '{}'. Give it.", spec.kind, key);
    }
    return *size;
}

} // namespace bubblescope
