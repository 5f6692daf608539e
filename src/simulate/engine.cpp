#include "simulate/engine.h"

#include "schedule/dependency.h"

namespace bubblescope {
namespace {

BlockCost passCost(const CellCosts& cell, ActionKind kind, int part, int parts) {
    const double share = parts == 1 ? 1 : shareOfPart(cell, part, parts);
    switch (kind) {
    case ActionKind::Forward:
        return cell.forward * share;
    case ActionKind::BackwardInput:
        return cell.backwardInput * share;
    case ActionKind::BackwardWeight:
        return cell.backwardWeight * (1.0 / parts);
    default:
        return cell.backwardInput * share + cell.backwardWeight * (1.0 / parts);
    }
}

} // namespace

double shareOfPart(const CellCosts& cell, int part, int parts) {
    return (1 - cell.attentionShare + cell.attentionShare * (2 * part + 1) / parts) / parts;
}

BlockCost blockCostOf(const Slot& slot, const PipelineShape& shape, const StageCosts& costs) {
    if (slot.role != Slot::Role::Block && slot.role != Slot::Role::FusedBlock) {
        return {};
    }
    BlockCost own = passCost(costs.cells[slot.cell], slot.kind, slot.part, shape.seqSplits);
    // The first stage has no input gradient, so PyTorch runs its backward in one piece.
    if (slot.kind == ActionKind::BackwardWeight && shape.placement.stageOfCell(slot.cell) > 0) {
        own.recompute += costs.cells[slot.cell].recomputeInWeightPass / shape.seqSplits;
    }
    if (slot.role == Slot::Role::Block) {
        return own;
    }
    const CellCosts& forwardCell = costs.cells[slot.forwardCell];
    const BlockCost forward = passCost(forwardCell, ActionKind::Forward, slot.forwardPart, shape.seqSplits);
    const double hidden =
        std::min(forward.hideable, own.compute + own.recompute) + std::min(own.hideable, forward.compute);
    return {forwardCell.fusedCompute ? *forwardCell.fusedCompute / shape.seqSplits : forward.compute + own.compute,
            forward.recompute + own.recompute, std::max(0.0, forward.communication + own.communication - hidden)};
}

double transferTimeOf(const Slot& slot, const PipelineShape& shape, const std::vector<double>& transferTimes) {
    const Placement& placement = shape.placement;
    const int stage = placement.stageOfCell(slot.cell);
    const bool fromEarlierStage = flowsForward(slot.kind) != isSend(slot.kind);
    const int other = fromEarlierStage ? stage - 1 : stage + 1;
    if (slot.kind == ActionKind::BackwardWeight || other < 0 || other >= placement.stages() || transferTimes.empty()) {
        return 0;
    }
    const bool sameRank =
        placement.rankOfCell(placement.cellOfStage(other)) == placement.rankOfCell(placement.cellOfStage(stage));
    return sameRank ? 0 : transferTimes[std::min(stage, other)];
}

Engine::Engine(const Program& program)
    : m_program(program), m_timings(program.slotTable.size()), m_ends(program.steps.size()),
      m_clocks(program.shape.placement.ranks()) {
    for (std::size_t slot = 0; slot < m_timings.size(); ++slot) {
        m_timings[slot].rank = program.shape.placement.rankOfCell(program.slotTable[slot].cell);
    }
}

void Engine::price(const StageCosts& costs) {
    std::ranges::fill(m_clocks, 0);
    for (std::size_t index = 0; index < m_timings.size(); ++index) {
        const Slot& slot = m_program.slotTable[index];
        const double transfer = transferTimeOf(slot, m_program.shape, costs.transferTimes);
        m_timings[index].latency = m_program.blocking ? 0 : transfer;
        m_timings[index].duration =
            slot.role == Slot::Role::TransferLead ? transfer : blockCostOf(slot, m_program.shape, costs).total();
    }
}

double Engine::scaleOf(Program::Step step, const StageCosts& costs) const {
    const Slot& slot = m_program.slotTable[step.slot];
    if (costs.microbatchScale.empty() || isTransfer(slot.kind)) {
        return 1;
    }
    const int cell = slot.role == Slot::Role::FusedBlock ? slot.forwardCell : slot.cell;
    const auto& factors = costs.microbatchScale[m_program.shape.placement.stageOfCell(cell)];
    return factors[step.microbatch % factors.size()];
}

double Engine::stepTime(const StageCosts& costs) {
    run(costs, [](Program::Step /*step*/, int /*rank*/, Interval /*interval*/) {});
    return finish(costs);
}

double Engine::reducedAt(const StageCosts& costs, int rank, RankLanes* lanes) const {
    std::vector<Span> queue;
    for (const GradientBucket& bucket : costs.ranks[rank].buckets) {
        double ready = m_clocks[rank];
        if (bucket.chunk != GradientBucket::afterLastBlock) {
            const std::uint32_t step = m_program.lastGradientStep[m_program.shape.placement.cellAt(bucket.chunk, rank)];
            ready = m_ends[step] - (1 - bucket.readyShare) * m_timings[m_program.steps[step].slot].duration *
                                       scaleOf(m_program.steps[step], costs);
        }
        queue.push_back({{ready, ready + bucket.time}, bucket.bytes});
    }
    std::ranges::stable_sort(queue, {}, &Span::start);
    double laneFree = 0;
    for (Span& reduction : queue) {
        const double wait = std::max(0.0, laneFree - reduction.start);
        reduction.start = std::max(reduction.start, laneFree);
        laneFree = reduction.end += wait;
        if (lanes != nullptr) {
            lanes->add(LaneKind::Reduction, reduction);
        }
    }
    if (lanes != nullptr && laneFree > m_clocks[rank]) {
        lanes->add(LaneKind::ExposedReduction, {{m_clocks[rank], laneFree}});
    }
    return std::max(laneFree, m_clocks[rank]);
}

double Engine::finish(const StageCosts& costs, std::vector<RankLanes>* lanes) const {
    double allReduced = 0;
    double longestOptimizer = 0;
    for (int rank = 0; rank < std::ssize(m_clocks); ++rank) {
        allReduced = std::max(allReduced, reducedAt(costs, rank, lanes != nullptr ? &(*lanes)[rank] : nullptr));
        longestOptimizer = std::max(longestOptimizer, costs.ranks[rank].optimizerTime);
    }
    for (int rank = 0; lanes != nullptr && rank < std::ssize(m_clocks); ++rank) {
        if (const double time = costs.ranks[rank].optimizerTime; time > 0) {
            (*lanes)[rank].add(LaneKind::Optimizer, {{allReduced, allReduced + time}});
        }
    }
    return allReduced + longestOptimizer;
}

} // namespace bubblescope
