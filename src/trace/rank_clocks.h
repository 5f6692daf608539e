#pragma once

#include "simulate/timeline.h"

namespace bubblescope {

/// A block, and the block on another rank whose result it needs.
struct RemoteInput {
    BlockRef consumer;
    BlockRef producer;
};

/// By the consumer's rank and position.
std::vector<RemoteInput> remoteInputsOf(const Timeline& timeline);

/// Makes a measured step obey its dependencies. A rank whose clock is evidently off is shifted, and a block that
/// includes the wait for its input is cut to begin when that is ready. Returns the shift of each rank, or nothing
/// when the blocks cannot be those of one pipeline.
std::optional<std::vector<double>> reconcileClocks(Timeline& timeline, const std::vector<RemoteInput>& inputs);

} // namespace bubblescope
