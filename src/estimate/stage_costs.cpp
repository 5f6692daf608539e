#include "estimate/costs.h"
#include "estimate/gradient_buckets.h"
#include "estimate/optimizer_step.h"

namespace bubblescope {
namespace {

void addLayer(const LayerKind& kind, RecomputeMode mode, CellCosts& cell, RankCosts& rank) {
    if (!kind.modes[mode]) {
        refuse("training.recompute", "the profile has no figures for '{}' in mode '{}'. Add them or use another mode.",
               kind.name, nameOf(mode));
    }
    cell.addLayers(*kind.modes[mode], 1);
    rank.staticMemory += kind.staticMemory;
    rank.parameters += kind.parameters;
    rank.optimizerTime += kind.optimizerTime;
}

double linkTransferTime(double bytes, bool sameNode, const Scenario& scenario, const Job& job) {
    const bool split = job.habits.splitsTransfers && !*scenario.parallel.sequenceParallel &&
                       costSourceOf(scenario) == CostSource::Model;
    const double sent = split ? bytes / job.sizes.tp : bytes;
    const double seconds = job.scoring ? 0 : job.network.transferTime(sent, sameNode);
    return job.trafficCost(Traffic::Pipeline, seconds, sent) +
           (split ? job.collectiveCost(Traffic::Pipeline, Collective::AllGather, bytes, job.tensorGroup) : 0);
}

void setLinkTransfers(StageCosts& costs, const Scenario& scenario, const Layout& layout, const Job& job,
                      const StageLayers& layers) {
    const Placement& placement = layout.placement();
    // Interleaving leaves slack that hides async transfers, unless the framework waits for each of them.
    const bool holdsSender = !job.habits.overlapsPipeline && placement.chunks() > 1 && !scenario.p2p.mode.isGiven();
    for (int stage = 0; stage + 1 < placement.stages(); ++stage) {
        const int from = placement.cellOfStage(stage);
        const int to = placement.cellOfStage(stage + 1);
        if (placement.rankOfCell(from) == placement.rankOfCell(to)) {
            continue;
        }
        const bool sameNode = job.shareNode(placement.rankOfCell(from), placement.rankOfCell(to));
        const int parts = layout.shape.seqSplits;
        costs.transferTimes[stage] = linkTransferTime(layers.bytesAfter(stage) / parts, sameNode, scenario, job);
        if (holdsSender && placement.kind() != PlacementKind::Bidirectional) {
            costs.cells[from].forward.communication += costs.transferTimes[stage] * parts;
            costs.cells[to].backwardInput.communication += job.habits.training ? costs.transferTimes[stage] * parts : 0;
        }
    }
}

void setManualTransfers(StageCosts& costs, const Scenario& scenario, const Layout& layout) {
    double slowest = 0;
    for (const CellCosts& cell : costs.cells) {
        slowest = std::max(slowest, cell.totalTime());
    }
    const EstimatorOptions& options = scenario.estimator;
    const double share =
        *options.ratio == TrafficRatio::ComputeOnly ? 0 : *options.p2pShare * *options.calibration.ppTraffic;
    std::ranges::fill(costs.transferTimes, share * slowest / layout.shape.seqSplits);
}

} // namespace

std::optional<double> memoryLimitOf(const Scenario& scenario, const LayerProfile& profile) {
    return scenario.memoryLimit ? scenario.memoryLimit : profile.deviceMemory;
}

StageCosts stageCostsOf(const Scenario& scenario, const Layout& layout, const LayerProfile& profile,
                        const LayerPlan& plan) {
    const Placement& placement = layout.placement();
    StageCosts costs{.units = profile.units,
                     .cells = std::vector<CellCosts>(placement.cells()),
                     .ranks = std::vector<RankCosts>(placement.ranks(), {profile.constantMemory}),
                     .transferMode = *scenario.p2p.mode,
                     .transferTimes = std::vector<double>(placement.stages() - 1, scenario.p2p.time.value_or(0)),
                     .memoryLimit = memoryLimitOf(scenario, profile),
                     .reserve = profile.reserve};
    const StageLayers layers(profile, plan);
    for (int cell = 0; cell < placement.cells(); ++cell) {
        layers.forEach(placement.stageOfCell(cell), [&](const LayerKind& kind, RecomputeMode mode) {
            addLayer(kind, mode, costs.cells[cell], costs.ranks[placement.rankOfCell(cell)]);
        });
    }
    const TransferCost transfers = scenario.p2p.time ? TransferCost::None : *scenario.estimator.p2p;
    if (transfers == TransferCost::Manual) {
        setManualTransfers(costs, scenario, layout);
    }
    if (!profile.estimate) {
        return costs;
    }
    const Job& job = profile.estimate->job;
    if (transfers == TransferCost::Link) {
        setLinkTransfers(costs, scenario, layout, job, layers);
    }
    if (job.habits.training) {
        addGradientBuckets(costs, scenario, layout, *profile.estimate, layers);
        addOptimizerStep(costs, layout, job, layers);
    }
    return costs;
}

} // namespace bubblescope
