#pragma once

#include "simulate/timeline.h"

#include <span>

namespace bubblescope {

/// A stretch in which every rank does the same, period after period, on later micro-batches.
struct SteadyState {
    double start = 0;
    double period = 0;
    int periods = 0;

    /// All periods but the first.
    [[nodiscard]] Interval repeats() const { return {start + period, start + period * periods}; }
};

/// The longest few, in time order. Every block of a period starts and ends exactly one period after its like, so a
/// single odd gap ends a steady state. None overlaps a span in `unique`, or one of a lane beside the blocks.
std::vector<SteadyState> steadyStatesOf(const Timeline& timeline, std::span<const Interval> unique = {});

} // namespace bubblescope
