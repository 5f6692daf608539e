#include "simulate/memory.h"

#include "simulate/memory_effect.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

namespace bubblescope {
namespace {

class RankMemory {
public:
    RankMemory(const PipelineShape& shape, const StageCosts& costs, int rank)
        : m_placement(shape.placement), m_costs(costs), m_rank(rank), m_static(costs.ranks[rank].staticMemory.total()) {
        // Under these costs, what an action takes and frees is the count of what is in flight.
        constexpr PassCosts one{.activationMemory = 1, .weightGradientMemory = 1};
        for (int chunk = 0; chunk < m_placement.chunks(); ++chunk) {
            for (int index = 0; auto& [effect, opened, closed] : m_effects.emplace_back()) {
                const auto kind = static_cast<ActionKind>(index++);
                effect = effectOf(costs.cells[m_placement.cellAt(chunk, rank)], kind, 1.0 / shape.seqSplits,
                                  shape.forwardOnly);
                const MemoryEffect count = effectOf(one, kind, 1, shape.forwardOnly);
                opened = static_cast<int>(count.taken);
                closed = static_cast<int>(count.freed);
            }
        }
    }

    /// Runs a compute action, and returns the memory while it runs.
    double run(Action action) {
        const int chunk = m_placement.chunkOfCell(m_placement.cellOn(m_rank, action.stage));
        const auto& [effect, opened, closed] = m_effects[chunk][static_cast<std::size_t>(action.kind)];
        const double share = m_costs.memoryShareOf(action.microbatch);
        if (takesAfterItsBackward(action, m_placement.stages())) {
            m_deferred = effect.taken * share;
            m_inflight += opened;
            return m_static + m_activations;
        }
        const double during = m_static + (m_activations + effect.taken * share) + effect.workspace;
        m_peak = {std::max(m_peak.total, during), std::max(m_peak.inflight, m_inflight + opened)};
        m_activations += (effect.taken - effect.freed) * share + std::exchange(m_deferred, 0);
        m_inflight += opened - closed;
        return during;
    }

    /// With nothing in flight it is exactly the static memory, whatever the sums have rounded to.
    [[nodiscard]] double held() const { return m_inflight == 0 ? m_static : m_static + m_activations; }
    [[nodiscard]] MemoryPeak peak() const { return m_peak; }
    [[nodiscard]] int inflight() const { return m_inflight; }

private:
    const Placement& m_placement;
    const StageCosts& m_costs;
    int m_rank;
    double m_static;
    std::vector<std::array<std::tuple<MemoryEffect, int, int>, 4>> m_effects; ///< By chunk and compute kind.
    double m_activations = 0;
    double m_deferred = 0;
    int m_inflight = 0;
    MemoryPeak m_peak{m_static};
};

} // namespace

MemoryPeak memoryPeak(const Order& order, const StageCosts& costs, int rank) {
    RankMemory memory(order.shape, costs, rank);
    for (const Action action : order.rows[rank]) {
        if (!isTransfer(action.kind)) {
            memory.run(action);
        }
    }
    return memory.peak();
}

std::vector<MemoryPoint> memoryCurve(const Timeline& timeline, const StageCosts& costs, int rank) {
    RankMemory memory(timeline.shape, costs, rank);
    std::vector<MemoryPoint> curve{{0, memory.held()}};
    const auto reach = [&](const MemoryPoint& point) {
        if (point.memory != curve.back().memory || point.inflight != curve.back().inflight) {
            curve.push_back(point);
        }
    };
    const RankLanes& lanes = timeline.ranks[rank];
    for (const Block& block : lanes.blocks) {
        const int inflight = memory.inflight() + (block.action.kind == ActionKind::Forward ? 1 : 0);
        const double during = memory.run(block.action);
        reach({block.start,
               block.action.fused ? std::max(during, memory.run(lanes.fusedBackwards[block.partner])) : during,
               inflight});
        reach({block.end, memory.held(), memory.inflight()});
    }
    curve.push_back({timeline.stepTime, memory.held()});
    return curve;
}

} // namespace bubblescope
