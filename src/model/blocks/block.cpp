#include "model/blocks/block.h"

#include <array>

namespace bubblescope {

BlockKind attentionBlocks();
BlockKind mlpBlocks();
BlockKind expertBlocks();

std::span<const BlockKind> blockKinds() {
    static const std::array kinds{attentionBlocks(), mlpBlocks(), expertBlocks()};
    return kinds;
}

void requireDivisor(const char* key, int divisor, std::int64_t size, std::string_view what) {
    if (size % divisor != 0) {
        refuse(key, "{} does not divide the model's {} of {}. Choose a divisor of {}.", divisor, what, size, size);
    }
}

} // namespace bubblescope
