#include "estimate/optimizers/optimizer.h"

#include <array>

namespace bubblescope {

const Optimizer& muon();

std::span<const Optimizer* const> optimizers() {
    static const std::array all{&adam(), &muon()};
    return all;
}

} // namespace bubblescope
