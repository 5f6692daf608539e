#pragma once

#include "scenario/scenario.h"
#include "schedule/placement.h"

namespace bubblescope {

/// The order in which the modes stand in a stage.
inline constexpr std::array modesFromFirstLayer{RecomputeMode::Full, RecomputeMode::Both, RecomputeMode::Select,
                                                RecomputeMode::Comm, RecomputeMode::None};

/// How many of a stage's layers are in each recompute mode.
struct StagePlan : ByMode<int> {
    [[nodiscard]] int layers() const;
    /// The mode of the stage's n-th layer.
    [[nodiscard]] RecomputeMode modeOfLayer(int layer) const;
    bool operator==(const StagePlan&) const = default;
};

/// One entry for each stage, in model order.
using LayerPlan = std::vector<StagePlan>;

/// The first and last stage also carry the embedding and the output layer, so they are the last to get a spare layer.
std::vector<int> evenSplit(int layers, int stages);

RecomputeMode modeOfPolicy(RecomputePolicy policy);

/// Whether the recompute settings put some layer in this mode, which is not RecomputeMode::None.
bool asksForMode(const Training& training, RecomputeMode mode);

/// Layers of each stage in model order: from layers_per_stage or layer_offsets, else as even as possible.
/// Refuses a split that loses layers.
std::vector<int> layersByStage(const Scenario& scenario, const Placement& placement, int layers);

/// layersByStage() with the scenario's recompute settings.
LayerPlan layerPlanOf(const Scenario& scenario, const Placement& placement, int layers);

/// Values by stage as a [chunk][rank] matrix, and back.
Matrix matrixByRank(std::span<const int> byStage, const Placement& placement);
std::vector<int> countsByStage(const Matrix& matrix, const std::string& key, const Placement& placement);

/// A plan's layer counts as such a matrix.
Matrix layerMatrixOf(const LayerPlan& plan, const Placement& placement);

/// The scenario with this plan written into layers_per_stage and recompute_layers.
Scenario withLayerPlan(const Scenario& scenario, const LayerPlan& plan, const Placement& placement,
                       const Origin& origin);

} // namespace bubblescope
