#include "optimize/compare/memory_frontier.h"

#include "evaluate/preparation.h"
#include "scenario/layering.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {
namespace {

/// Shares of 1F1B's activation memory, in which the first rank holds pp micro-batches.
constexpr std::array frontierShares{0.35, 0.5, 0.65, 0.8, 1.0, 1.25, 1.5, 2.0};

/// The least limit under which every rank can hold this many micro-batches, in each of its chunks.
double limitToHold(const Prepared& prepared, double microbatches) {
    const Placement& placement = prepared.layout.placement();
    const StageCosts& costs = prepared.costs;
    double most = 0;
    for (int rank = 0; rank < placement.ranks(); ++rank) {
        double held = 0;
        double workspace = 0;
        for (int chunk = 0; chunk < placement.chunks(); ++chunk) {
            const CellCosts& cell = costs.cells[placement.cellAt(chunk, rank)];
            held += cell.activationMemory;
            workspace = std::max({workspace, cell.forwardWorkspace, cell.backwardWorkspace});
        }
        // On a loop the last rank needs far fewer than the first, however large its output layer makes each.
        const double share =
            placement.kind() == PlacementKind::Loop && placement.chunks() == 1 ? 1 - 0.5 * rank / placement.ranks() : 1;
        most = std::max(most, costs.ranks[rank].staticMemory.total() + std::max(1.0, microbatches * share) * held +
                                  workspace);
    }
    return costs.reserve.needed(most);
}

} // namespace

Scenario withSynthesisedSchedule(const Scenario& scenario) {
    const PlacementKind placement = placementOf(scenario).kind();
    const bool twoChunks = placement == PlacementKind::V || placement == PlacementKind::Bidirectional;
    Json patch{{"parallel", {{"schedule", twoChunks ? "auto-v" : "auto"}, {"group_size", nullptr}}}};
    if (placement == PlacementKind::Bidirectional && costSourceOf(scenario) == CostSource::Stages) {
        refuse("parallel.schedule", "typed times for DualPipe's two copies of each stage do not describe a V. Give the "
                                    "times of a V, with schedule auto-v.");
    }
    if (placement == PlacementKind::Bidirectional) {
        patch["parallel"].update({{"layers_per_stage", nullptr}, {"layer_offsets", nullptr}});
        patch["training"]["recompute_layers"] = nullptr;
    }
    return layered(scenario, patch, Origin::optimizer("synthesis"));
}

std::vector<FrontierPoint> memoryFrontier(const Scenario& scenario, const Progress& progress) {
    const Prepared prepared = prepare(resolve(withSynthesisedSchedule(scenario)));
    std::vector<FrontierPoint> points;
    for (std::size_t index = 0; index < frontierShares.size(); ++index) {
        const double limit = limitToHold(prepared, frontierShares[index] * prepared.layout.pp());
        if (!points.empty() && limit <= points.back().memoryLimit) {
            continue;
        }
        Scenario limited = withSetting(prepared.scenario, "memory_limit", limit, Origin::optimizer("synthesis"));
        const Analysis analysis = evaluate(limited, {TimelineDetail::FiguresOnly, nullptr, {progress.stop}}).analysis;
        if (analysis.fits) {
            points.push_back({std::move(limited), limit, analysis.peakMemory(), analysis.stepTime});
        }
        const Units units = prepared.costs.units;
        progress.report(static_cast<double>(index + 1) / frontierShares.size(),
                        fmt::format("{} within {}", formatTime(analysis.stepTime, units), formatMemory(limit, units)));
    }
    return points;
}

} // namespace bubblescope
