#include "evaluate/robustness.h"

#include "estimate/costs.h"
#include "estimate/estimate.h"

#include <algorithm>
#include <functional>

namespace bubblescope {
namespace {

StageCosts costsWith(const Evaluation& evaluation, const std::function<void(Setup&)>& change) {
    Setup setup = evaluation;
    change(setup);
    Diagnostics repeated;
    return stageCostsOf(setup, layerProfileOf(setup, repeated), evaluation.plan);
}

/// Its groups wait for it, so one device slows its whole pipeline rank. It is taken to be on the busiest.
void slowOneDevice(Setup& setup, const Analysis& analysis) {
    const auto busiest = std::ranges::max_element(
        analysis.ranks, {}, [](const RankAnalysis& rank) { return rank.compute + rank.recompute; });
    setup.slowdown.resize(analysis.ranks.size(), 1);
    setup.slowdown[busiest - analysis.ranks.begin()] *= 1.2;
}

void halveNetwork(Setup& setup) {
    setup.device.interNodeRate /= 2;
    for (RankDevice& own : setup.rankDevices) {
        own.device.interNodeRate /= 2;
    }
    for (NetworkLevel& level : setup.network) {
        level.gbS = level.gbS ? std::optional(*level.gbS / 2) : std::nullopt;
    }
    if (auto& timed = setup.benchmarks.severalNodes; timed && timed->seconds) {
        *timed->seconds *= 2;
    }
}

/// Attention's work differs by up to 60% between micro-batches, and is the same in sum.
void unevenDocuments(Setup& setup) {
    constexpr std::array swings{0.6, -0.2, -0.6, 0.4, 0.2, -0.4};
    const int microbatches = setup.layout.shape.microbatches;
    std::vector<double>& scores = setup.packing.scores;
    if (scores.empty()) {
        double sum = 0;
        for (int microbatch = 0; microbatch < microbatches; ++microbatch) {
            sum += scores.emplace_back(1 + swings.at(microbatch % swings.size()));
        }
        std::ranges::transform(scores, scores.begin(), [&](double score) { return score * microbatches / sum; });
    }
}

} // namespace

std::vector<Mishap> robustnessOf(const Evaluation& evaluation) {
    if (!evaluation.profile || !evaluation.profile->estimate || evaluation.deadlock ||
        evaluation.costs.units != Units::Physical) {
        return {};
    }
    const auto costOf = [&](const std::function<void(Setup&)>& change) {
        const double time =
            simulate(*evaluation.order, costsWith(evaluation, change), TimelineDetail::FiguresOnly).analysis.stepTime;
        return std::max(0.0, time / evaluation.analysis.stepTime - 1);
    };
    return {{"One device 20% slower", costOf([&](Setup& setup) { slowOneDevice(setup, evaluation.analysis); })},
            {"Network at half its rate", costOf(halveNetwork)},
            {"Uneven documents", costOf(unevenDocuments)}};
}

} // namespace bubblescope
