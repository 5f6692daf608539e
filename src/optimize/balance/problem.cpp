#include "optimize/balance/problem.h"

#include "estimate/layer_sum.h"
#include "simulate/transfers.h"

#include <utility>

namespace bubblescope {
namespace {

/// The least share of a stage's time that each sequence part can have, under any mix of layers.
std::vector<double> leastPartShares(const LayerProfile& profile, int parts) {
    CellCosts most;
    for (const LayerKind& kind : profile.kinds) {
        for (const auto& mode : kind.modes.values) {
            most.attentionShare = std::max(most.attentionShare, mode ? mode->attentionShare : 0);
        }
    }
    std::vector<double> shares(parts);
    for (int part = 0; part < parts; ++part) {
        shares[part] = std::min(1.0 / parts, shareOfPart(most, part, parts));
    }
    return shares;
}

} // namespace

double PathCounts::blockTime(const std::vector<CellCosts>& cells) const {
    double time = 0;
    for (std::size_t cell = 0; cell < cells.size(); ++cell) {
        time += blocks[cell][0] * cells[cell].forward.total() + blocks[cell][1] * cells[cell].backwardInput.total() +
                blocks[cell][2] * cells[cell].backwardWeight.total();
    }
    return time;
}

BalanceProblem::BalanceProblem(const Evaluation& start)
    : m_start(start), m_program(compileWithTransfers(*start.order, start.costs.transferMode)), m_runEnd(layers()),
      m_previousStep(m_program.steps.size()), m_lastSteps(placement().ranks()),
      m_partShares(leastPartShares(profile(), start.layout.shape.seqSplits)) {
    for (int layer = layers() - 1; layer >= 0; --layer) {
        m_runEnd[layer] = layer + 1 < layers() && profile().body[layer + 1] == profile().body[layer]
                              ? m_runEnd[layer + 1]
                              : layer + 1;
    }
    for (int rank = 0; rank < placement().ranks(); ++rank) {
        m_moments.emplace_back(start.order->rows[rank], start.layout.shape, rank);
        m_memoryOffsets.push_back(start.costs.ranks[rank].staticMemory.total());
    }
    std::vector<double> staticOfStage;
    for (int stage = 0, firstLayer = 0; stage < placement().stages(); firstLayer += start.plan[stage++].layers()) {
        staticOfStage.push_back(loadOf(stage, firstLayer, start.plan[stage])->staticMemory);
    }
    for (int cell = 0; cell < placement().cells(); ++cell) {
        m_memoryOffsets[placement().rankOfCell(cell)] -= staticOfStage[placement().stageOfCell(cell)];
    }
    for (std::uint32_t step = 1; step < m_program.steps.size(); ++step) {
        m_previousStep[step] = std::exchange(
            m_lastSteps[placement().rankOfCell(m_program.slotTable[m_program.steps[step].slot].cell)], step);
    }
}

int BalanceProblem::fewestLayers(int stage) const {
    return (stage == 0 && profile().head) || (stage == placement().stages() - 1 && profile().tail) ? 0 : 1;
}

std::optional<StageLoad> BalanceProblem::loadOf(int stage, int firstLayer, const StagePlan& plan) const {
    CellCosts pass;
    RankCosts held;
    const LayerProfile& own = profile().onStage(stage);
    if (const auto& head = own.head; head && stage == 0) {
        addLayers(*head, RecomputeMode::None, 1, pass, held);
    }
    int layer = firstLayer;
    for (const RecomputeMode mode : modesFromFirstLayer) {
        for (const int end = layer + plan[mode]; layer < end; layer = std::min(end, m_runEnd[layer])) {
            const LayerKind& kind = own.kinds[own.body[layer]];
            if (!kind.modes[mode]) {
                return std::nullopt;
            }
            addLayers(kind, mode, std::min(end, m_runEnd[layer]) - layer, pass, held);
        }
    }
    if (const auto& tail = own.tail; tail && stage == placement().stages() - 1) {
        addLayers(*tail, RecomputeMode::None, 1, pass, held);
    }
    return StageLoad{pass, held.staticMemory.total()};
}

PlanOutcome BalanceProblem::outcomeOf(LayerPlan plan, Engine& engine) const {
    const StageCosts costs = stageCostsOf(m_start, profile(), plan);
    PlanOutcome outcome{std::move(plan), engine.stepTime(costs), std::vector<double>(m_moments.size())};
    for (std::size_t rank = 0; rank < m_moments.size(); ++rank) {
        outcome.excess[rank] =
            costs.excess(costs.ranks[rank].staticMemory.total() + m_moments[rank].peak(costs.cells).activations,
                         static_cast<int>(rank));
    }
    return outcome;
}

PathCounts BalanceProblem::criticalPath(const Engine& engine) const {
    const std::vector<double>& ends = engine.stepEnds();
    PathCounts path{std::vector<std::array<double, 3>>(placement().cells())};
    for (std::uint32_t index = std::ranges::max(m_lastSteps, {}, [&](std::uint32_t step) { return ends[step]; });
         index != 0;) {
        const Program::Step step = m_program.steps[index];
        const Slot& slot = m_program.slotTable[step.slot];
        const Engine::Timing& timing = engine.timings()[step.slot];
        if (slot.role == Slot::Role::FusedBlock) {
            path.blocks[slot.forwardCell][0] += m_partShares[slot.forwardPart];
        }
        if (slot.role == Slot::Role::Block || slot.role == Slot::Role::FusedBlock) {
            auto& counts = path.blocks[slot.cell];
            const bool whole = slot.kind == ActionKind::Backward;
            counts[0] += slot.kind == ActionKind::Forward ? m_partShares[slot.part] : 0;
            counts[1] += whole || slot.kind == ActionKind::BackwardInput ? m_partShares[slot.part] : 0;
            counts[2] += whole || slot.kind == ActionKind::BackwardWeight ? m_partShares.back() : 0;
        } else {
            path.transferTime += timing.duration;
        }
        const bool waited = ends[step.input] + timing.latency > ends[m_previousStep[index]];
        path.transferTime += waited ? timing.latency : 0;
        index = waited ? step.input : m_previousStep[index];
    }
    return path;
}

} // namespace bubblescope
