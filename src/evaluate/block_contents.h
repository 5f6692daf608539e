#pragma once

#include "evaluate/evaluation.h"

namespace bubblescope {

/// A part of a block. Its times count from the block's start.
struct Slice : Interval {
    enum class Kind { Forward, Backward, Recompute, Traffic };

    std::string name;
    Kind kind = Kind::Forward;
    Traffic traffic = Traffic::Tensor; ///< Of Kind::Traffic.
};

/// What a block runs, in order. The operators follow one another without a gap, and fill the block.
struct BlockContents {
    std::vector<Slice> layers;
    std::vector<Slice> operators; ///< With the collectives that no compute hides.
    TrafficTimes traffic;
    double hostCopy = 0; ///< How long offloaded activations are on the host link, whether compute hides that or not.
};

/// Empty for typed stage times. A measured layer is one operator. The halves of a fused block stand one after the
/// other.
BlockContents contentsOf(const Evaluation& evaluation, BlockRef where);

} // namespace bubblescope
