#pragma once

#include "schedule/schedules.h"

namespace bubblescope {

/// The family of 1F1B: a warm-up of forwards, then one forward and one backward in turn, then the other backwards.
/// Micro-batches go group by group, and inside a group chunk by chunk.
struct Alternation {
    int groupSize = 1;
    bool remainderJoinsFirstGroup = false;
    /// Warm-up forwards for each later rank, beyond those that fill all chunks but the last.
    int leadPerRank = 1;
    /// Splits the backward: each I after this many is followed by the oldest pending W.
    std::optional<int> weightDelay;
};

Row alternatingRow(const OrderRequest& request, int rank, Alternation alternation);

/// Megatron-LM's combined 1F1B: the forward before the first backward joins the warm-up, and each later one is fused
/// with the oldest backward.
Row withPassesPaired(const Row& row);

} // namespace bubblescope
