#include "report/verdict.h"

#include "base/text.h"
#include "evaluate/explanation.h"
#include "setup/pricing_gaps.h"

#include <fmt/format.h>

#include <algorithm>

namespace bubblescope {
namespace {

int rankWithMost(const Analysis& analysis, double (*figure)(const RankAnalysis&)) {
    return static_cast<int>(std::ranges::max_element(analysis.ranks, {}, figure) - analysis.ranks.begin());
}

std::string blameImbalance(const Analysis& analysis, Units units) {
    const auto load = [](const RankAnalysis& rank) { return rank.compute + rank.recompute; };
    const int rank = rankWithMost(analysis, load);
    double mean = 0;
    for (const RankAnalysis& each : analysis.ranks) {
        mean += load(each) / static_cast<double>(analysis.ranks.size());
    }
    const double extra = load(analysis.ranks[rank]) - mean;
    if (extra < 1e-3 * mean) {
        return "the ranks carry equal loads, but their blocks differ in length and wait for each other";
    }
    return fmt::format("rank {} works {} longer than the average rank, and the others wait for it", rank,
                       formatTime(extra, units));
}

/// Nothing where the costs are not estimated, since only the estimator tells kinds of traffic apart.
std::string chiefTrafficRemark(const Evaluation& evaluation, int rank) {
    constexpr std::array<std::string_view, trafficKinds.size()> names{"data-parallel",    "tensor-parallel", "expert",
                                                                      "context-parallel", "pipeline",        "offload"};
    const std::optional<Explanation> explanation = explain(evaluation);
    if (!explanation) {
        return "";
    }
    const auto& times = explanation->ranks[rank].traffic.values;
    return fmt::format(", chiefly with {} traffic", names[std::ranges::max_element(times) - times.begin()]);
}

std::string blameCommunication(const Evaluation& evaluation) {
    const Analysis& analysis = evaluation.analysis;
    const Units units = evaluation.costs.units;
    const int rank = rankWithMost(analysis, [](const RankAnalysis& each) { return each.communication; });
    const RankAnalysis& held = analysis.ranks[rank];
    if (held.communication < held.lost.communication / 2) {
        return fmt::format("transfers between ranks delay the step by {}",
                           formatTime(held.lost.communication - held.communication, units));
    }
    return fmt::format("it holds rank {} longest, for {}{}", rank, formatTime(held.communication, units),
                       chiefTrafficRemark(evaluation, rank));
}

std::string biggestLoss(const Evaluation& evaluation) {
    const Analysis& analysis = evaluation.analysis;
    const Units units = evaluation.costs.units;
    const LostTime& bubble = analysis.bubble;
    const double biggest =
        std::max({bubble.ideal, bubble.imbalance, bubble.communication, bubble.recompute, bubble.unexplained});
    if (analysis.ranks.empty() || biggest < 5e-4) {
        return analysis.ranks.empty() ? "" : "No time is lost: every rank computes for the whole step.";
    }
    const auto sentence = [&](std::string_view cause, const std::string& blame) {
        return fmt::format("The biggest loss is {}, at {} of the step: {}.", cause,
                           formatPercent(biggest / (1 + bubble.total())), blame);
    };
    if (biggest == bubble.imbalance) {
        return sentence("imbalance", blameImbalance(analysis, units));
    }
    if (biggest == bubble.communication) {
        return sentence("communication", blameCommunication(evaluation));
    }
    if (biggest == bubble.recompute) {
        const int rank = rankWithMost(analysis, [](const RankAnalysis& each) { return each.recompute; });
        return sentence("recompute", fmt::format("rank {} repeats the most, {}", rank,
                                                 formatTime(analysis.ranks[rank].recompute, units)));
    }
    if (biggest == bubble.unexplained) {
        const int rank = rankWithMost(analysis, [](const RankAnalysis& each) { return each.lost.unexplained; });
        return sentence(
            "time that the replay does not explain",
            fmt::format("rank {} has the most, {}", rank, formatTime(analysis.ranks[rank].lost.unexplained, units)));
    }
    return sentence("the schedule's own bubble",
                    fmt::format("no one rank causes it, as each idles {} while the pipeline fills and drains",
                                formatTime(analysis.ranks[0].lost.ideal, units)));
}

std::string whyItDoesNotFit(const Evaluation& evaluation) {
    if (std::ranges::all_of(evaluation.analysis.ranks, &RankAnalysis::fits)) {
        return fmt::format("The host runs out of memory: a node needs {} for what is offloaded.",
                           formatMemory(evaluation.hostMemory, Units::Physical));
    }
    const int rank = evaluation.analysis.fullestRank();
    const MemoryPeak& peak = evaluation.analysis.ranks[rank].peak;
    const double held = evaluation.costs.ranks[rank].staticMemory.total();
    const PipelineShape& shape = evaluation.layout.shape;
    std::string sentence = fmt::format("Rank {} runs out of memory: it holds {} of activations", rank,
                                       formatMemory(std::max(0.0, peak.total - held), evaluation.costs.units));
    // Otherwise what is in flight is pieces of micro-batches.
    if (shape.placement.chunks() == 1 && shape.seqSplits == 1) {
        sentence += fmt::format(" for {} in flight", counted(peak.inflight, "micro-batch", "micro-batches"));
    }
    if (held > 0) {
        sentence += fmt::format(", on top of {} of weights and other static memory",
                                formatMemory(held, evaluation.costs.units));
    }
    return sentence + '.';
}

} // namespace

std::string conclusionOf(const Evaluation& evaluation) {
    return biggestLoss(evaluation) + leftOutRemark(evaluation.scenario);
}

std::string verdictOf(const Evaluation& evaluation) {
    if (evaluation.deadlock) {
        return evaluation.deadlock->description().replace(0, 1, "T"); // It is worded to follow a key.
    }
    return (evaluation.analysis.fits ? "" : whyItDoesNotFit(evaluation) + ' ') + conclusionOf(evaluation);
}

} // namespace bubblescope
