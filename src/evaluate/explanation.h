#pragma once

#include "cluster/cluster_map.h"
#include "evaluate/evaluation.h"
#include "evaluate/interval.h"

// Where an estimated step's time goes, and how far to trust it.
namespace bubblescope {

inline constexpr std::string_view mfuDefinition =
    "The model's matrix FLOPs, forward and backward, with masked attention scores left out, over what the devices "
    "could do at their 16-bit peak.";
inline constexpr std::string_view hfuDefinition =
    "The same for all matrix FLOPs that run: recompute, flash attention's repeated scores, and copies on other ranks.";

/// One pipeline rank's step. The parts add up to the step time.
struct RankSplit {
    double forward = 0;
    double backward = 0;
    double recompute = 0;
    TrafficTimes traffic; ///< Exposed.
    double optimizer = 0;
    double bubble = 0;
};

/// Figures that need real time, so there are none under the flop metric or with traffic only.
struct Throughput {
    std::string_view item; ///< "token", or for a graph "sample".
    double itemsPerSecond = 0;
    double itemsPerSecondPerDevice = 0;
    double mfu = 0;
    double hfu = 0;
    std::optional<double> days; ///< For training.token_budget.
};

struct Explanation {
    std::string device;
    int measuredRuns = 0; ///< Behind the device.
    /// A share of the step time. Absent where measured runs say nothing: other devices, graphs, inference, partial
    /// costs.
    std::optional<double> typicalError;
    std::optional<EstimateInterval> interval; ///< Absent where the figures are no real step's.
    std::string trust;                        ///< The same in words.
    std::optional<Throughput> throughput;
    std::vector<RankSplit> ranks;
};

/// Whether the estimator's options drop some kind of cost from the step time.
bool leavesCostsOut(const Scenario& scenario);

/// Nothing for typed or measured costs, or after a deadlock.
std::optional<Explanation> explain(const Evaluation& evaluation);

struct FusionAdvice {
    std::vector<int> indices; ///< For cluster.gradient_fusion.indices.
    double stepTime = 0;      ///< With them, and with training.overlap.dp on.
    std::string exported;
};

/// The buckets that expose least on the rank that finishes last. Nothing where no gradients are reduced once a step.
/// It runs one more simulation.
std::optional<FusionAdvice> suggestFusion(const Evaluation& evaluation);
Scenario withFusion(const Scenario& scenario, const FusionAdvice& advice);

/// For any evaluation. Refuses sizes that make no grid of ranks.
ClusterMap clusterMapOf(const Evaluation& evaluation);

} // namespace bubblescope
