#include "trace/traced_pipelines.h"

#include "base/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace bubblescope {
namespace {

std::string rankList(const std::vector<int>& ranks) {
    return fmt::format("{} {}", ranks.size() == 1 ? "rank" : "ranks",
                       excerpt(fmt::format("{}", fmt::join(ranks, ", "))));
}

std::optional<int> firstStageOf(const Worker& worker) {
    std::optional<int> first;
    for (const TraceEvent& event : worker.events) {
        if (isCompute(event.kind) && event.stage >= 0) {
            first = std::min(first.value_or(event.stage), event.stage);
        }
    }
    return first;
}

/// A rank's lowest stage is its own number, with looped and with V placement.
void placeByStages(std::vector<Worker>& workers, const Parallel& parallel) {
    std::map<int, int> seen;
    const std::int64_t group = std::int64_t{*parallel.tp} * *parallel.cp;
    for (Worker& worker : workers) {
        worker.pipelineRank = firstStageOf(worker);
        const int position = seen[*worker.pipelineRank]++;
        worker.replica = static_cast<int>(position / group);
        worker.tensorRank = static_cast<int>(position % group);
    }
}

void placeByLayout(std::vector<Worker>& workers, int worldSize, const Parallel& parallel) {
    const std::int64_t perReplica = std::int64_t{*parallel.tp} * *parallel.cp * *parallel.pp;
    const std::map<std::string_view, std::int64_t> sizes{{"tp", *parallel.tp},
                                                         {"cp", *parallel.cp},
                                                         {"pp", *parallel.pp},
                                                         {"dp", (worldSize + perReplica - 1) / perReplica}};
    const std::string order = lowerCase(*parallel.rankOrder);
    for (Worker& worker : workers) {
        std::map<std::string_view, int> at;
        std::int64_t rest = worker.number;
        for (const std::string_view axis : splitAt(order, "-")) {
            if (const auto size = sizes.find(axis); size != sizes.end()) {
                at[size->first] = static_cast<int>(rest % size->second);
                rest /= size->second;
            }
        }
        worker.pipelineRank = at["pp"];
        worker.replica = at["dp"];
        worker.tensorRank = at["tp"] + at["cp"];
    }
}

/// One device of each pipeline rank was traced, so their numbers are evenly spaced.
void placeInOrder(std::vector<Worker>& workers, std::optional<int> worldSize, const Parallel& parallel) {
    std::vector<int> numbers;
    int spacing = 0;
    for (Worker& worker : workers) {
        worker.pipelineRank = static_cast<int>(numbers.size());
        numbers.push_back(worker.number);
        spacing = std::gcd(spacing, worker.number - numbers[0]);
    }
    if (parallel.pp.isGiven() && *parallel.pp == std::ssize(workers)) {
        return;
    }
    spacing = std::max(spacing, 1);
    // Numbers that start far from 0 are process ids or the like, and say nothing of gaps.
    const bool areRanks = worldSize || numbers[0] <= spacing;
    const int expected = worldSize ? *worldSize / spacing : (numbers.back() - numbers[0]) / spacing + 1;
    if (areRanks && expected > std::ssize(workers)) {
        refuse("",
               "the trace lacks a rank. Found {}; expected {} evenly spaced ones, one for each pipeline rank. Add the "
               "missing files, or set parallel.pp to {} if these are the whole pipeline.",
               rankList(numbers), expected, workers.size());
    }
}

std::int64_t eventCount(const Worker& worker, EventKind kind) {
    return std::ranges::count(worker.events, kind, &TraceEvent::kind);
}

} // namespace

std::map<int, std::map<int, Worker>> pipelinesOf(Recording& recording, const Scenario& context) {
    std::vector<Worker> workers = std::move(recording.workers);
    std::erase_if(workers, [](const Worker& worker) { return eventCount(worker, EventKind::Forward) == 0; });
    if (workers.empty()) {
        refuse("",
               "the trace has no pipeline events. Found no forward on any rank; expected one for each micro-batch.");
    }
    std::ranges::stable_sort(workers, {}, &Worker::number);
    const Parallel& parallel = context.parallel;
    if (!std::ranges::all_of(workers, [](const Worker& worker) { return worker.pipelineRank.has_value(); })) {
        if (std::ranges::all_of(workers, [](const Worker& worker) { return firstStageOf(worker).has_value(); })) {
            placeByStages(workers, parallel);
        } else if (parallel.pp.isGiven() && std::ssize(workers) > *parallel.pp) {
            placeByLayout(workers, std::max(recording.worldSize.value_or(0), workers.back().number + 1), parallel);
        } else {
            placeInOrder(workers, recording.worldSize, parallel);
        }
    }
    std::ranges::stable_sort(workers, {}, &Worker::tensorRank);
    std::map<int, std::map<int, Worker>> pipelines;
    for (Worker& worker : workers) {
        const int rank = *worker.pipelineRank;
        recording.pipelineRanks = std::max(recording.pipelineRanks.value_or(0), rank + 1);
        pipelines[worker.replica].try_emplace(rank, std::move(worker));
    }
    return pipelines;
}

std::vector<Worker> wholePipeline(std::map<int, Worker>&& byRank, std::optional<int> expectedRanks) {
    std::vector<int> found;
    std::vector<Worker> workers;
    for (auto& [rank, worker] : byRank) {
        found.push_back(rank);
        workers.push_back(std::move(worker));
    }
    if (std::ssize(found) > limits::pipelineRanks) {
        refuse("",
               "the trace has {} pipeline ranks, past the limit of {}. If several devices share one, set parallel.pp "
               "and parallel.tp.",
               found.size(), limits::pipelineRanks);
    }
    const auto refuseMissing = [&](const std::string& expected) {
        refuse("", "the trace lacks a rank. Found pipeline {}; expected {}. Add the missing rank's file or events.",
               rankList(found), expected);
    };
    if (const int expected = std::max(expectedRanks.value_or(0), found.back() + 1); expected > std::ssize(found)) {
        int missing = 0;
        while (byRank.contains(missing)) {
            ++missing;
        }
        refuseMissing(fmt::format("ranks 0 to {}, and rank {} is missing", expected - 1, missing));
    }
    // The first stage receives no activations and the last receives no gradients, nor sends activations.
    const auto forEveryForward = [](const Worker& worker, EventKind kind) {
        return eventCount(worker, kind) >= eventCount(worker, EventKind::Forward);
    };
    if (forEveryForward(workers.back(), EventKind::SendForward) ||
        forEveryForward(workers.back(), EventKind::ReceiveBackward)) {
        refuseMissing("a later one, to which the last of these sends its activations");
    }
    if (forEveryForward(workers.front(), EventKind::ReceiveForward)) {
        refuseMissing("an earlier one, from which the first of these receives its activations");
    }
    return workers;
}

} // namespace bubblescope
