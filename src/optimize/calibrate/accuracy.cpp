#include "optimize/calibrate/accuracy.h"

#include <cmath>

namespace bubblescope {
namespace {

void countRun(SourceAccuracy& accuracy, const MeasuredRun& run, const RunPrediction& predicted) {
    if (run.stepTime) {
        accuracy.time.add(predicted.stepTime, *run.stepTime);
        accuracy.heldOutTime.add(predicted.heldOutStepTime, *run.stepTime);
        accuracy.outside +=
            std::abs(std::log(predicted.heldOutStepTime / *run.stepTime)) > predicted.heldOutSpread ? 1 : 0;
        for (const double time : predicted.calibratedStepTimes) {
            accuracy.calibratedTime.add(time, *run.stepTime);
        }
    }
    if (const auto memory = memoryOf(run, predicted)) {
        accuracy.memory.add(memory->first, memory->second);
    }
    (run.outOfMemory ? accuracy.overflows : accuracy.misses) += predicted.fits == run.outOfMemory ? 1 : 0;
}

} // namespace

void ErrorSummary::add(double predicted, double measured) {
    const double error = std::abs(predicted / measured - 1);
    mean += (error - mean) / ++count;
    worst = std::max(worst, error);
}

std::optional<std::pair<double, double>> memoryOf(const MeasuredRun& run, const RunPrediction& predicted) {
    if (run.allocatedMemory) {
        return std::pair(predicted.peakMemory, *run.allocatedMemory);
    }
    return run.lastRankMemory ? std::optional(std::pair(predicted.lastRankMemory, *run.lastRankMemory)) : std::nullopt;
}

std::vector<SourceAccuracy> accuracyOf(std::span<const MeasuredRun> runs, std::span<const RunPrediction> predictions) {
    std::vector<SourceAccuracy> sources;
    SourceAccuracy all{"all"};
    for (std::size_t index = 0; index < runs.size(); ++index) {
        const MeasuredRun& run = runs[index];
        const auto known = std::ranges::find(sources, run.source, &SourceAccuracy::source);
        countRun(known == sources.end() ? sources.emplace_back(SourceAccuracy{run.source}) : *known, run,
                 predictions[index]);
        countRun(all, run, predictions[index]);
    }
    sources.push_back(all);
    return sources;
}

} // namespace bubblescope
