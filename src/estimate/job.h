#pragma once

#include "estimate/constants.h"
#include "estimate/optimizers/optimizer.h"
#include "setup/setup.h"

namespace bubblescope {

/// The flop metric's unit of score.
inline constexpr double flopsPerScore = 1e12;
/// The FLOPs that a byte of traffic weighs with SAPP-ND's static ratio.
inline constexpr double staticTrafficRatio = 10'000;

/// The ranks that hold copies of a weight, and how many of them ZeRO shards it over.
struct Replicas {
    GroupSpan all;
    int shards = 1;
};

/// What the estimator brings to a setup.
struct Pricing {
    Constants constants = shippedFit().constants;
    std::span<const Optimizer* const> known = optimizers();
};

/// What every part of an estimate shares. It refers to nothing outside itself.
struct Job {
    /// `dynamicRatio` is the FLOPs that a byte of traffic weighs in the flop score. Refuses a device or a layout that
    /// cannot run.
    Job(const Setup& setup, const Pricing& pricing, double dynamicRatio);

    Constants constants;
    Habits habits;
    const Optimizer* optimizer;
    Device device;
    ParallelSizes sizes;
    RankGrids grids;
    Topology network; ///< At the rates that it achieves.
    Calibration calibration;
    RecomputeCost recomputeCost;
    bool scoring; ///< The metric is flop, not time.

    GroupSpan tensorGroup;
    GroupSpan contextGroup;
    GroupSpan expertGroup;
    GroupSpan expertTensorGroup;
    GroupSpan tokenGroup; ///< Those two together.

    Replicas denseReplicas;
    Replicas expertReplicas;
    RankGrid::Axes pipelineAxis = 0;

    double computeFactor = 1;
    double matrixRate = 0; ///< Sustained, in the run's type.
    double fp8Rate = 0;
    double memoryRate = 0;
    double attentionShare = 1; ///< Of the rate that the formulas give for attention.
    double longestShare = 1;   ///< The tokens of the longest micro-batch over the mean.
    double expertLoad = 1;     ///< The busiest expert-parallel rank's tokens over the mean.

    double openExperts = 1; ///< The share of the experts that the router lets one token choose from.
    /// The share of compute that can hide ZeRO's traffic. That runs a layer apart, so one of a rank's layers hides
    /// none.
    double prefetchCover = 1;

    void setLayers(int layers) { prefetchCover = 1 - 1 / std::max(2.0, static_cast<double>(layers) / sizes.pp); }

    /// What a device needs for each byte of activations that a mean micro-batch keeps.
    [[nodiscard]] double activationShare() const { return *calibration.activationMemory * longestShare; }
    /// With the experts shared out evenly, the tokens of the busiest of so many places over the mean.
    [[nodiscard]] double busiestLoad(int places) const;

    /// Calibrated cost of traffic that takes `seconds`, in which a rank sends `bytes`.
    [[nodiscard]] double trafficCost(Traffic kind, double seconds, double bytes) const;
    [[nodiscard]] double collectiveCost(Traffic kind, Collective collective, double bytes,
                                        const GroupSpan& group) const;
    /// What is left of traffic that runs beside compute which takes `cover`. The traffic slows the compute, and
    /// whichever then ends later sets the time.
    [[nodiscard]] double exposedBeside(double traffic, double cover) const {
        return std::max(traffic - cover, constants.interference * traffic);
    }
    [[nodiscard]] std::size_t levelBetween(int pipelineRank, int other) const {
        return network.levelBetween(grids.dense, pipelineAxis, pipelineRank, other);
    }

private:
    double m_byteWeight = 0;
    bool m_countsTraffic = true;
    int m_unevenExperts = 0; ///< How many experts there are, if their loads differ.
};

} // namespace bubblescope
