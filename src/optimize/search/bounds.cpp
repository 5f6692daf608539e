#include "optimize/search/bounds.h"

#include "estimate/layer_sum.h"
#include "simulate/memory_effect.h"

#include <algorithm>

namespace bubblescope {
namespace {

/// What a rank does once its last block has ended. Unless blocks fuse, that block holds chunk 0's last gradients.
double closingTime(const StageCosts& costs, int rank, bool fuses) {
    const double lastBlock = costs.cells[rank].backwardInput.total() + costs.cells[rank].backwardWeight.total();
    double afterwards = costs.ranks[rank].optimizerTime;
    double laneFree = -lastBlock;
    for (const GradientBucket& bucket : costs.ranks[rank].buckets) {
        if (bucket.chunk == GradientBucket::afterLastBlock) {
            afterwards += bucket.time;
        } else if (bucket.chunk == 0 && !fuses) {
            laneFree = std::max(laneFree, (bucket.readyShare - 1) * lastBlock) + bucket.time;
        }
    }
    return std::max(0.0, laneFree) + afterwards;
}

/// The time of the blocks of one schedule, at its least.
struct LeastTimes {
    const PipelineChoice& pipeline;

    [[nodiscard]] double of(const BlockCost& block) const {
        return block.total() - (pipeline.mayFuse() ? block.hideable : 0);
    }
    [[nodiscard]] double backward(const CellCosts& cell) const {
        return pipeline.shape.forwardOnly ? 0 : of(cell.backwardInput) + of(cell.backwardWeight);
    }
    /// One micro-batch through all its chunks. Traffic hides only behind compute, so not all that is hideable may.
    [[nodiscard]] double ofRank(const StageCosts& costs, int rank) const {
        const Placement& placement = pipeline.shape.placement;
        BlockCost sum;
        for (int chunk = 0; chunk < placement.chunks(); ++chunk) {
            const CellCosts& cell = costs.cells[placement.cellAt(chunk, rank)];
            sum += pipeline.shape.forwardOnly ? cell.forward : cell.forward + cell.backwardInput + cell.backwardWeight;
        }
        return std::max(of(sum), sum.communication);
    }

