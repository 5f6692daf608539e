#include "trace/traced_steps.h"

#include "base/text.h"
#include "trace/measured_statistics.h"
#include "trace/order_matching.h"
#include "trace/step_figures.h"
#include "trace/step_numbers.h"
#include "trace/step_runs.h"
#include "trace/step_timeline.h"

#include <algorithm>
#include <limits>
#include <set>

namespace bubblescope {
namespace {

/// Where weight gradients are timed apart, what the trace calls the backward is the rest.
void nameInputGradients(Worker& worker) {
    if (worker.has(EventKind::BackwardWeight) && !worker.has(EventKind::BackwardInput)) {
        for (TraceEvent& event : worker.events) {
            event.kind = event.kind == EventKind::Backward && event.stage < 0 ? EventKind::BackwardInput : event.kind;
        }
    }
}

/// With V placement the second chunk's first forward runs from the last rank back to the first.
PlacementKind placementShownBy(const StepEvents& events, int chunks) {
    const auto secondChunkEnd = [](std::span<const TraceEvent> row) {
        const auto found = std::ranges::find_if(
            row, [](const TraceEvent& event) { return event.kind == EventKind::Forward && event.chunk == 1; });
        return found == row.end() ? 0 : found->end;
    };
    return chunks == 2 && secondChunkEnd(events.back()) < secondChunkEnd(events.front()) ? PlacementKind::V
                                                                                         : PlacementKind::Loop;
}

struct LabelledRows {
    std::vector<Row> rows;
    int chunks = 1;
    bool hasMicrobatches = true;
    bool hasStages = true;
};

LabelledRows labelledRowsOf(const StepEvents& events) {
    LabelledRows result;
    int firstMicrobatch = std::numeric_limits<int>::max(); // Some tools count from 1.
    for (const auto& row : events) {
        for (const TraceEvent& event : row) {
            if (isCompute(event.kind)) {
                result.chunks = std::max(result.chunks, event.chunk + 1);
                result.hasStages = result.hasStages && event.stage >= 0;
                firstMicrobatch = std::min(firstMicrobatch, event.microbatch);
            }
        }
    }
    result.hasMicrobatches = firstMicrobatch >= 0;
    const Placement placement(placementShownBy(events, result.chunks), static_cast<int>(events.size()), result.chunks);
    for (int rank = 0; rank < std::ssize(events); ++rank) {
        Row& row = result.rows.emplace_back();
        for (const TraceEvent& event : events[rank]) {
            if (isCompute(event.kind)) {
                const int cell = placement.cellAt(std::max<int>(event.chunk, 0), rank);
                row.emplace_back(static_cast<ActionKind>(event.kind),
                                 result.hasStages ? event.stage : placement.stageOfCell(cell),
                                 result.hasMicrobatches ? event.microbatch - firstMicrobatch : 0);
            }
        }
    }
    return result;
}

class StepBuilder {
public:
    StepBuilder(std::optional<int> chunks, const Parallel& parallel)
        : m_chunks(chunks), m_schedule(lowerCase(parallel.schedule.value_or(""))), m_likelyChunks(*parallel.vpp) {}

    /// Trusts the events' own numbers first, then counts them against a known order.
    std::string build(const StepEvents& events, Timeline& timeline) const {
        LabelledRows labelled = labelledRowsOf(events);
        std::string problem;
        if (labelled.hasMicrobatches) {
            problem = buildTimeline(events, labelled.rows, timeline);
            if (problem.empty() || labelled.hasStages) {
                return problem;
            }
        }
        const auto order = orderToCountAgainst(labelled.rows, chunkCounts(labelled.chunks), m_schedule);
        std::string uncounted = order ? "" : "its forwards do not divide among its chunks";
        for (std::size_t rank = 0; uncounted.empty() && rank < events.size(); ++rank) {
            if (!countAgainst(order->rows[rank], labelled.rows[rank])) {
                uncounted = fmt::format("rank {} runs more blocks of a kind than rank 0 runs forwards", rank);
            }
        }
        uncounted = uncounted.empty() ? buildTimeline(events, labelled.rows, timeline) : uncounted;
        return uncounted.empty() || problem.empty() ? uncounted : problem;
    }

private:
    [[nodiscard]] std::vector<int> chunkCounts(int labelled) const {
        if (m_chunks || labelled > 1) {
            return {m_chunks.value_or(labelled)};
        }
        std::vector<int> counts{m_likelyChunks};
        for (int chunks = 1; chunks <= limits::chunks; ++chunks) {
            counts.push_back(chunks);
        }
        return counts;
    }

