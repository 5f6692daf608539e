#include "estimate/costs.h"
#include "estimate/gradient_buckets.h"
#include "estimate/layer_sum.h"
#include "estimate/optimizer_step.h"
#include "estimate/uneven_ranks.h"

namespace bubblescope {
namespace {

void addPlannedLayer(const LayerKind& kind, RecomputeMode mode, CellCosts& cell, RankCosts& rank) {
    if (!kind.modes[mode]) {
        refuse("training.recompute", "the profile has no figures for '{}' in mode '{}'. Add them or use another mode.",
               kind.name, nameOf(mode));
    }
    addLayers(kind, mode, 1, cell, rank);
}

double linkTransferTime(double bytes, std::size_t level, const Setup& setup, const Job& job) {
    const bool split =
        job.habits.splitsTransfers && !job.habits.sequenceParallel && std::holds_alternative<Architecture>(setup.work);
    const double sent = split ? bytes / job.sizes.tp : bytes;
    const double seconds = job.scoring ? 0 : job.network.transferTime(sent, level);
    return job.trafficCost(Traffic::Pipeline, seconds, sent) +
           (split ? job.collectiveCost(Traffic::Pipeline, Collective::AllGather, bytes, job.tensorGroup) : 0);
}

void setLinkTransfers(StageCosts& costs, const Setup& setup, const LayerProfile& profile, const StageLayers& layers) {
    const Job& job = profile.estimate->job;
    const Placement& placement = setup.layout.placement();
    // Interleaving leaves slack that hides async transfers, unless the framework waits for each of them.
    const bool holdsSender = !job.habits.overlapsPipeline && placement.chunks() > 1 && !setup.p2p.mode.isGiven();
    for (int stage = 0; stage + 1 < placement.stages(); ++stage) {
        const int from = placement.cellOfStage(stage);
        const int to = placement.cellOfStage(stage + 1);
        if (placement.rankOfCell(from) == placement.rankOfCell(to)) {
            continue;
        }
        const int sender = placement.rankOfCell(from);
        const int receiver = placement.rankOfCell(to);
        const int parts = setup.layout.shape.seqSplits;
        const auto timeAt = [&](int rank) { // The slower end sets the rate.
            const Job& own = profile.onRank(rank).estimate->job;
            return linkTransferTime(layers.bytesAfter(stage) / parts, own.levelBetween(sender, receiver), setup, own);
        };
        costs.transferTimes[stage] =
            (profile.byRank.empty() ? timeAt(sender) : std::max(timeAt(sender), timeAt(receiver))) *
            linkFactorOf(setup, sender, receiver);
        if (holdsSender && placement.kind() != PlacementKind::Bidirectional) {
            costs.cells[from].forward.communication += costs.transferTimes[stage] * parts;
            costs.cells[to].backwardInput.communication += job.habits.training ? costs.transferTimes[stage] * parts : 0;
        }
    }
}

void setManualTransfers(StageCosts& costs, const Setup& setup) {
    double slowest = 0;
    for (const CellCosts& cell : costs.cells) {
        slowest = std::max(slowest, cell.totalTime());
    }
    const EstimatorOptions& options = setup.estimator;
    const double share =
        *options.ratio == TrafficRatio::ComputeOnly ? 0 : *options.p2pShare * *options.calibration.ppTraffic;
    std::ranges::fill(costs.transferTimes, share * slowest / setup.layout.shape.seqSplits);
}

/// Attention without a window follows the documents' lengths, and all else the tokens.
void scaleMicrobatches(StageCosts& costs, const Packing& packing, const Placement& placement, double longest) {
    for (int stage = 0; stage < placement.stages() && !packing.scores.empty(); ++stage) {
        const double share = costs.cells[placement.cellOfStage(stage)].attentionShare;
        std::vector<double>& factors = costs.microbatchScale.emplace_back();
        for (std::size_t microbatch = 0; microbatch < packing.scores.size(); ++microbatch) {
            factors.push_back(share * packing.scores[microbatch] +
                              (1 - share) * (packing.tokens.empty() ? 1 : packing.tokens[microbatch]));
        }
    }

    std::ranges::transform(packing.tokens, std::back_inserter(costs.microbatchMemory),
                           [longest](double tokens) { return tokens / longest; });
}

} // namespace

StageCosts stageCostsOf(const Setup& setup, const LayerProfile& profile, const LayerPlan& plan) {
    const Placement& placement = setup.layout.placement();
    StageCosts costs{.units = profile.units,
                     .cells = std::vector<CellCosts>(placement.cells()),
                     .ranks = std::vector<RankCosts>(placement.ranks(), {profile.constantMemory}),
                     .transferMode = *setup.p2p.mode,
                     .transferTimes = std::vector<double>(placement.stages() - 1, setup.p2p.time.value_or(0)),
                     .memoryLimit = setup.memoryLimit,
                     .reserve = profile.reserve};
    const StageLayers layers(profile, plan);
    for (int cell = 0; cell < placement.cells(); ++cell) {
        const int rank = placement.rankOfCell(cell);
        layers.forEachOf(profile.onRank(rank), placement.stageOfCell(cell),
                         [&](const LayerKind& kind, RecomputeMode mode) {
                             addPlannedLayer(kind, mode, costs.cells[cell], costs.ranks[rank]);
                         });
    }
    for (std::size_t rank = 0; rank < setup.rankDevices.size() && setup.memoryLimit; ++rank) {
        costs.ranks[rank].extraMemory = setup.rankDevices[rank].memoryLimit.value_or(0) - *setup.memoryLimit;
    }
    const TransferCost transfers = setup.p2p.time ? TransferCost::None : *setup.estimator.p2p;
    if (transfers == TransferCost::Manual) {
        setManualTransfers(costs, setup);
    }
    slowLinks(costs, setup);
    if (!profile.estimate) {
        return costs;
    }
    const Job& job = profile.estimate->job;
    scaleMicrobatches(costs, setup.packing, placement, job.longestShare);
    if (transfers == TransferCost::Link) {
        setLinkTransfers(costs, setup, profile, layers);
    }
    if (job.habits.training) {
        addGradientBuckets(costs, setup, profile, layers);
        addOptimizerStep(costs, setup.layout, job, layers);
    }
    return costs;
}

} // namespace bubblescope
