#include "trace/traced_run.h"

#include "base/text.h"
#include "trace/dialects/chrome_trace.h"
#include "trace/dialects/primus_dump.h"
#include "trace/measured_statistics.h"
#include "trace/step_figures.h"
#include "trace/trace_archives.h"
#include "trace/trace_paths.h"
#include "trace/traced_pipelines.h"

#include <algorithm>

namespace bubblescope {
namespace {

/// A run's first step compiles and allocates. A trace that begins later has no warm-up, unless it starts slowly.
int warmupStepsOf(std::span<const TracedStep> steps, std::optional<int> stated) {
    constexpr double slowStart = 1.5;
    if (stated && *stated >= std::ssize(steps)) {
        refuse("measured.options.warmup_steps", "leaves none of the trace's {}. Set fewer.",
               counted(std::ssize(steps), "whole step"));
    }
    if (stated) {
        return *stated;
    }
    const double usual = medianStepOf(steps.subspan(steps.size() / 2));
    int warmup = steps.size() > 1 && steps[0].number <= 1 ? 1 : 0;
    while (warmup < std::ssize(steps) / 2 && pipelineTimeOf(steps[warmup].timeline) > slowStart * usual) {
        ++warmup;
    }
    return warmup;
}

TracedReplica summaryOf(int number, std::span<const TracedStep> steps) {
    TracedReplica replica{number, medianStepOf(steps)};
    std::vector<std::vector<double>> byRank(steps[0].timeline.ranks.size());
    for (const TracedStep& step : steps) {
        for (std::size_t rank = 0; const double busy : busyByRank(step.timeline)) {
            byRank[rank++].push_back(busy);
        }
    }
    std::ranges::transform(byRank, std::back_inserter(replica.busy), medianOf);
    return replica;
}

/// The last stage computes the loss between a forward and the next block, outside both labels.
void addLoss(Worker& last, bool forwardsHoldWaits) {
    const bool trains = last.has(EventKind::Backward);
    TraceEvent* forward = nullptr;
    for (TraceEvent& event : last.events) {
        if (!isCompute(event.kind)) {
            continue;
        }
        if (forward != nullptr && (event.kind != EventKind::Forward || (forwardsHoldWaits && last.kernels.empty())) &&
            event.start > forward->end) {
            if (forward->kernels >= 0) {
                last.kernels[forward->kernels].times[static_cast<std::size_t>(KernelKind::Other)] +=
                    event.start - forward->end;
            }
            forward->end = event.start;
        }
        forward = event.kind == EventKind::Forward && trains ? &event : nullptr;
    }
}

TracedRun runOf(Recording recording, const Scenario& context, const Progress& progress) {
    const TraceOptions& options = context.measured->options;
    const bool hasLastRank = std::ranges::any_of(
        recording.workers, [&](const Worker& worker) { return worker.number + 1 == recording.worldSize; });
    auto pipelines = pipelinesOf(recording, context);
    // With a layer profile, another pp is a what-if rather than a statement about the trace.
    if (context.parallel.pp.isGiven() && !options.layersPerStage) {
        recording.pipelineRanks = std::max(*recording.pipelineRanks, *context.parallel.pp);
    }
    TracedRun run{recording.dialect, options.replica.value_or(pipelines.begin()->first)};
    if (!pipelines.contains(run.replica)) {
        refuse("measured.options.replica", "the trace has no replica {}. It has {}, numbered {} to {}.", run.replica,
               pipelines.size(), pipelines.begin()->first, pipelines.rbegin()->first);
    }
    run.notes = recording.notes;
    run.hasLastRank = hasLastRank;
    run.mayLackRanks = recording.worldSize && !hasLastRank;
    const auto stepsOfReplica = [&](int number, Diagnostics& notes) {
        std::vector<Worker> pipeline = wholePipeline(std::move(pipelines[number]), recording.pipelineRanks);
        if (recording.omitsLoss && run.hasLastRank) {
            addLoss(pipeline.back(), recording.forwardsHoldWaits);
        }
        return stepsOf(std::move(pipeline), recording.chunks, context, notes, progress);
    };
    run.steps = stepsOfReplica(run.replica, run.notes);
    run.warmupSteps = warmupStepsOf(run.steps, options.warmupSteps);
    Diagnostics unread;
    for (const auto& [number, pipeline] : pipelines) {
        if (number == run.replica) {
            run.replicas.push_back(summaryOf(number, run.countedSteps()));
            continue;
        }
        try {
            Diagnostics ignored;
            const auto steps = stepsOfReplica(number, ignored);
            run.replicas.push_back(
                summaryOf(number, std::span(steps).subspan(std::min<std::size_t>(run.warmupSteps, steps.size() - 1))));
        } catch (const Refusal& refusal) {
            unread.push_back(warning("measured.trace", "replica {} is left out: {}", number, refusal.what()));
        }
    }
    if (!unread.empty()) {
        run.notes.push_back(unread[0]);
    }
    return run;
}

/// Tries each family of names that the trace holds; when none serves, the most telling one's refusal stands.
TracedRun runOf(ChromeTrace& trace, const Scenario& context, const Progress& progress) {
    if (auto& exported = trace.exported()) {
        TracedRun run{.dialect = "Bubblescope export"};
        run.steps.push_back({0, std::move(*exported)});
        run.replicas = {summaryOf(0, run.steps)};
        return run;
    }
    std::optional<Diagnostic> failure;
    for (const EventSource source : trace.sources()) {
        try {
            return runOf(trace.take(source), context, progress);
        } catch (const Refusal& refusal) {
            if (refusal.diagnostic().key == "measured.options.replica" ||
                refusal.diagnostic().key == "measured.options.warmup_steps") {
                throw;
            }
            failure = failure.value_or(refusal.diagnostic());
        }
    }
    if (const std::string untimed = trace.untimedEvents(); !untimed.empty()) {
        failure->message += " " + untimed;
    }
    throw Refusal(*failure);
}

TracedRun runOf(const TracePaths& found, const Scenario& context, const Progress& progress) {
    TraceReading reading{progress};
    for (const auto& file : found.files) {
        std::error_code unreadable;
        const std::uintmax_t size = std::filesystem::file_size(file, unreadable);
        reading.bytesOnDisk += unreadable ? 0 : size;
    }
    if (reading.bytesOnDisk > limits::traceBytes) {
        refuse("", "the trace is past the limit of 4 GiB. Trace fewer steps or ranks.");
    }
    if (found.isPrimusDump) {
        return runOf(readPrimusDump(found.files, reading), context, progress);
    }
    ChromeTrace trace(context.measured->options.patterns);
    // More at once would take that many times the memory before a limit is noticed.
    constexpr std::size_t filesAtOnce = 4;
    for (std::size_t first = 0; first < found.files.size(); first += filesAtOnce) {
        std::vector parts(std::min(filesAtOnce, found.files.size() - first),
                          ChromeTrace(context.measured->options.patterns));
        readTogether(parts.size(), reading,
                     [&](std::size_t index, TraceReading& own) { parts[index].read(found.files[first + index], own); });
        for (ChromeTrace& part : parts) {
            trace.absorb(std::move(part));
        }
    }
    return runOf(trace, context, progress);
}

} // namespace

TracedRun readTracedRun(std::span<const std::filesystem::path> paths, const Scenario& context,
                        const Progress& progress) {
    const UnpackedArchives archives(paths, progress);
    try {
        return runOf(tracePathsOf(archives.paths()), context, progress);
    } catch (const Refusal& refusal) {
        throw Refusal(archives.withOwnNames(refusal.diagnostic()));
    }
}

} // namespace bubblescope