    std::optional<int> m_chunks;
    std::string m_schedule;
    int m_likelyChunks;
};

std::vector<double> memoryInStep(const std::vector<Worker>& pipeline, int step) {
    std::vector<double> memory;
    for (const Worker& worker : pipeline) {
        const auto found = worker.memoryByStep.find(step);
        if (found == worker.memoryByStep.end()) {
            return {};
        }
        memory.push_back(found->second);
    }
    return memory;
}

/// A batch-size ramp changes the micro-batches from step to step; such steps cannot share a median.
void keepCommonestShape(std::vector<TracedStep>& steps, std::vector<std::string>& leftOut) {
    const auto sizeOf = [](const TracedStep& step) {
        const PipelineShape& shape = step.timeline.shape;
        return std::tuple(!shape.forwardOnly, shape.microbatches, shape.placement.cells(), shape.placement.kind());
    };
    std::map<decltype(sizeOf(steps[0])), int> counts;
    for (const TracedStep& step : steps) {
        ++counts[sizeOf(step)];
    }
    const PipelineShape shape = std::ranges::max_element(steps, {}, [&](const TracedStep& step) {
                                    return std::pair(counts[sizeOf(step)], sizeOf(step));
                                })->timeline.shape;
    std::erase_if(steps, [&](const TracedStep& step) {
        if (step.timeline.shape != shape) {
            leftOut.push_back(fmt::format("step {} has another shape than the rest, with {}", step.number,
                                          counted(step.timeline.shape.microbatches, "micro-batch", "micro-batches")));
        }
        return step.timeline.shape != shape;
    });
}

} // namespace

double medianStepOf(std::span<const TracedStep> steps) {
    std::vector<double> times;
    for (const TracedStep& step : steps) {
        times.push_back(pipelineTimeOf(step.timeline));
    }
    return medianOf(std::move(times));
}

std::vector<TracedStep> stepsOf(std::vector<Worker> pipeline, std::optional<int> chunks, const Scenario& context,
                                Diagnostics& notes, const Progress& progress) {
    const TraceOptions options = context.measured ? context.measured->options : TraceOptions();
    chunks = options.chunks ? options.chunks : chunks;
    const auto forwardsOf = [&](std::optional<int> microbatches) {
        const std::int64_t each = chunks.value_or(*context.parallel.vpp);
        return microbatches ? std::optional(*microbatches * each) : std::nullopt;
    };
    std::ranges::for_each(pipeline, nameInputGradients);
    numberSteps(pipeline, {forwardsOf(options.microbatches), forwardsOf(context.parallel.microbatches)});
    if (const int runs = splitIntoRuns(pipeline); runs > 1) {
        notes.push_back(warning("measured.trace",
                                "a step of the profiler runs the pipeline {0} times, as with gradient accumulation. "
                                "Each run is read as a step, so the profiler's step n begins with step {0}n.",
                                runs));
    }
    std::set<int> numbers;
    for (const Worker& worker : pipeline) {
        for (const TraceEvent& event : worker.events) {
            if (isCompute(event.kind)) {
                numbers.insert(event.step);
            }
        }
    }

    const StepBuilder builder(chunks, context.parallel);
    std::vector<TracedStep> steps;
    std::vector<std::string> leftOut;
    for (const int number : numbers) {
        progress.throwIfCancelled();
        StepEvents events;
        for (const Worker& worker : pipeline) {
            const auto own = std::ranges::equal_range(worker.events, number, {}, &TraceEvent::step);
            events.emplace_back(own.begin(), own.end());
        }
        TracedStep step{.number = number, .memory = memoryInStep(pipeline, number)};
        if (const std::string problem = builder.build(events, step.timeline); problem.empty()) {
            step.sums = stepSumsOf(pipeline, events, step.timeline);
            steps.push_back(std::move(step));
        } else {
            leftOut.push_back(fmt::format("in step {}, {}", number, problem));
        }
    }
    if (steps.empty()) {
        refuse("", "found {} on {}, but no whole one; expected every micro-batch to pass every stage. {}.",
               counted(std::ssize(numbers), "step"), counted(std::ssize(pipeline), "pipeline rank"),
               leftOut.empty() ? "No block lies inside a step's marker" : "For one, " + leftOut[leftOut.size() / 2]);
    }
    keepCommonestShape(steps, leftOut);
    const auto namesItsChunk = [](const TraceEvent& event) { return event.stage >= 0 || event.chunk >= 0; };
    if (const int found = steps[0].timeline.shape.placement.chunks();
        !chunks && found != *context.parallel.vpp && std::ranges::none_of(pipeline[0].events, namesItsChunk)) {
        notes.push_back(warning("measured.trace",
                                "the events name no chunk; their order fits {} a rank. If the run had "
                                "another number, set measured.options.chunks.",
                                counted(found, "chunk")));
    }
    if (!leftOut.empty()) {
        notes.push_back(
            warning("measured.trace", "{} of {} steps left out: {}.", leftOut.size(), numbers.size(), leftOut[0]));
    }
    return steps;
}

} // namespace bubblescope
