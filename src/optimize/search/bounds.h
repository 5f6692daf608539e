#pragma once

#include "estimate/layer_profile.h"
#include "optimize/search/space.h"

// Figures that no simulation of a layout can undercut, so a layout that they rule out need not be simulated.
// They multiply one micro-batch by a count, so they hold only while all micro-batches cost the same.
namespace bubblescope {

struct LayoutBound {
    double stepTime = 0;
    double peakMemory = 0;
};

/// For every pipeline and recompute choice of a sizing: the work and the weights, spread perfectly over its ranks.
LayoutBound sizingBound(const LayerProfile& profile, const Sizing& sizing, bool mayFuse);

/// The forwards that the first rank runs before its first backward.
struct Warmup {
    std::vector<double> heldByChunk; ///< In micro-batches.
    std::optional<int> firstBackwardStage;
};

Warmup warmupOf(const PipelineChoice& pipeline, std::optional<int> groupSize);

/// A rank cannot start before the first forward reaches it, has all its own work to do, and its last backward must
/// still travel to the first stage. The first rank also waits for one round trip after its warm-up. Then come the
/// reductions that no block can hide, and the optimiser step.
double stepTimeBound(const PipelineChoice& pipeline, const Warmup& warmup, const StageCosts& costs);

/// Each rank's static memory, and the first rank's activations when its warm-up ends.
double memoryBound(const PipelineChoice& pipeline, const Warmup& warmup, const StageCosts& costs);

/// Running sums over a profile's layers, which give any split's costs in time that does not grow with the layers.
/// They hold the parts of addLayers() that are plain sums. Workspace is not one, and a bound may leave it out.
class LayerSums {
public:
    LayerSums(const LayerProfile& profile, RecomputeMode mode);

    /// Overwrites the cells and the ranks' static memory and optimiser time: stageCostsOf() without its extras.
    void fill(StageCosts& costs, const Placement& placement, const std::vector<int>& layersByStage) const;

private:
    /// Forward, input gradient, weight gradient, hideable time, activations, static memory, optimiser time.
    using Sums = std::array<double, 7>;

    static Sums sumsOf(const LayerKind& kind, RecomputeMode mode);

    Sums m_head{};
    Sums m_tail{};
    std::vector<Sums> m_before; ///< By layer.
};

} // namespace bubblescope
