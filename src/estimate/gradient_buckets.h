#pragma once

#include "estimate/estimate.h"
#include "estimate/stage_layers.h"

namespace bubblescope {

/// Gradients that become ready together during a chunk's last backward.
struct ReadyGradients {
    int chunk = 0;
    double readyShare = 1;
    WeightCounts weights;
};

enum class Granularity { Layers, Weights };

/// A rank's gradients in the order they become ready: its later stages first, each from its last layer back.
std::vector<ReadyGradients> readyGradientsOf(const StageLayers& layers, const Placement& placement, int rank,
                                             Granularity granularity);

/// Gives every rank its buckets, and the traffic that can only follow its last block.
void addGradientBuckets(StageCosts& costs, const Setup& setup, const LayerProfile& profile, const StageLayers& layers);

} // namespace bubblescope
