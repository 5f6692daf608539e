#include "evaluate/interval.h"

#include "estimate/estimate.h"

#include <cmath>

namespace bubblescope {
namespace {

/// Nothing was measured behind these two, so they are assumptions: about the widest spread of any measured kind of run.
constexpr double novelSpread = 0.15;
constexpr double unmeasuredMemorySpread = 0.1;

double scarcityOf(const std::map<std::string, int>& sources, const std::string& key) {
    const auto found = sources.find(key);
    return 1.0 / (1 + (found == sources.end() ? 0 : found->second));
}

Bracket bracketAround(double value, double spread) {
    return {value * std::exp(-spread), value * std::exp(spread)};
}

} // namespace

std::string frameworkKeyOf(const Evaluation& evaluation) {
    return evaluation.framework != nullptr ? std::string(evaluation.framework->name) : "none";
}

Doubts doubtsOf(const Evaluation& evaluation, const Fit& fit) {
    const Analysis& analysis = evaluation.analysis;
    const LayerProfile& profile = *evaluation.profile;
    double traffic = 0;
    double device = 0;
    for (int rank = 0; rank < std::ssize(analysis.ranks); ++rank) {
        traffic += analysis.ranks[rank].communication / analysis.stepTime / static_cast<double>(analysis.ranks.size());
        device = std::max(device, scarcityOf(fit.sourcesByDevice, profile.onRank(rank).estimate->job.device.preset));
    }
    double launches = 0;
    bool hasExperts = false;
    for (const int index : profile.body) {
        launches += profile.kinds[index].detail.launchShare / static_cast<double>(profile.body.size());
        hasExperts = hasExperts || profile.kinds[index].detail.weights.held().expert > 0;
    }
    return {1,
            traffic,
            launches,
            hasExperts ? 1.0 : 0.0,
            evaluation.habits.fp8 ? 1.0 : 0.0,
            1 / (1 + analysis.stepTime),
            device,
            scarcityOf(fit.sourcesByFramework, frameworkKeyOf(evaluation))};
}

double spreadOf(const Doubts& doubts, const Fit& fit) {
    double spread = 0;
    for (std::size_t index = 0; index < doubts.size(); ++index) {
        const auto weight = fit.doubtWeights.find(doubtNames.at(index));
        spread += weight == fit.doubtWeights.end() ? 0 : weight->second * doubts.at(index);
    }
    return spread;
}

EstimateInterval intervalOf(const Evaluation& evaluation, bool isNovel, const Fit& fit) {
    const Analysis& analysis = evaluation.analysis;
    const auto measured = fit.memoryErrorByFramework.find(frameworkKeyOf(evaluation));
    const double memorySpread =
        isNovel || measured == fit.memoryErrorByFramework.end() ? unmeasuredMemorySpread : measured->second;
    EstimateInterval interval{
        bracketAround(analysis.stepTime, spreadOf(doubtsOf(evaluation, fit), fit) + (isNovel ? novelSpread : 0)),
        bracketAround(analysis.peakMemory(), memorySpread)};
    for (int rank = 0; rank < std::ssize(analysis.ranks) && analysis.fits; ++rank) {
        interval.atRisk =
            interval.atRisk ||
            evaluation.costs.excess(bracketAround(analysis.ranks[rank].peak.total, memorySpread).high, rank) > 0;
    }
    return interval;
}

} // namespace bubblescope
