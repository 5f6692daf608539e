#include "synthesize/streams.h"

#include "simulate/memory_effect.h"

#include <algorithm>

namespace bubblescope {
namespace {

constexpr std::array streamKinds{ActionKind::Forward, ActionKind::BackwardInput, ActionKind::BackwardWeight};

/// The peak when micro-batches run strictly one after another.
double leastRoom(const Streams& streams, int rank) {
    const Placement& placement = streams.shape.placement;
    double held = 0;
    double peak = 0;
    for (int chunk = 0; chunk < placement.chunks(); ++chunk) {
        const int stage = placement.stageOfCell(placement.cellAt(chunk, rank));
        const Stream& forward = streams.all[Streams::forwardOf(stage)];
        peak = std::max(peak, held + forward.memoryWhileRunning);
        held += forward.memoryAfter;
        peak = std::max(peak, held + streams.all[Streams::inputGradientOf(stage)].memoryWhileRunning);
    }
    return peak * (1 + 1e-12);
}

} // namespace

Streams::Streams(const PipelineShape& ofShape, const StageCosts& costs) : shape(ofShape) {
    const Placement& placement = shape.placement;
    const int last = placement.stages() - 1;
    const auto latency = [&](int boundary) {
        return shape.rankOf(boundary, 0) == shape.rankOf(boundary + 1, 0) ? 0 : costs.transferTimes[boundary];
    };
    for (int stage = 0; stage <= last; ++stage) {
        const CellCosts& cell = costs.cells[placement.cellOfStage(stage)];
        const int rank = shape.rankOf(stage, 0);
        using Input = Stream::Input;
        const auto add = [&](ActionKind kind, const BlockCost& block, Input input) {
            const MemoryEffect effect = effectOf(cell, kind);
            all.push_back({rank, block.total(), effect.taken + effect.workspace, effect.taken - effect.freed, {input}});
        };
        add(ActionKind::Forward, cell.forward, stage > 0 ? Input{forwardOf(stage - 1), latency(stage - 1)} : Input{});
        add(ActionKind::BackwardInput, cell.backwardInput,
            stage < last ? Input{inputGradientOf(stage + 1), latency(stage)} : Input{forwardOf(stage)});
        add(ActionKind::BackwardWeight, cell.backwardWeight, {inputGradientOf(stage)});
    }
    // Start times must order the actions strictly, so none may be too short to show in a sum of the others.
    double shortest = 0;
    for (const Stream& stream : all) {
        shortest = std::max({shortest, 1e-9 * stream.duration, 1e-9 * stream.inputs[0].latency});
    }
    for (Stream& stream : all) {
        stream.duration = std::max(stream.duration, shortest);
    }
    for (int rank = 0; rank < placement.ranks(); ++rank) {
        // Within the margin that StageCosts::excess() gives to rounding.
        const double allocatable = costs.allocatable(rank).value_or(1e300) * (1 + 1e-13);
        room.push_back(std::max(allocatable - costs.ranks[rank].staticMemory.total(), leastRoom(*this, rank)));
    }
}

Streams Streams::mirrored() const {
    Streams mirror = *this;
    for (Stream& stream : mirror.all) {
        stream.memoryWhileRunning -= stream.memoryAfter;
        stream.memoryAfter = -stream.memoryAfter;
        stream.inputs = {};
    }
    for (int index = 0; index < std::ssize(all); ++index) {
        for (const Stream::Input& input : all[index].inputs) {
            if (input.stream >= 0) {
                auto& inputs = mirror.all[input.stream].inputs;
                inputs[inputs[0].stream < 0 ? 0 : 1] = {index, input.latency};
            }
        }
    }
    return mirror;
}

double Streams::lowerBound() const {
    std::vector<double> ends(room.size(), -1);
    double arrival = 0;
    for (int stage = 0; stage < shape.placement.stages(); ++stage) {
        const Stream& forward = all[forwardOf(stage)];
        arrival += forward.inputs[0].latency;
        double& end = ends[forward.rank];
        end = (end < 0 ? arrival : end) +
              shape.microbatches *
                  (forward.duration + all[inputGradientOf(stage)].duration + all[weightGradientOf(stage)].duration);
        arrival += forward.duration;
    }
    return std::ranges::max(ends);
}

bool Streams::fits(const std::vector<int>& row, int rank) const {
    double held = 0;
    for (const int stream : row) {
        if (held + all[stream].memoryWhileRunning > room[rank]) {
            return false;
        }
        held += all[stream].memoryAfter;
    }
    return true;
}

Order Streams::orderOf(const StreamRows& rows) const {
    Order order{shape};
    std::vector<int> taken(all.size());
    for (const auto& streams : rows) {
        Row& row = order.rows.emplace_back();
        for (const int stream : streams) {
            row.emplace_back(streamKinds[stream % perStage], stream / perStage, taken[stream]++);
        }
    }
    return order;
}

StreamRows Streams::rowsOf(const Order& order) {
    StreamRows rows;
    for (const Row& row : order.rows) {
        auto& streams = rows.emplace_back();
        for (const Action action : row) {
            for (int kind = 0; kind < perStage; ++kind) {
                if (action.kind == streamKinds[kind] || (action.kind == ActionKind::Backward && kind > 0)) {
                    streams.push_back(perStage * action.stage + kind);
                }
            }
        }
    }
    return rows;
}

} // namespace bubblescope
