#include "trace/step_runs.h"

#include <limits>
#include <set>
#include <span>
#include <tuple>

namespace bubblescope {
namespace {

bool isBackward(const TraceEvent& event) {
    return event.kind == EventKind::Backward || event.kind == EventKind::BackwardInput;
}

/// The forwards of the first run: a pipeline's first rank holds activations from a run's start to its end.
std::int64_t forwardsOfRun(std::span<const TraceEvent> events) {
    std::int64_t forwards = 0;
    std::int64_t backwards = 0;
    for (const TraceEvent& event : events) {
        forwards += event.kind == EventKind::Forward ? 1 : 0;
        backwards += isBackward(event) ? 1 : 0;
        if (forwards > 1 && forwards == backwards) {
            return forwards;
        }
    }
    return 0;
}

/// Where each run of one step begins: at a forward whose label comes again or, without labels, by their count.
std::vector<std::size_t> startsOfRuns(std::span<const TraceEvent> step, std::int64_t runLength) {
    std::vector<std::size_t> starts{0};
    std::set<std::tuple<int, int, int>> seen;
    std::int64_t forwards = 0;
    std::int64_t backwards = 0;
    for (std::size_t index = 0; index < step.size(); ++index) {
        const TraceEvent& event = step[index];
        backwards += isBackward(event) ? 1 : 0;
        if (event.kind != EventKind::Forward) {
            continue;
        }
        const std::tuple label(event.stage, event.chunk, event.microbatch);
        const bool isWhole = backwards == forwards || (backwards == 0 && forwards > 1);
        if (isWhole && (event.microbatch >= 0 ? seen.contains(label) : runLength > 0 && forwards == runLength)) {
            starts.push_back(index);
            seen.clear();
            forwards = backwards = 0;
        }
        seen.insert(label);
        ++forwards;
    }
    return starts;
}

/// Each event's training run within its step; -1 in a run of forwards only.
std::vector<int> runsOfEvents(std::span<const TraceEvent> events, std::int64_t runLength) {
    std::vector<int> runs;
    while (!events.empty()) {
        const auto step =
            events.first(std::ranges::upper_bound(events, events[0].step, {}, &TraceEvent::step) - events.begin());
        std::vector<std::size_t> starts = startsOfRuns(step, runLength);
        starts.push_back(step.size());
        const bool trains = std::ranges::any_of(step, isBackward);
        int number = 0;
        for (std::size_t index = 0; index + 1 < starts.size(); ++index) {
            const auto run = step.subspan(starts[index], starts[index + 1] - starts[index]);
            runs.insert(runs.end(), run.size(), !trains ? 0 : std::ranges::any_of(run, isBackward) ? number++ : -1);
        }
        events = events.subspan(step.size());
    }
    return runs;
}

} // namespace

int splitIntoRuns(std::vector<Worker>& pipeline) {
    const std::int64_t runLength = pipeline.size() > 1 ? forwardsOfRun(pipeline[0].events) : 0;
    std::vector<std::vector<int>> runs;
    int most = 1;
    int lastStep = 0;
    for (const Worker& worker : pipeline) {
        for (const int run : runs.emplace_back(runsOfEvents(worker.events, runLength))) {
            most = std::max(most, run + 1);
        }
        lastStep = std::max(lastStep, worker.events.empty() ? 0 : worker.events.back().step);
    }
    if ((lastStep + 1LL) * most > std::numeric_limits<std::int32_t>::max()) {
        return 1;
    }
    for (std::size_t rank = 0; rank < pipeline.size(); ++rank) {
        std::vector<TraceEvent>& events = pipeline[rank].events;
        for (std::size_t index = 0; index < events.size(); ++index) {
            events[index].step = runs[rank][index] < 0 ? -1 : events[index].step * most + runs[rank][index];
        }
        std::erase_if(events, [](const TraceEvent& event) { return event.step < 0; });
    }
    return most;
}

} // namespace bubblescope
