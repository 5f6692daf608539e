#include "optimize/compare/compare_adaptation.h"

#include "base/text.h"
#include "scenario/layering.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace bubblescope {
namespace {

/// The amounts shared out over another number of equal stretches. The sum stays.
std::vector<double> recutAmounts(const std::vector<double>& amounts, int pieces) {
    const auto count = static_cast<int>(amounts.size());
    std::vector<double> result(pieces);
    // In units of 1 / (count * pieces) every boundary is whole.
    for (std::int64_t position = 0; position < std::int64_t{count} * pieces;) {
        const std::int64_t from = position / pieces;
        const std::int64_t to = position / count;
        const std::int64_t end = std::min((from + 1) * pieces, (to + 1) * count);
        result[to] += amounts[from] * (static_cast<double>(end - position) / pieces);
        position = end;
    }
    return result;
}

Matrix recutMatrix(const Matrix& matrix, const Placement& from, const Placement& to) {
    if (matrix.form == Matrix::Form::Number) {
        return Matrix::filled(matrix.rows[0][0] * (static_cast<double>(from.stages()) / to.stages()));
    }
    std::vector<double> cells = matrix.cells("stages", from.chunks(), from.ranks());
    std::vector<double> byStage(from.stages());
    for (int stage = 0; stage < from.stages(); ++stage) {
        byStage[stage] = cells[from.cellOfStage(stage)];
    }
    byStage = recutAmounts(byStage, to.stages());
    cells.resize(to.cells());
    for (int cell = 0; cell < to.cells(); ++cell) {
        cells[cell] = byStage[to.stageOfCell(cell)];
    }
    return Matrix::ofCells(cells, to.ranks());
}

bool holdsTwoCopies(const Placement& placement) {
    return placement.kind() == PlacementKind::Bidirectional;
}

Matrix recutStaticMemory(const Matrix& matrix, const Placement& from, const Placement& to) {
    const std::vector<double> single = recutAmounts(matrix.cells("stages.static_memory", 1, from.ranks()), to.ranks());
    std::vector<double> held = single;
    for (std::size_t rank = 0; rank < held.size() && holdsTwoCopies(from) != holdsTwoCopies(to); ++rank) {
        held[rank] = holdsTwoCopies(to) ? single[rank] + single[held.size() - 1 - rank] : single[rank] / 2;
    }
    return Matrix::ofCells(held, to.ranks());
}

StageTimes recutStageTimes(StageTimes stages, const Placement& from, const Placement& to) {
    if (stages.backwardRatio && stages.backwardRatio->form != Matrix::Form::Number) {
        // Ratios do not add up; the times that they stand for do.
        std::vector<double> times = stages.forward->cells("stages.forward", from.chunks(), from.ranks());
        const std::vector<double> ratios =
            stages.backwardRatio->cells("stages.backward_ratio", from.chunks(), from.ranks());
        std::ranges::transform(times, ratios, times.begin(), std::multiplies());
        stages.backward = Matrix::ofCells(times, from.ranks());
        stages.backwardRatio.reset();
    }
    for (std::optional<Matrix>* matrix :
         {&stages.forward, &stages.backward, &stages.backwardInput, &stages.backwardWeight, &stages.fused,
          &stages.activationMemory, &stages.weightGradientMemory}) {
        if (*matrix) {
            *matrix = recutMatrix(**matrix, from, to);
        }
    }
    if (stages.recompute && std::holds_alternative<Matrix>(*stages.recompute)) {
        stages.recompute = recutMatrix(std::get<Matrix>(*stages.recompute), from, to);
    }
    if (stages.staticMemory && (from.ranks() != to.ranks() || holdsTwoCopies(from) != holdsTwoCopies(to))) {
        stages.staticMemory = recutStaticMemory(*stages.staticMemory, from, to);
    }
    if (stages.microbatchScale && stages.microbatchScale->form == Matrix::Form::Rows) {
        const auto rows = std::exchange(stages.microbatchScale->rows, {});
        for (int stage = 0; stage < to.stages(); ++stage) {
            stages.microbatchScale->rows.push_back(rows[(2 * stage + 1) * rows.size() / (2 * to.stages())]);
        }
    }
    return stages;
}

std::vector<int> recutLayers(const LayerPlan& plan, int stages) {
    std::vector<double> amounts(plan.size());
    std::ranges::transform(plan, amounts.begin(), &StagePlan::layers);
    std::vector<int> counts;
    double sum = 0;
    int placed = 0;
    for (const double amount : recutAmounts(amounts, stages)) {
        sum += amount;
        // A half goes to the earlier stage, as the last also carries the output layer.
        counts.push_back(static_cast<int>(std::floor(sum + 0.5 + 1e-6)) - placed);
        placed += counts.back();
    }
    return counts;
}

/// Every layer keeps its recompute mode.
LayerPlan replanned(const LayerPlan& plan, const std::vector<int>& counts) {
    LayerPlan result(counts.size());
    std::size_t stage = 0;
    for (const StagePlan& old : plan) {
        for (int layer = 0; layer < old.layers(); ++layer) {
            while (result[stage].layers() == counts[stage]) {
                ++stage;
            }
            ++result[stage][old.modeOfLayer(layer)];
        }
    }
    return result;
}

void recutPlan(const Scenario& original, const Placement& from, const Placement& to, Scenario& scenario,
               std::vector<std::string>& notes) {
    Diagnostics problems;
    const std::optional<int> layers = modelFactsOf(original, problems).layers;
    if (!layers) {
        refuse("model.layers", "is missing, so the layers cannot be cut anew. Give it.");
    }
    const LayerPlan plan = layerPlanOf(original, from, *layers);
    const bool ownSplit = original.parallel.layersPerStage || original.parallel.layerOffsets;
    const bool recut = from.stages() != to.stages();
    std::vector<int> counts = recutLayers(plan, to.stages());
    if (ownSplit) {
        scenario.parallel.layersPerStage = matrixByRank(counts, to);
    } else {
        counts = layersByStage(scenario, to, std::accumulate(counts.begin(), counts.end(), 0));
    }
    if (recut) {
        notes.push_back(
            fmt::format("layers {} {}", ownSplit ? "re-cut into" : "split evenly over", counted(to.stages(), "stage")));
    }
    if (original.training.recomputeLayers) {
        scenario = withLayerPlan(scenario, replanned(plan, counts), to, Origin::optimizer("comparison"));
        if (recut) {
            notes.emplace_back("each keeps its recompute mode");
        }
    }
}

} // namespace

