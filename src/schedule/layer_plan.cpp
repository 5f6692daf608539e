#include "schedule/layer_plan.h"

#include "base/text.h"
#include "scenario/layering.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <numeric>

namespace bubblescope {
namespace {

std::vector<int> givenSplit(const std::string& key, const Matrix& matrix, int base, const Placement& placement,
                            int layers) {
    std::vector<int> counts = countsByStage(matrix, key, placement);
    std::int64_t placed = 0;
    for (int& count : counts) {
        count += base;
        placed += count;
        if (count < 0) {
            refuse(key, "leaves a stage with {} layers. No offset may be below {}.", count, -base);
        }
    }
    if (placed != layers) {
        refuse(key, "places {}, but the model has {}. {} {}, or unset the key for an even split.",
               counted(placed, "layer"), layers, placed < layers ? "Add" : "Remove", std::abs(layers - placed));
    }
    return counts;
}

void assignMode(LayerPlan& plan, RecomputeMode mode, const Matrix& matrix, const Placement& placement) {
    const std::string key = fmt::format("training.recompute_layers.{}", nameOf(mode));
    const std::vector<int> counts = countsByStage(matrix, key, placement);
    for (int stage = 0; stage < placement.stages(); ++stage) {
        int& left = plan[stage][RecomputeMode::None];
        if (counts[stage] > left && matrix.form != Matrix::Form::Number) {
            const int cell = placement.cellOfStage(stage);
            refuse(key,
                   "asks for {} in chunk {} of rank {}, but only {} of that stage's {} are left. Lower the count or "
                   "give the stage more layers.",
                   counted(counts[stage], "layer"), placement.chunkOfCell(cell), placement.rankOfCell(cell), left,
                   plan[stage].layers());
        }
        plan[stage][mode] = std::min(counts[stage], left);
        left -= plan[stage][mode];
    }
}

} // namespace

std::vector<int> evenSplit(int layers, int stages) {
    std::vector<int> counts(stages, layers / stages);
    const int spare = layers % stages;
    const int first = spare < stages - 1 ? 1 : 0;
    for (int stage = first; stage < first + spare; ++stage) {
        ++counts[stage];
    }
    return counts;
}

RecomputeMode modeOfPolicy(RecomputePolicy policy) {
    if (policy == RecomputePolicy::None) {
        return RecomputeMode::None;
    }
    return policy == RecomputePolicy::Full ? RecomputeMode::Full : RecomputeMode::Select;
}

bool asksForMode(const Training& training, RecomputeMode mode) {
    if (!training.recomputeLayers) {
        return modeOfPolicy(*training.recompute) == mode;
    }
    const std::optional<Matrix>& counts = training.recomputeLayers->counts[mode];
    return counts && std::ranges::any_of(counts->rows, [](const std::vector<double>& row) {
               return std::ranges::any_of(row, [](double count) { return count > 0; });
           });
}

int StagePlan::layers() const {
    return std::accumulate(values.begin(), values.end(), 0);
}

RecomputeMode StagePlan::modeOfLayer(int layer) const {
    for (const RecomputeMode mode : modesFromFirstLayer) {
        layer -= (*this)[mode];
        if (layer < 0) {
            return mode;
        }
    }
    return RecomputeMode::None;
}

Matrix matrixByRank(std::span<const int> byStage, const Placement& placement) {
    std::vector<int> cells(placement.cells());
    for (int cell = 0; cell < placement.cells(); ++cell) {
        cells[cell] = byStage[placement.stageOfCell(cell)];
    }
    return Matrix::ofCells(cells, placement.ranks());
}

std::vector<int> countsByStage(const Matrix& matrix, const std::string& key, const Placement& placement) {
    const std::vector<double> cells = matrix.cells(key, placement.chunks(), placement.ranks());
    std::vector<int> counts(placement.stages());
    for (int cell = 0; cell < placement.cells(); ++cell) {
        const int stage = placement.stageOfCell(cell);
        if (cells[cell] != cells[placement.cellOfStage(stage)]) {
            refuse(key,
                   "gives the two copies of stage {} different counts. With DualPipe the second row is the first one "
                   "reversed.",
                   stage);
        }
        counts[stage] = static_cast<int>(cells[cell]);
    }
    return counts;
}

std::vector<int> layersByStage(const Scenario& scenario, const Placement& placement, int layers) {
    const Parallel& parallel = scenario.parallel;
    const int stages = placement.stages();
    if (parallel.layersPerStage && parallel.layerOffsets) {
        refuse("parallel.layer_offsets", "says the same as parallel.layers_per_stage. Keep one of them.");
    }
    if (parallel.layersPerStage) {
        return givenSplit("parallel.layers_per_stage", *parallel.layersPerStage, 0, placement, layers);
    }
    if (parallel.layerOffsets) {
        return givenSplit("parallel.layer_offsets", *parallel.layerOffsets, layers / stages, placement, layers);
    }
    if (layers < stages - 2) {
        refuse("parallel.pp", "{} cannot fill {} (pp x vpp). Lower pp or vpp until there are at most {}.",
               counted(layers, "layer"), counted(stages, "stage"), layers + 2);
    }
    return evenSplit(layers, stages);
}

LayerPlan layerPlanOf(const Scenario& scenario, const Placement& placement, int layers) {
    const auto& byLayer = scenario.training.recomputeLayers;
    LayerPlan plan;
    for (const int count : layersByStage(scenario, placement, layers)) {
        plan.emplace_back()[byLayer ? RecomputeMode::None : modeOfPolicy(*scenario.training.recompute)] = count;
    }
    for (const RecomputeMode mode : modesFromFirstLayer) {
        if (byLayer && byLayer->counts[mode]) {
            assignMode(plan, mode, *byLayer->counts[mode], placement);
        }
    }
    return plan;
}

Matrix layerMatrixOf(const LayerPlan& plan, const Placement& placement) {
    std::vector<int> counts(plan.size());
    std::ranges::transform(plan, counts.begin(), &StagePlan::layers);
    return matrixByRank(counts, placement);
}

Scenario withLayerPlan(const Scenario& scenario, const LayerPlan& plan, const Placement& placement,
                       const Origin& origin) {
    std::vector<int> counts(plan.size());
    Json patch;
    patch["parallel"]["layers_per_stage"] = layerMatrixOf(plan, placement).rows;
    for (const RecomputeMode mode : modesFromFirstLayer) {
        if (mode == RecomputeMode::None) {
            continue;
        }
        std::ranges::transform(plan, counts.begin(), [&](const StagePlan& stage) { return stage[mode]; });
        patch["training"]["recompute_layers"][std::string(nameOf(mode))] =
            std::ranges::max(counts) > 0 ? Json(matrixByRank(counts, placement).rows) : Json();
    }
    return layered(scenario, patch, origin);
}

} // namespace bubblescope