    /// Until the input gradient goes on to the stage before.
    [[nodiscard]] double handOver(const CellCosts& cell) const {
        return pipeline.schedule->splitsBackward ? of(cell.backwardInput) : backward(cell);
    }
};

/// How long the first rank idles between its warm-up and its first backward.
double roundTripWait(const LeastTimes& times, const Warmup& warmup, const StageCosts& costs) {
    const Placement& placement = times.pipeline.shape.placement;
    double wait = 0;
    for (int stage = 0; stage < placement.stages(); ++stage) {
        const CellCosts& cell = costs.cells[placement.cellOfStage(stage)];
        const double transfer = stage > 0 && placement.kind() == PlacementKind::Loop && placement.ranks() > 1 &&
                                        !costs.transferTimes.empty()
                                    ? costs.transferTimes[stage - 1]
                                    : 0;
        wait += times.of(cell.forward) + transfer +
                (stage > *warmup.firstBackwardStage ? times.handOver(cell) + transfer : 0);
    }
    for (int chunk = 0; chunk < placement.chunks(); ++chunk) {
        wait -= warmup.heldByChunk[chunk] * costs.cells[placement.cellAt(chunk, 0)].forward.total();
    }
    return std::max(0.0, wait);
}

} // namespace

Warmup warmupOf(const PipelineChoice& pipeline, std::optional<int> groupSize) {
    const Placement& placement = pipeline.shape.placement;
    Warmup warmup{std::vector<double>(placement.chunks())};
    for (const Action action :
         pipeline.shape.forwardOnly ? Row() : pipeline.schedule->row({pipeline.shape, groupSize}, 0)) {
        if (action.kind != ActionKind::Forward) {
            warmup.firstBackwardStage = int{action.stage};
            break;
        }
        warmup.heldByChunk[placement.chunkOfCell(placement.cellOn(0, action.stage))] += 1.0 / pipeline.shape.seqSplits;
    }
    return warmup;
}

LayoutBound sizingBound(const LayerProfile& profile, const Sizing& sizing, bool mayFuse) {
    PassCosts pass;
    double hideable = 0;
    const auto add = [&](const LayerKind& kind, int count, RankCosts& holder) {
        addLayers(kind, RecomputeMode::None, count, pass, holder);
        hideable += count * kind.detail.traffic[RecomputeMode::None][Traffic::Expert];
    };
    // The tail's weights depend on the placement, since a tied table may be held once or twice, so they are left out.
    for (RankCosts leftOut; const auto* end : {&profile.head, &profile.tail}) {
        if (*end) {
            add(**end, 1, leftOut);
        }
    }
    RankCosts body;
    double leastHeld = 0;
    for (int index = 0; index < std::ssize(profile.kinds); ++index) {
        const auto count = static_cast<int>(std::ranges::count(profile.body, index));
        const auto taken = [](const auto& mode) { return mode ? effectOf(*mode, ActionKind::Forward).taken : 1e300; };
        add(profile.kinds[index], count, body);
        leastHeld += count * taken(std::ranges::min(profile.kinds[index].modes.values, {}, taken));
    }
    // Fused blocks hide expert traffic, but only behind compute.
    const double compute = (pass.forward + pass.backwardInput + pass.backwardWeight).compute;
    const double time = pass.totalTime() - (mayFuse ? std::min(hideable, compute) : 0);
    return {(sizing.microbatches * time + body.optimizerTime) / sizing.pp,
            (body.staticMemory.total() + leastHeld) / sizing.pp};
}

double stepTimeBound(const PipelineChoice& pipeline, const Warmup& warmup, const StageCosts& costs) {
    const PipelineShape& shape = pipeline.shape;
    const Placement& placement = shape.placement;
    const LeastTimes times{pipeline};
    const bool twoWay = placement.kind() == PlacementKind::Bidirectional;
    // A sequence part hands on its result sooner than a whole block would.
    const bool chained = !twoWay && shape.seqSplits == 1;
    const bool drains = chained && !pipeline.schedule->splitsBackward && !shape.forwardOnly;
    const double firstClosing = closingTime(costs, 0, pipeline.mayFuse());
    double bound = 0;
    double filling = 0;
    double draining = 0;
    for (int rank = 0; rank < placement.ranks(); ++rank) {
        const double work = times.ofRank(costs, rank);
        const double waiting =
            rank == 0 && chained && warmup.firstBackwardStage ? roundTripWait(times, warmup, costs) : filling;
        const double done = waiting + work * shape.microbatches / (twoWay ? 2 : 1);
        bound = std::max(
            {bound, done + closingTime(costs, rank, pipeline.mayFuse()), drains ? done + draining + firstClosing : 0});
        const double transfer = rank < std::ssize(costs.transferTimes) ? costs.transferTimes[rank] : 0;
        filling += chained ? times.of(costs.cells[rank].forward) + transfer : 0;
        draining += times.backward(costs.cells[rank]) + transfer;
    }
    return bound;
}

double memoryBound(const PipelineChoice& pipeline, const Warmup& warmup, const StageCosts& costs) {
    double most = costs.ranks[0].staticMemory.total();
    for (int chunk = 0; chunk < std::ssize(warmup.heldByChunk); ++chunk) {
        const CellCosts& cell = costs.cells[pipeline.shape.placement.cellAt(chunk, 0)];
        most += warmup.heldByChunk[chunk] * effectOf(cell, ActionKind::Forward).taken;
    }
    for (const RankCosts& rank : costs.ranks) {
        most = std::max(most, rank.staticMemory.total());
    }
    return most;
}

LayerSums::Sums LayerSums::sumsOf(const LayerKind& kind, RecomputeMode mode) {
    const PassCosts& pass = kind.modes[mode] ? *kind.modes[mode] : *kind.modes[RecomputeMode::None];
    return {pass.forward.total() - pass.forward.hideable,
            pass.backwardInput.total() - pass.backwardInput.hideable,
            pass.backwardWeight.total() - pass.backwardWeight.hideable,
            pass.forward.hideable + pass.backwardInput.hideable + pass.backwardWeight.hideable,
            pass.activationMemory,
            kind.staticMemory.total(),
            kind.optimizerTime};
}

LayerSums::LayerSums(const LayerProfile& profile, RecomputeMode mode)
    : m_head(profile.head ? sumsOf(*profile.head, RecomputeMode::None) : Sums{}),
      m_tail(profile.tail ? sumsOf(*profile.tail, RecomputeMode::None) : Sums{}), m_before(profile.body.size() + 1) {
    for (std::size_t layer = 0; layer < profile.body.size(); ++layer) {
        std::ranges::transform(m_before[layer], sumsOf(profile.kinds[profile.body[layer]], mode),
                               m_before[layer + 1].begin(), std::plus());
    }
}

void LayerSums::fill(StageCosts& costs, const Placement& placement, const std::vector<int>& layersByStage) const {
    costs.cells.resize(placement.cells());
    costs.ranks.resize(placement.ranks());
    for (RankCosts& rank : costs.ranks) {
        rank.staticMemory.other = rank.optimizerTime = 0;
    }
    const int last = placement.stages() - 1;
    for (int stage = 0, first = 0; stage <= last; first += layersByStage[stage++]) {
        Sums sums{};
        for (std::size_t field = 0; field < sums.size(); ++field) {
            sums[field] = m_before[first + layersByStage[stage]][field] - m_before[first][field];
        }
        if (stage == 0) {
            std::ranges::transform(sums, m_head, sums.begin(), std::plus());
        }
        if (stage == last) {
            std::ranges::transform(sums, m_tail, sums.begin(), std::plus());
        }
        const auto [forward, input, weight, hideable, activations, held, optimizer] = sums;
        for (const int cell : placement.cellsOfStage(stage)) {
            if (cell >= 0) {
                // Hideable time goes with the weight gradient, where it never counts towards filling the pipeline.
                CellCosts& own = costs.cells[cell];
                own.forward.compute = forward;
                own.backwardInput.compute = input;
                own.backwardWeight = {weight, 0, hideable, hideable};
                own.activationMemory = activations;
                RankCosts& rank = costs.ranks[placement.rankOfCell(cell)];
                rank.staticMemory.other += held;
                rank.optimizerTime += optimizer;
            }
        }
    }
}

} // namespace bubblescope
