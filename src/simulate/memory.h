#pragma once

#include "simulate/analysis.h"

namespace bubblescope {

/// From `time` until the next point, a rank has `memory` allocated.
struct MemoryPoint {
    double time = 0;
    double memory = 0;
    int inflight = 0;
};

MemoryPeak memoryPeak(const Order& order, const StageCosts& costs, int rank);

/// A step function from time 0 to the end of the step. Its maximum is the rank's peak.
std::vector<MemoryPoint> memoryCurve(const Timeline& timeline, const StageCosts& costs, int rank);

} // namespace bubblescope