std::pair<Scenario, std::string> underSchedule(const Prepared& base, const Schedule& schedule) {
    if (&schedule == base.layout.schedule) {
        return {base.scenario, ""};
    }
    const int fewest = schedule.source == OrderSource::Synthesised ? 1 : 2;
    const int chunks = schedule.chunks != 0 ? schedule.chunks : std::max(base.layout.vpp(), fewest);
    Json parallel{{"schedule", schedule.name}, {"vpp", chunks}, {"group_size", nullptr}};
    if (base.layout.customOrder) {
        parallel.update({{"pp", base.layout.pp()}, {"microbatches", base.layout.shape.microbatches}});
    }
    auto adapted = withPipeline(base.scenario, {{"parallel", parallel}});
    if (chunks != base.layout.vpp()) {
        adapted.second = fmt::format("vpp {}{}{}", chunks, adapted.second.empty() ? "" : "; ", adapted.second);
    }
    return adapted;
}

std::pair<Scenario, std::string> withPipeline(const Scenario& original, const Json& patch) {
    Scenario scenario = original;
    scenario.parallel.layersPerStage = scenario.parallel.layerOffsets = std::nullopt;
    scenario.training.recomputeLayers.reset();
    scenario.parallel.mtpStage.reset();
    scenario = layered(scenario, patch, Origin::optimizer("comparison"));
    const Placement from = placementOf(original);
    const Placement to = placementOf(scenario);
    if (from == to) {
        return {layered(original, patch, Origin::optimizer("comparison")), ""};
    }
    std::vector<std::string> notes;
    if (original.stages) {
        scenario.stages = recutStageTimes(*original.stages, from, to);
        if (from.stages() != to.stages()) {
            notes.push_back(fmt::format("stage costs re-cut into {}", counted(to.stages(), "stage")));
        }
        if (original.stages->staticMemory && holdsTwoCopies(from) != holdsTwoCopies(to)) {
            notes.emplace_back(holdsTwoCopies(to) ? "static memory held twice" : "static memory held once");
        }
    } else {
        recutPlan(original, from, to, scenario, notes);
    }
    return {scenario, fmt::format("{}", fmt::join(notes, "; "))};
}

} // namespace bubblescope
