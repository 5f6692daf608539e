#include "trace/step_timeline.h"

#include "trace/measured_rows.h"
#include "trace/rank_clocks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace bubblescope {
namespace {

constexpr double secondsPerMicrosecond = 1e-6;

/// Seconds since `origin`, to a tenth of a microsecond, which keeps the project file short.
void restartClock(Timeline& timeline, double origin) {
    const auto restart = [&](Interval& span) {
        span = {std::round((span.start - origin) * 10) / 1e7, std::round((span.end - origin) * 10) / 1e7};
        timeline.stepTime = std::max(timeline.stepTime, span.end);
    };
    for (RankLanes& lanes : timeline.ranks) {
        std::ranges::for_each(lanes.blocks, restart);
        std::ranges::for_each(lanes.transfers, restart);
        std::ranges::stable_sort(lanes.transfers, {}, &Transfer::start);
        for (const Block& block : lanes.blocks) {
            if (block.parts >= 0) {
                BlockCost& parts = timeline.parts[block.parts];
                parts.recompute = std::min(parts.recompute, block.length());
                parts.compute = block.length() - parts.recompute;
            }
        }
    }
}

/// False when a block lies wholly inside the one before it, as a repeated event does.
bool addBlocks(Timeline& timeline, std::span<const TraceEvent> events, const Row& row) {
    RankLanes& lanes = timeline.ranks.emplace_back();
    lanes.blocks.reserve(row.size());
    auto action = row.begin();
    bool fusing = false;
    for (const TraceEvent& event : events) {
        if (!isCompute(event.kind)) {
            continue;
        }
        if (std::exchange(fusing, event.fused)) {
            lanes.blocks.back().action.fused = true;
            lanes.blocks.back().partner = static_cast<int>(lanes.fusedBackwards.size());
            lanes.fusedBackwards.push_back(*action++);
            continue;
        }
        if (!lanes.blocks.empty() && event.end > event.start && event.end <= lanes.blocks.back().end) {
            return false;
        }
        const double start = lanes.blocks.empty() ? event.start : std::max(event.start, lanes.blocks.back().end);
        lanes.blocks.push_back({{start, std::max(start, event.end)}, *action++});
        if (event.recompute > 0) {
            lanes.blocks.back().parts = static_cast<int>(timeline.parts.size());
            timeline.parts.push_back({.recompute = event.recompute * secondsPerMicrosecond});
        }
    }
    return true;
}

/// A rank's n-th receive serves its n-th block with a remote input. A receive also spans the wait for the sender, so
/// the transfer is the part of it between the two blocks.
void addTransfers(Timeline& timeline, std::span<const TraceEvent> events, std::span<const RemoteInput> inputs,
                  double shift, bool forward) {
    std::vector<TraceEvent> receives;
    std::ranges::copy_if(events, std::back_inserter(receives), [&](const TraceEvent& event) {
        return event.kind == (forward ? EventKind::ReceiveForward : EventKind::ReceiveBackward);
    });
    std::vector<RemoteInput> served;
    std::ranges::copy_if(inputs, std::back_inserter(served), [&](const RemoteInput& input) {
        return (timeline.at(input.consumer).action.kind == ActionKind::Forward) == forward;
    });
    for (std::size_t index = 0; receives.size() == served.size() && index < served.size(); ++index) {
        const Block from = timeline.at(served[index].producer);
        const Block to = timeline.at(served[index].consumer);
        const Interval span{std::max(receives[index].start + shift, from.end),
                            std::min(receives[index].end + shift, to.start)};
        if (span.length() > 0 && !from.action.fused && !to.action.fused) {
            using enum ActionKind;
            timeline.ranks[served[index].producer.rank].transfers.push_back(
                {span, {forward ? SendForward : SendBackward, from.action.stage, from.action.microbatch}});
            timeline.ranks[served[index].consumer.rank].transfers.push_back(
                {span, {forward ? ReceiveForward : ReceiveBackward, to.action.stage, to.action.microbatch}});
        }
    }
}

} // namespace

std::string buildTimeline(const StepEvents& events, const std::vector<Row>& rows, Timeline& timeline) {
    timeline = {.units = Units::Physical};
    for (std::size_t rank = 0; rank < events.size(); ++rank) {
        if (!addBlocks(timeline, events[rank], rows[rank])) {
            return fmt::format("rank {} runs one block inside another. Remove repeated events, or choose others with "
                               "measured.options.patterns",
                               rank);
        }
    }
    if (std::string problem = findShape(timeline); !problem.empty()) {
        return problem;
    }
    const auto inputs = remoteInputsOf(timeline);
    const auto shifts = reconcileClocks(timeline, inputs);
    if (!shifts) {
        return "blocks end before their inputs are ready. If several traced devices share a pipeline rank, set "
               "parallel.pp and parallel.tp; if a rank holds several chunks, set measured.options.chunks";
    }
    double origin = timeline.ranks[0].blocks[0].start;
    for (int rank = 0; rank < std::ssize(events); ++rank) {
        const auto own =
            std::ranges::equal_range(inputs, rank, {}, [](const RemoteInput& input) { return input.consumer.rank; });
        for (const bool forward : {true, false}) {
            addTransfers(timeline, events[rank], {own.begin(), own.end()}, (*shifts)[rank], forward);
        }
        origin = std::min(origin, timeline.ranks[rank].blocks[0].start);
    }
    restartClock(timeline, origin);
    return timeline.stepTime > 0 ? "" : "its blocks take no time";
}

} // namespace bubblescope
