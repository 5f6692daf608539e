#pragma once

#include "evaluate/evaluation.h"

namespace bubblescope {

/// Something that often goes wrong in a real run, and how much longer the step then takes.
struct Mishap {
    std::string name;
    double cost = 0; ///< As a share of the step.
};

/// A slow device, a slower network and uneven documents, each simulated in the plan's own order. Empty unless the
/// step is an estimate in seconds.
std::vector<Mishap> robustnessOf(const Evaluation& evaluation);

} // namespace bubblescope
