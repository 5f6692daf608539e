#include "replay/measured_findings.h"

#include "base/text.h"
#include "evaluate/measured_step.h"
#include "simulate/waits.h"
#include "trace/measured_rows.h"
#include "trace/measured_statistics.h"
#include "trace/step_figures.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace bubblescope {
namespace {

/// How much slower than its peers a stage or a device must be to be named.
constexpr double noticeablySlow = 1.05;
/// The share of the step from which a single delay is named.
constexpr double noticeableDelay = 0.005;
constexpr std::size_t mostOfAKind = 3;

std::string relativeTo(double value, double reference) {
    const double share = reference > 0 ? value / reference - 1 : 0;
    return std::abs(share) < 0.0005
               ? "within 0.05% of"
               : fmt::format("{} {} than", formatPercent(std::abs(share)), share < 0 ? "shorter" : "longer");
}

/// The measured step's idle time by its causes in the replay, and what would shrink the largest.
std::string idleInWords(const Analysis& measured) {
    const auto share = [&](double bubble) { return bubble / (1 + measured.bubble.total()); };
    struct Cause {
        double share;
        std::string_view name;
        std::string_view remedy;
    };
    std::array causes{
        Cause{share(measured.bubble.ideal), "the schedule filling and draining",
              " More micro-batches or another schedule would shrink the first."},
        Cause{share(measured.bubble.imbalance), "uneven stages", " Balancing the layers would shrink the first."},
        Cause{share(measured.bubble.communication), "communication", ""},
        Cause{share(measured.bubble.recompute), "recompute", ""},
        Cause{share(measured.bubble.unexplained), "what the replay does not explain", ""}};
    std::ranges::stable_sort(causes, std::greater(), &Cause::share);
    std::vector<std::string> parts;
    for (const Cause& cause : causes) {
        if (std::abs(cause.share) >= noticeableDelay) {
            parts.push_back(fmt::format("{} to {}", formatPercent(cause.share), cause.name));
        }
    }
    return parts.empty()
               ? ""
               : fmt::format(" The ranks lose {} of the step: {}.{}", formatPercent(share(measured.bubble.total())),
                             fmt::join(parts, ", "), causes[0].remedy);
}

Finding replayFinding(const Evaluation& evaluation, const KeptTrace& trace, const Timeline& measured) {
    const auto time = [&](double value) { return formatTime(value, measured.units); };
    const double simulated = evaluation.analysis.stepTime;
    if (evaluation.deadlock) {
        return {FindingKind::Replay, "This scenario deadlocks, so it is no replay of the traced run."};
    }
    if (!evaluation.measured) {
        const double median = stepSpreadOf(trace).median;
        const int microbatches = evaluation.layout.shape.microbatches;
        const std::string perMicrobatch =
            microbatches == measured.shape.microbatches
                ? ""
                : fmt::format(" For each micro-batch, that is {} measured.",
                              relativeTo(simulated / microbatches, median / measured.shape.microbatches));
        return {
            FindingKind::Replay,
            fmt::format("The schedule, sizes or costs differ from the traced run's, so this is a prediction: {}, {} "
                        "the measured {}.{}",
                        time(simulated), relativeTo(simulated, median), time(median), perMicrobatch)};
    }
    return {FindingKind::Replay,
            fmt::format("Step {} took {}. Its replay takes {}, {} that.{}", trace.step, time(measured.stepTime),
                        time(simulated), relativeTo(simulated, measured.stepTime),
                        idleInWords(evaluation.measured->analysis))};
}

Finding spreadFinding(const KeptTrace& trace, Units units) {
    const StepSpread spread = stepSpreadOf(trace);
    std::string text = spread.steps < 2
                           ? "Only one step counts, so the spread is unknown."
                           : fmt::format("{} steps took from {} to {}, with a median of {}. The slowest, "
                                         "step {}, is {} the median.",
                                         spread.steps, formatTime(spread.fastest, units),
                                         formatTime(spread.slowest, units), formatTime(spread.median, units),
                                         spread.slowestStep, relativeTo(spread.slowest, spread.median));
    if (trace.warmupSteps > 0) {
        text += fmt::format(" Left out as warm-up: {}.", counted(trace.warmupSteps, "step"));
    }
    return {FindingKind::Spread, text};
}

/// Appends the few that stand out most.
void addWorst(std::vector<std::pair<double, Finding>> candidates, std::vector<Finding>& findings) {
    std::ranges::stable_sort(candidates, std::greater(), &std::pair<double, Finding>::first);
    candidates.resize(std::min(candidates.size(), mostOfAKind));
    for (auto& [weight, finding] : candidates) {
        findings.push_back(std::move(finding));
    }
}

void addSlowStages(const KeptTrace& trace, const Timeline& measured, std::vector<Finding>& findings) {
    const Placement& placement = measured.shape.placement;
    std::vector<double> times;
    for (const CellMeans& means : meansByCell(measured)) {
        times.push_back(means.total());
    }
    const double usual = usualOf(times);
    const std::vector<double> slowness =
        trace.stageSlowness.size() == times.size() ? trace.stageSlowness : slownessByCell(measured);
    std::vector<std::pair<double, Finding>> slow;
    for (int cell = 0; cell < placement.cells(); ++cell) {
        if (usual <= 0 || slowness[cell] <= noticeablySlow) {
            continue;
        }
        const int rank = placement.rankOfCell(cell);
        const int stage = placement.stageOfCell(cell);
        const auto& blocks = measured.ranks[rank].blocks;
        const auto first =
            std::ranges::find_if(blocks, [&](const Block& block) { return block.action.stage == stage; });
        slow.push_back(
            {slowness[cell],
             {FindingKind::SlowStage,
              fmt::format("Stage {} on rank {} is slow: {} for a micro-batch, {:.2f} times the usual stage's {}.{}",
                          stage, rank, formatTime(slowness[cell] * usual, measured.units), slowness[cell],
                          formatTime(usual, measured.units),
                          stage + 1 == placement.stages() ? " It also runs the output layer and the loss." : ""),
              BlockRef{rank, static_cast<int>(first - blocks.begin())}}});
    }
    addWorst(std::move(slow), findings);
}

/// Replicas run the same layers, so a difference between them lies with the device or its data.
void addSlowRanks(const KeptTrace& trace, const Timeline& measured, std::vector<Finding>& findings) {
    std::vector<std::pair<double, Finding>> slow;
    for (std::size_t rank = 0; rank < measured.ranks.size() && trace.replicas.size() > 1; ++rank) {
        std::vector<double> busy;
        busy.reserve(trace.replicas.size());
        for (const TracedReplica& replica : trace.replicas) {
            busy.push_back(rank < replica.busy.size() ? replica.busy[rank] : 0);
        }
        const double usual = usualOf(busy);
        const auto slowest = std::ranges::max_element(busy);
        if (usual > 0 && *slowest > usual * noticeablySlow) {
            const TracedReplica& replica = trace.replicas[slowest - busy.begin()];
            slow.push_back({*slowest / usual,
                            {FindingKind::SlowRank,
                             fmt::format("Rank {} of replica {} is slow: it computes {} the same rank of the other "
                                         "replicas, which wait for it. That replica's step takes {}.",
                                         rank, replica.number, relativeTo(*slowest, usual),
                                         formatTime(replica.stepTime, measured.units))}});
        }
    }
    addWorst(std::move(slow), findings);
}

void addUnevenMicrobatches(const Scenario& scenario, std::vector<Finding>& findings) {
    if (!scenario.stages || !scenario.stages->microbatchScale) {
        return;
    }
    std::vector<double> factors;
    for (const auto& row : scenario.stages->microbatchScale->rows) {
        factors.insert(factors.end(), row.begin(), row.end());
    }
    if (!factors.empty()) {
        const auto [least, most] = std::ranges::minmax(factors);
        findings.push_back(
            {FindingKind::UnevenMicrobatches,
             fmt::format("Micro-batches are uneven: they take {:.2f} to {:.2f} times their stage's mean, "
                         "as with varying sequence lengths or a disturbed device. The replay follows "
                         "them through stages.microbatch_scale.",
                         least, most)});
    }
}

/// From when a block's rank is free and its inputs are done to its start.
double delayOf(const Timeline& timeline, BlockRef block, const std::vector<BlockRef>& inputs) {
    double ready = block.index > 0 ? timeline.at({block.rank, block.index - 1}).end : 0;
    for (const BlockRef input : inputs) {
        ready = std::max(ready, timeline.at(input).end);
    }
    return timeline.at(block).start - ready;
}

void addGaps(const Timeline& measured, const Timeline& replay, std::vector<Finding>& findings) {
    const Waits waits(replay); // Both ran one order, so a reference names the same block in each.
    std::vector<std::pair<double, Finding>> gaps;
    for (int rank = 0; rank < std::ssize(measured.ranks); ++rank) {
        for (BlockRef block{rank, 0}; block.index < std::ssize(measured.ranks[rank].blocks); ++block.index) {
            const auto inputs = waits.inputsOf(block);
            const double late = delayOf(measured, block, inputs) - delayOf(replay, block, inputs);
            const double longer = measured.at(block).length() - replay.at(block).length();
            if (late + longer > noticeableDelay * measured.stepTime) {
                const std::string name = blockName(measured, block);
                const std::string time = formatTime(std::max(late, longer), measured.units);
                gaps.push_back(
                    {late + longer,
                     {FindingKind::Gap,
                      late > longer
                          ? fmt::format("Rank {} idles {} longer before {} than the replay explains.", rank, time, name)
                          : fmt::format("{} on rank {} runs {} longer than in the replay.", name, rank, time),
                      block}});
            }
        }
    }
    addWorst(std::move(gaps), findings);
}

} // namespace

