#include "simulate/memory_moments.h"

#include "simulate/memory_effect.h"

#include <algorithm>
#include <utility>

namespace bubblescope {
namespace {

bool covers(const MemoryMoments::Moment& larger, const MemoryMoments::Moment& smaller) {
    return larger.chunk == smaller.chunk && larger.kind == smaller.kind &&
           std::ranges::equal(larger.beforeInput, smaller.beforeInput, std::greater_equal()) &&
           std::ranges::equal(larger.awaitingWeight, smaller.awaitingWeight, std::greater_equal());
}

} // namespace

MemoryMoments::MemoryMoments(const Row& row, const PipelineShape& shape, int rank)
    : m_rank(rank), m_ranks(shape.placement.ranks()), m_share(1.0 / shape.seqSplits) {
    const Placement& placement = shape.placement;
    Moment now{std::vector<double>(placement.chunks()), std::vector<double>(placement.chunks())};
    bool isPaired = false;
    for (const Action action : row) {
        // Such a pair leaves the counts as they were, and the last backward has the same moment.
        if (isTransfer(action.kind) || std::exchange(isPaired, takesAfterItsBackward(action, placement.stages())) ||
            isPaired) {
            continue;
        }
        now.chunk = placement.chunkOfCell(placement.cellOn(rank, action.stage));
        now.kind = action.kind;
        // What is held is linear in these two costs, so a unit of each counts micro-batches.
        const MemoryEffect beforeInput = effectOf({.activationMemory = 1}, action.kind, 1, shape.forwardOnly);
        const MemoryEffect awaitingWeight = effectOf({.weightGradientMemory = 1}, action.kind);
        now.beforeInput[now.chunk] += beforeInput.taken;
        // In a W memory only falls from the end of the block before, which that block's moment covers.
        if (action.kind != ActionKind::BackwardWeight) {
            keep(now);
        }
        now.beforeInput[now.chunk] -= beforeInput.freed;
        now.awaitingWeight[now.chunk] -= awaitingWeight.freed;
    }
    for (Moment& moment : m_moments) {
        for (auto* counts : {&moment.beforeInput, &moment.awaitingWeight}) {
            std::ranges::transform(*counts, counts->begin(), [&](double parts) { return parts * m_share; });
        }
    }
}

void MemoryMoments::keep(const Moment& moment) {
    if (std::ranges::any_of(m_moments, [&](const Moment& kept) { return covers(kept, moment); })) {
        return;
    }
    // Overwriting a covered moment reuses its storage, which a long warm-up does at every step.
    const auto covered = [&](const Moment& kept) { return covers(moment, kept); };
    if (const auto first = std::ranges::find_if(m_moments, covered); first == m_moments.end()) {
        m_moments.push_back(moment);
    } else {
        *first = moment;
        m_moments.erase(std::remove_if(first + 1, m_moments.end(), covered), m_moments.end());
    }
}

MemoryMoments::Peak MemoryMoments::peak(const std::vector<CellCosts>& cells) const {
    Peak highest;
    for (const Moment& moment : m_moments) {
        double memory = effectOf(cells[moment.chunk * m_ranks + m_rank], moment.kind, m_share).workspace;
        for (std::size_t chunk = 0; chunk < moment.beforeInput.size(); ++chunk) {
            memory += moment.heldBy(chunk, cells[chunk * m_ranks + m_rank]);
        }
        if (memory >= highest.activations) {
            highest = {memory, &moment};
        }
    }
    return highest;
}

} // namespace bubblescope
