#include "replay/measured_profile.h"

#include "evaluate/measured_step.h"
#include "trace/measured_statistics.h"
#include "trace/step_figures.h"

#include <numeric>

namespace bubblescope {
namespace {

constexpr const char* tracedSplitKey = "measured.options.layers_per_stage";

std::vector<int> tracedSplit(const Scenario& scenario, const Placement& placement) {
    if (const auto& stated = scenario.measured->options.layersPerStage) {
        return countsByStage(*stated, tracedSplitKey, placement);
    }
    if (scenario.parallel.layersPerStage) {
        return countsByStage(*scenario.parallel.layersPerStage, "parallel.layers_per_stage", placement);
    }
    if (!scenario.model || !scenario.model->layers) {
        refuse(tracedSplitKey, "a trace does not say how many layers each stage held. Set the traced run's split, "
                               "such as [8,8,8,8], or give its config too.");
    }
    return layersByStage(scenario, placement, *scenario.model->layers);
}

/// The one mode that the traced layers ran in. The measured times include it, and say nothing of the others.
RecomputeMode tracedMode(const Scenario& scenario, const Placement& placement, int layers) {
    const LayerPlan plan = layerPlanOf(scenario, placement, layers);
    for (const RecomputeMode mode : recomputeModes) {
        if (std::ranges::all_of(plan, [&](const StagePlan& stage) { return stage[mode] == stage.layers(); })) {
            return mode;
        }
    }
    refuse("training.recompute_layers", "the traced layers recompute in different ways, and a trace cannot tell their "
                                        "costs apart. Trace a run with one mode for all layers.");
}

struct LayerShares {
    double layer = 0;
    double head = 0;
    double tail = 0;
};

/// With no middle stage, the cheaper end stands for the layers.
LayerShares sharesOf(const std::vector<double>& totals, const std::vector<int>& layers) {
    std::vector<double> middle;
    std::vector<double> ends;
    for (std::size_t at = 0; at < totals.size(); ++at) {
        if (layers[at] > 0) {
            (at == 0 || at + 1 == totals.size() ? ends : middle).push_back(totals[at] / layers[at]);
        }
    }
    const double layer = middle.empty() ? std::ranges::min(ends) : medianOf(middle);
    return {layer, std::max(0.0, totals.front() - layers.front() * layer),
            std::max(0.0, totals.back() - layers.back() * layer)};
}

} // namespace

Scenario withMeasuredLayerProfile(const Scenario& scenario) {
    if (keptTraceOf(scenario) == nullptr || !scenario.stages) {
        refuse("measured.trace", "there are no traced stage costs to divide among layers. Open a trace first.");
    }
    const Evaluation replay = evaluate(scenario, {.detail = TimelineDetail::Blocks});
    const Placement& placement = replay.layout.placement();
    const std::vector<int> split = tracedSplit(scenario, placement);
    const std::int64_t layers = std::reduce(split.begin(), split.end(), std::int64_t{0});
    if (layers < 1 || layers > limits::layers) {
        refuse(tracedSplitKey, "must hold 1 to {} layers in all, not {}.", limits::layers, layers);
    }
    const auto shares = [&](const auto& costOf) {
        std::vector<double> totals;
        totals.reserve(placement.stages());
        for (int stage = 0; stage < placement.stages(); ++stage) {
            totals.push_back(costOf(replay.costs.cells[placement.cellOfStage(stage)]));
        }
        return sharesOf(totals, split);
    };
    const LayerShares forward = shares([](const CellCosts& cell) { return cell.forward.total(); });
    const LayerShares backward =
        shares([](const CellCosts& cell) { return (cell.backwardInput + cell.backwardWeight).total(); });
    const LayerShares weight = shares([](const CellCosts& cell) { return cell.backwardWeight.total(); });
    const LayerShares activations = shares([](const CellCosts& cell) { return cell.activationMemory; });

    std::vector<double> staticByRank;
    staticByRank.reserve(placement.ranks());
    std::vector<int> layersByRank(placement.ranks());
    for (const RankCosts& rank : replay.costs.ranks) {
        staticByRank.push_back(rank.staticMemory.total());
    }
    for (int cell = 0; cell < placement.cells(); ++cell) {
        layersByRank[placement.rankOfCell(cell)] += split[placement.stageOfCell(cell)];
    }
    const LayerShares parameters = sharesOf(staticByRank, layersByRank);
    const auto layerOf = [&](std::string name, double LayerShares::*share) {
        return MeasuredLayer{.name = std::move(name),
                             .forward = forward.*share,
                             .backward = backward.*share,
                             .backwardWeight = std::min(weight.*share, backward.*share),
                             .parameterMemory = parameters.*share};
    };

    Scenario result = scenario;
    result.stages.reset();
    result.parallel.layerOffsets.reset();
    result.parallel.layersPerStage = matrixByRank(split, placement);
    MeasuredLayer body = layerOf("layer", &LayerShares::layer);
    body.count = static_cast<int>(layers);
    body.modes[tracedMode(result, placement, *body.count)] = MeasuredMode{.activationMemory = activations.layer};
    result.layerProfile = {layerOf("head", &LayerShares::head), {body}, layerOf("tail", &LayerShares::tail)};
    // Later splits are what-ifs; this one stays on record as the run's own.
    KeptTrace& trace = *result.measured->trace;
    result.measured->options.layersPerStage = trace.readWith.layersPerStage = result.parallel.layersPerStage;
    if (hasCostsOfTrace(replay)) {
        trace.replayWork = workByCell(evaluate(result, {.detail = TimelineDetail::Blocks}).costs);
    }
    return result;
}

} // namespace bubblescope