StepSpread stepSpreadOf(const KeptTrace& trace) {
    const std::size_t count = std::min(trace.steps.size(), trace.stepTimes.size());
    if (static_cast<std::size_t>(trace.warmupSteps) >= count) {
        return {};
    }
    const auto first = trace.stepTimes.begin() + trace.warmupSteps;
    const auto last = trace.stepTimes.begin() + static_cast<std::ptrdiff_t>(count);
    const auto [fastest, slowest] = std::minmax_element(first, last);
    return {static_cast<int>(last - first), *fastest, medianOf({first, last}), *slowest,
            trace.steps[slowest - trace.stepTimes.begin()]};
}

std::vector<Finding> measuredFindings(const Evaluation& evaluation) {
    const KeptTrace* trace = keptTraceOf(evaluation.scenario);
    if (trace == nullptr) {
        return {};
    }
    const Timeline measured = timelineOf(trace->timeline);
    std::vector findings{replayFinding(evaluation, *trace, measured), spreadFinding(*trace, measured.units)};
    addSlowStages(*trace, measured, findings);
    addSlowRanks(*trace, measured, findings);
    addUnevenMicrobatches(evaluation.scenario, findings);
    if (evaluation.measured) {
        addGaps(measured, evaluation.timeline, findings);
    } else {
        for (Finding& finding : findings) {
            finding.block.reset();
        }
    }
    return findings;
}

} // namespace bubblescope
