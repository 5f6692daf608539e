#pragma once

#include "estimate/traffic.h"
#include "graph/graph_layers.h"
#include "scenario/recompute.h"
#include "simulate/stage_costs.h"

#include <memory>
#include <string>

namespace bubblescope {

struct Estimate;

/// A run of operators that a layer is made of.
struct LayerSource {
    int graph = 0; ///< Index into Estimate::graphs.
    OperatorRange range;
    std::optional<RecomputeMode> mode; ///< Where it is not that of the layer.
    bool holdsWeights = true;
};

/// What the estimator knows of a layer beyond its times. All of it is zero in a measured profile.
struct LayerDetail {
    ByMode<TrafficTimes> traffic; ///< Exposed in one micro-batch, forward and backward.
    TrafficTimes forwardTraffic;  ///< The forward's part of that.
    ByMode<double> executedFlops; ///< Of one micro-batch over the tp and cp ranks, with all that is repeated.
    double modelFlops = 0;        ///< The same without anything repeated.
    double launchShare = 0;       ///< Of a pass without recompute, the time that the device waits for the host.
    double outputBytes = 0;       ///< What one device passes on if a stage ends here.
    std::vector<LayerSource> sources;
    WeightCounts weights;
    std::vector<WeightCounts> gradients; ///< Each weight by itself, in the order the backward reaches them.
};

/// The costs of one layer on one device.
struct LayerKind {
    std::string name;
    ByMode<std::optional<PassCosts>> modes; ///< An empty mode is unavailable. Head and tail have None only.
    StaticMemory staticMemory;
    std::int64_t parameters = 0;
    double optimizerTime = 0;
    LayerDetail detail;
};

/// Measured and estimated profiles are this one type.
struct LayerProfile {
    Units units = Units::UsersOwn;
    std::vector<LayerKind> kinds;
    std::vector<int> body;         ///< The index into `kinds` of each layer to place, in model order.
    std::optional<LayerKind> head; ///< Joins the first stage.
    std::optional<LayerKind> tail; ///< Joins the last stage.
    /// Multi-token-prediction layers that stand before the tail's stage: in this one, or with the last decoder layer.
    std::optional<LayerKind> prediction;
    int predictionStage = 0;
    StaticMemory constantMemory; ///< On every rank.

    MemoryReserve reserve;
    std::shared_ptr<const Estimate> estimate; ///< What an estimated profile was made from; null for a measured one.

    /// Where ranks differ in device or speed, the profile of each; otherwise empty.
    std::vector<std::shared_ptr<const LayerProfile>> byRank;
    std::vector<int> rankOfStage;

    [[nodiscard]] const LayerProfile& onRank(int rank) const { return byRank.empty() ? *this : *byRank[rank]; }
    [[nodiscard]] const LayerProfile& onStage(int stage) const {
        return byRank.empty() ? *this : *byRank[rankOfStage[stage]];
    }
};

} // namespace bubblescope
