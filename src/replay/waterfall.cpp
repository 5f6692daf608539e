#include "replay/waterfall.h"

#include "base/text.h"
#include "estimate/estimate.h"
#include "estimate/stage_layers.h"
#include "evaluate/explanation.h"
#include "trace/step_figures.h"
#include "trace/step_sums.h"

#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

namespace bubblescope {
namespace {

/// Where one step's time goes, as the mean over its ranks. The rest of it is waiting.
struct StepAccount {
    double pipeline = 0; ///< First forward to last backward.
    std::optional<double> whole;
    std::vector<double> stages;         ///< In blocks.
    std::optional<KernelTimes> kernels; ///< The same time by kind.
    StepClosing closing;
    double unexplained = 0;
};

StepAccount accountOfBlocks(const Timeline& timeline) {
    StepAccount account{.pipeline = pipelineTimeOf(timeline),
                        .stages = std::vector<double>(timeline.shape.placement.stages())};
    for (const RankLanes& lanes : timeline.ranks) {
        for (const Block& block : lanes.blocks) {
            account.stages[block.action.stage] += block.length() / static_cast<double>(timeline.ranks.size());
        }
    }
    return account;
}

double passesOf(const StepAccount& account) {
    return std::reduce(account.stages.begin(), account.stages.end());
}

/// Kinds come as shares, since the cutting of overlaps can shorten a block.
KernelTimes scaledTo(KernelTimes times, double total) {
    const double sum = std::reduce(times.begin(), times.end());
    std::ranges::transform(times, times.begin(), [&](double time) { return sum > 0 ? time * total / sum : 0; });
    return times;
}

StepAccount measuredAccount(const Evaluation& evaluation) {
    const Timeline& timeline = evaluation.measured->timeline;
    const StepSums& sums = keptTraceOf(evaluation.scenario)->sums;
    StepAccount account = accountOfBlocks(timeline);
    const auto ranks = static_cast<double>(timeline.ranks.size());
    KernelTimes kernels{};
    for (std::size_t rank = 0; rank < timeline.ranks.size(); ++rank) {
        account.unexplained += evaluation.measured->analysis.ranks[rank].lost.unexplained / ranks;
        if (rank < sums.byKind.size() && sums.byKind[rank].size() == kernels.size()) {
            std::ranges::transform(kernels, sums.byKind[rank], kernels.begin(), std::plus());
            account.kernels = scaledTo(kernels, passesOf(account));
        }
        if (sums.closings.size() == timeline.ranks.size()) {
            const auto [length, optimizer, traffic] = sums.closings[rank];
            account.whole = std::max(account.whole.value_or(0), timeline.ranks[rank].blocks.back().end + length);
            account.closing = {account.closing.length + length / ranks, account.closing.optimizer + optimizer / ranks,
                               account.closing.traffic + traffic / ranks};
        }
    }
    return account;
}

/// One micro-batch through a layer, by the kind of its kernels.
KernelTimes kernelsOfLayer(const LayerKind& kind, RecomputeMode mode, const Estimate& estimate) {
    KernelTimes times{};
    for (const LayerSource& source : kind.detail.sources) {
        const PricedGraph& priced = estimate.graphs[source.graph];
        for (int index = source.range.begin; index < source.range.end; ++index) {
            const OpKind op = priced.graph.operators()[index].kind;
            const OperatorCost& cost = priced.costs[index];
            const KernelKind own = op == OpKind::Attention ? KernelKind::Attention
                                   : isMatrixProduct(op)   ? KernelKind::Matrix
                                                           : KernelKind::Other;
            const bool repeats = priced.repeatOf(index, source.mode.value_or(mode)) != Repeat::No;
            times.at(static_cast<std::size_t>(own)) +=
                cost.forward * (repeats ? 2 : 1) + cost.backwardInput + cost.backwardWeight;
        }
    }
    const TrafficTimes& traffic = kind.detail.traffic[mode];
    const double compute = kind.modes[mode]->totalTime() - traffic.total();
    times = scaledTo(times, compute * (1 - kind.detail.launchShare));
    auto& [matrix, attention, other, collective, exchange, gap] = times;
    exchange = traffic[Traffic::Expert] + traffic[Traffic::Context];
    collective = traffic.total() - exchange;
    gap = compute * kind.detail.launchShare;
    return times;
}

StepAccount predictedAccount(const Evaluation& prediction) {
    StepAccount account = accountOfBlocks(prediction.timeline);
    const StageLayers layers(*prediction.profile, prediction.plan);
    KernelTimes kernels{};
    for (int stage = 0; stage < std::ssize(prediction.plan); ++stage) {
        layers.forEach(stage, [&](const LayerKind& kind, RecomputeMode mode) {
            std::ranges::transform(kernels, kernelsOfLayer(kind, mode, *prediction.profile->onStage(stage).estimate),
                                   kernels.begin(), std::plus());
        });
    }
    account.kernels = scaledTo(kernels, passesOf(account));
    account.whole = prediction.analysis.stepTime;
    for (const RankLanes& lanes : prediction.timeline.ranks) {
        account.closing.optimizer += lanes.timeIn(LaneRole::Work) / prediction.layout.pp();
        account.closing.traffic += lanes.timeIn(LaneRole::Hold) / prediction.layout.pp();
    }
    account.closing.length = account.closing.optimizer + account.closing.traffic;
    return account;
}

/// The time of each part, in the order of their names. Waiting takes what the others leave.
std::vector<std::pair<const char*, double>> partsOfAccount(const StepAccount& account, bool byKernel, bool isWhole) {
    std::vector<std::pair<const char*, double>> parts{{"Forward and backward passes", passesOf(account)}};
    const StepClosing& closing = account.closing;
    const double closingGaps = isWhole ? closing.length - closing.optimizer - closing.traffic : 0;
    if (byKernel) {
        const auto [matrix, attention, other, collective, exchange, gap] = *account.kernels;
        parts = {{"Matrix kernels", matrix},
                 {"Attention kernels", attention},
                 {"Other kernels", other},
                 {"Gathers and reductions", collective},
                 {"All-to-all and ring traffic", exchange},
                 {"Host gaps", gap + closingGaps}};
    } else if (isWhole) {
        parts.emplace_back("Gaps after the backward", closingGaps);
    }
    if (isWhole) {
        parts.insert(parts.end(), {{"Traffic after the backward", closing.traffic}, {"Optimiser", closing.optimizer}});
    }
    double rest = (isWhole ? *account.whole : account.pipeline) - account.unexplained;
    for (const auto& [name, time] : parts) {
        rest -= time;
    }
    parts.insert(parts.end(), {{"Waiting for a peer", rest}, {"Unexplained", account.unexplained}});
    return parts;
}

Waterfall between(const StepAccount& from, const StepAccount& to, std::string fromName, std::string toName) {
    const bool isWhole = from.whole && to.whole;
    const bool byKernel = from.kernels && to.kernels;
    Waterfall waterfall{std::move(fromName), std::move(toName), isWhole ? *from.whole : from.pipeline,
                        isWhole ? *to.whole : to.pipeline, isWhole};
    std::ranges::transform(partsOfAccount(from, byKernel, isWhole), partsOfAccount(to, byKernel, isWhole),
                           std::back_inserter(waterfall.parts), [](const auto& before, const auto& after) {
                               return WaterfallPart{before.first, before.second, after.second};
                           });
    std::erase_if(waterfall.parts, [&](const WaterfallPart& part) {
        return std::abs(part.from) + std::abs(part.to) < 1e-12 * waterfall.to;
    });
    for (std::size_t stage = 0; stage < to.stages.size() && from.stages.size() == to.stages.size(); ++stage) {
        waterfall.stages.push_back({fmt::format("Stage {}", stage), from.stages[stage], to.stages[stage]});
    }
    return waterfall;
}

} // namespace

std::string Waterfall::summary() const {
    const auto time = [](double seconds) { return formatTime(seconds, Units::Physical); };
    std::vector<WaterfallPart> largest = parts;
    const double sign = to >= from ? 1 : -1;
    std::ranges::stable_sort(largest, std::greater(), [&](const WaterfallPart& part) { return sign * part.change(); });
    std::vector<std::string> causes;
    for (const WaterfallPart& part : std::span(largest).first(std::min<std::size_t>(2, largest.size()))) {
        if (sign * part.change() > std::max(0.002 * to, 0.1 * std::abs(to - from))) {
            causes.push_back(fmt::format("{} ({})", lowerCase(part.name), time(std::abs(part.change()))));
        }
    }
    return fmt::format(
        "{} {}: {} against {}, which is {} {}.{}",
        isWholeStep ? "The whole step," : "From the first forward to the last backward,",
        fmt::format("{} against {}", toName, fromName), time(to), time(from), formatPercent(std::abs(to / from - 1)),
        sign > 0 ? "longer" : "shorter",
        causes.empty() ? "" : fmt::format(" The largest part of that is in {}.", fmt::join(causes, ", then ")));
}

std::optional<Waterfall> waterfallOf(const Evaluation& evaluation) {
    if (!evaluation.measured || !evaluation.prediction) {
        return std::nullopt;
    }
    return between(predictedAccount(*evaluation.prediction), measuredAccount(evaluation), "predicted", "measured");
}

std::optional<Waterfall> waterfallBetween(const Evaluation& other, const Evaluation& evaluation) {
    const auto isMeasured = [](const Evaluation& of) {
        return of.measured && of.measured->timeline.units == Units::Physical;
    };
    if (!isMeasured(other) || !isMeasured(evaluation)) {
        return std::nullopt;
    }
    const bool haveOneName = titleOf(other) == titleOf(evaluation);
    return between(measuredAccount(other), measuredAccount(evaluation), haveOneName ? "the other run" : titleOf(other),
                   haveOneName ? "this run" : titleOf(evaluation));
}

std::vector<KernelSum> kernelsOf(const Evaluation& evaluation, Action action) {
    std::vector<KernelSum> kernels;
    if (const KeptTrace* trace = keptTraceOf(evaluation.scenario)) {
        std::ranges::copy_if(trace->sums.kernels, std::back_inserter(kernels),
                             [&, pass = passLetterOf(action.kind)](const KernelSum& kernel) {
                                 return kernel.stage == action.stage && kernel.pass == pass;
                             });
    }
    return kernels;
}

} // namespace bubblescope
