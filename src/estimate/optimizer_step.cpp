#include "estimate/optimizer_step.h"

#include "simulate/memory_moments.h"

#include <algorithm>

namespace bubblescope {
namespace {

/// Empty while the order is still to be synthesised.
Row knownRow(const Layout& layout, int rank) {
    if (layout.customOrder) {
        return layout.customOrder->rows[rank];
    }
    const bool generated =
        layout.schedule->source == OrderSource::Generated && canRun(*layout.schedule, layout.request());
    return generated ? layout.schedule->row(layout.request(), rank) : Row();
}

/// The most activations that a rank holds during a backward of its first chunk. Without a row, as under 1F1B.
double heldAtFirstChunk(const StageCosts& costs, const Layout& layout, int rank) {
    const Placement& placement = layout.placement();
    const Row row = knownRow(layout, rank);
    const MemoryMoments moments(row, layout.shape, rank);
    const auto heldBy = [&](const MemoryMoments::Moment& moment) {
        double held = 0;
        for (int chunk = 0; chunk < placement.chunks(); ++chunk) {
            held += moment.heldBy(chunk, costs.cells[placement.cellAt(chunk, rank)]);
        }
        return held;
    };
    if (row.empty()) {
        const double inFlight = std::min(layout.shape.microbatches, placement.ranks() - rank);
        return heldBy({std::vector(placement.chunks(), inFlight), std::vector<double>(placement.chunks())});
    }
    double most = 0;
    for (const MemoryMoments::Moment& moment : moments.moments()) {
        most = std::max(most, moment.chunk == 0 && moment.kind != ActionKind::Forward ? heldBy(moment) : 0);
    }
    return most;
}

} // namespace

void addOptimizerStep(StageCosts& costs, const Layout& layout, const Job& job, const StageLayers& layers) {
    const Placement& placement = layout.placement();
    const double parts = layout.shape.seqSplits;
    for (int rank = 0; rank < placement.ranks(); ++rank) {
        costs.ranks[rank].optimizerTime += job.scoring ? 0 : job.constants.stepOverheadMs * 1e-3 * job.computeFactor;
        WeightCounts weights;
        for (int chunk = 0; chunk < placement.chunks(); ++chunk) {
            layers.forEach(placement.stageOfCell(placement.cellAt(chunk, rank)),
                           [&](const LayerKind& kind, RecomputeMode) { weights.add(kind.detail.weights); });
        }
        // The step reuses the activations' memory. What it needs beyond them is booked on the first chunk's backward,
        // which is the last to run.
        CellCosts& first = costs.cells[placement.cellAt(0, rank)];
        if (const double needed = job.optimizer->workspace(weights, job);
            needed * parts > first.activationMemory + first.backwardWorkspace) {
            first.backwardWorkspace =
                std::max(first.backwardWorkspace, (needed - heldAtFirstChunk(costs, layout, rank)) * parts);
        }
    }
}

} // namespace bubblescope
