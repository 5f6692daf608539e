#include "estimate/optimizers/optimizer.h"

#include <array>

namespace bubblescope {

const Optimizer& adam();

std::span<const Optimizer* const> optimizers() {
    static const std::array all{&adam()};
    return all;
}

} // namespace bubblescope
