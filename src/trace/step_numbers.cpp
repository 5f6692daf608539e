#include "trace/step_numbers.h"

#include <algorithm>
#include <array>

namespace bubblescope {
namespace {

bool everyBlockHas(const std::vector<Worker>& pipeline, std::int32_t TraceEvent::*number) {
    return std::ranges::all_of(pipeline, [&](const Worker& worker) {
        return std::ranges::all_of(
            worker.events, [&](const TraceEvent& event) { return !isCompute(event.kind) || event.*number >= 0; });
    });
}

bool everyRankHas(const std::vector<Worker>& pipeline, EventKind kind) {
    return std::ranges::all_of(pipeline, [&](const Worker& worker) { return worker.has(kind); });
}

bool endsActivation(EventKind kind) {
    return kind == EventKind::Backward || kind == EventKind::BackwardInput;
}

void stepsFromMarkers(Worker& worker) {
    std::vector<TraceEvent> markers;
    for (const TraceEvent& event : worker.events) {
        if (event.kind == EventKind::Step && (markers.empty() || event.end > markers.back().end)) {
            markers.push_back(event);
            markers.back().step = event.step >= 0 ? event.step : static_cast<int>(markers.size()) - 1;
        }
    }
    for (TraceEvent& event : worker.events) {
        const auto after = std::ranges::upper_bound(markers, event.start, {}, &TraceEvent::start);
        event.step = after != markers.begin() && event.start <= std::prev(after)->end ? std::prev(after)->step : -1;
    }
}

void stepsFromOptimizer(Worker& worker) {
    int step = 0;
    bool hasRun = false;
    for (TraceEvent& event : worker.events) {
        step += event.kind == EventKind::Optimizer && hasRun ? 1 : 0;
        hasRun = event.kind != EventKind::Optimizer && (hasRun || isCompute(event.kind));
        event.step = step;
    }
}

/// Receives belong to the step of the block that follows them.
void stepsOfTransfers(Worker& worker) {
    int step = -1;
    std::for_each(worker.events.rbegin(), worker.events.rend(), [&](TraceEvent& event) {
        step = isCompute(event.kind) ? event.step : step;
        event.step = step;
    });
}

/// A step begins where nothing is in flight and the micro-batch numbers start over.
void stepsFromLabels(Worker& worker) {
    const bool trains = std::ranges::any_of(worker.events, endsActivation, &TraceEvent::kind);
    const TraceEvent first = *std::ranges::find(worker.events, EventKind::Forward, &TraceEvent::kind);
    int step = 0;
    int inflight = 0;
    int finished = -1;
    for (TraceEvent& event : worker.events) {
        if (event.kind == EventKind::Forward) {
            const bool isLikeFirst =
                event.microbatch == first.microbatch && event.stage == first.stage && event.chunk == first.chunk;
            if ((trains ? inflight == 0 : isLikeFirst) && event.microbatch <= finished) {
                ++step;
                finished = -1;
            }
            ++inflight;
        }
        if (endsActivation(event.kind) || (!trains && event.kind == EventKind::Forward)) {
            inflight = std::max(0, inflight - 1);
            finished = std::max(finished, event.microbatch);
        }
        event.step = step;
    }
    stepsOfTransfers(worker);
}

void stepsFromCount(Worker& worker, std::int64_t forwards) {
    std::array<std::int64_t, 3> seen{};
    for (TraceEvent& event : worker.events) {
        if (isCompute(event.kind)) {
            const std::size_t notBackward = event.kind == EventKind::Forward ? 0 : 2;
            event.step = static_cast<int>(seen[endsActivation(event.kind) ? 1 : notBackward]++ / forwards);
        }
    }
    stepsOfTransfers(worker);
}

/// The first rank of a pipeline holds activations from a step's first forward to its last backward.
std::int64_t forwardsInStep(const std::vector<Worker>& pipeline, std::optional<std::int64_t> fallback) {
    std::int64_t forwards = 0;
    std::int64_t backwards = 0;
    for (const TraceEvent& event : pipeline[0].events) {
        forwards += event.kind == EventKind::Forward ? 1 : 0;
        backwards += endsActivation(event.kind) ? 1 : 0;
        if (forwards > 0 && forwards == backwards) {
            break;
        }
    }
    if (backwards > 0 && (pipeline.size() > 1 || forwards > 1)) {
        return forwards;
    }
    if (!fallback) {
        refuse("measured.options.microbatches",
               "the trace marks neither steps nor micro-batches. Set the micro-batches in one step.");
    }
    return *fallback;
}

/// Ranks that began recording at different points count their steps differently; then the clock decides.
void matchStepsByTime(std::vector<Worker>& pipeline) {
    const auto lastStep = [](const Worker& worker) {
        return std::ranges::max(worker.events, {}, &TraceEvent::step).step;
    };
    const int last = lastStep(pipeline[0]);
    std::vector<TraceEvent> firsts;
    for (const TraceEvent& event : pipeline[0].events) {
        if (isCompute(event.kind) && (firsts.empty() || event.step > firsts.back().step)) {
            firsts.push_back(event);
        }
    }
    for (Worker& worker : pipeline) {
        if (lastStep(worker) == last) {
            continue;
        }
        for (TraceEvent& event : worker.events) {
            const auto after = std::ranges::upper_bound(firsts, event.end, {}, &TraceEvent::start);
            event.step = after == firsts.begin() ? -1 : std::prev(after)->step;
        }
    }
}

} // namespace

void numberSteps(std::vector<Worker>& pipeline, StepLength length) {
    for (Worker& worker : pipeline) {
        std::ranges::stable_sort(worker.events, {}, &TraceEvent::start);
    }
    if (!everyBlockHas(pipeline, &TraceEvent::step)) {
        if (everyRankHas(pipeline, EventKind::Step)) {
            std::ranges::for_each(pipeline, stepsFromMarkers);
        } else if (everyBlockHas(pipeline, &TraceEvent::microbatch)) {
            std::ranges::for_each(pipeline, stepsFromLabels);
            matchStepsByTime(pipeline);
        } else if (!length.stated && everyRankHas(pipeline, EventKind::Optimizer)) {
            std::ranges::for_each(pipeline, stepsFromOptimizer);
            matchStepsByTime(pipeline);
        } else {
            const std::int64_t forwards = length.stated ? *length.stated : forwardsInStep(pipeline, length.fallback);
            std::ranges::for_each(pipeline, [&](Worker& worker) { stepsFromCount(worker, forwards); });
        }
    }
    for (Worker& worker : pipeline) {
        std::erase_if(worker.events, [](const TraceEvent& event) { return event.step < 0; });
        std::ranges::stable_sort(worker.events, {}, &TraceEvent::step);
    }
}

} // namespace bubblescope
