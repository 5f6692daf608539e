#include "project/log_figures.h"

#include "frameworks/pipeline_patch.h"
#include "project/memory_figures.h"
#include "schedule/layout.h"

#include <algorithm>
#include <cmath>

namespace bubblescope {
namespace {

/// The first steps compile and allocate, and some later ones save or evaluate.
double steadyValue(const std::vector<double>& steps) {
    std::vector<double> later(steps.begin() + (std::ssize(steps) / 2), steps.end());
    const auto middle = later.begin() + ((std::ssize(later) - 1) / 2);
    std::ranges::nth_element(later, middle);
    return *middle;
}

void addStepTime(const LogFigures& figures, const Scenario& whole, Patch& patch) {
    const Layout layout = resolveLayout(whole);
    const double batch = static_cast<double>(*whole.training.microBatch) * layout.dp * layout.shape.microbatches;
    const std::vector<double>& steps = figures.stepSeconds.empty() ? figures.tokensPerSecond : figures.stepSeconds;
    if (steps.size() < 2) {
        patch.warn("", "it has only a first step, which is slower than the rest, so no step time is taken from it.");
    } else if (figures.globalBatch > 0 && figures.globalBatch != batch) {
        patch.warn("", "its last steps have a batch of {}, not {}, so no step time is taken from it.",
                   figures.globalBatch, batch);
    } else if (!figures.stepSeconds.empty()) {
        patch.set("measured.step_time", steadyValue(steps), "its steps");
    } else if (whole.training.seqLen) {
        patch.set("measured.step_time", batch * *whole.training.seqLen / layout.devices() / steadyValue(steps),
                  "its tokens a second");
    }
}

void addMemory(const LogFigures& figures, Patch& patch) {
    if (addFailedMemory(figures.outOfMemoryLine, patch)) {
        return; // A run that failed never reached its peak.
    }
    if (figures.allocatedGib > 0) {
        patch.set("measured.peak_memory", figures.allocatedGib, "its most allocated memory");
    }
    if (figures.reservedGib > 0) {
        patch.set("measured.reserved_memory", figures.reservedGib, "its most reserved memory");
    }
}

} // namespace

void addLogFigures(const LogFigures& figures, const Scenario& whole, Patch& patch) {
    if (figures.shards > 0) {
        patch.set("parallel.dp", std::round(figures.shards * figures.replicas), "its device mesh");
    }
    addMemory(figures, patch);
    if (figures.hasSteps() && isSecondReading(whole)) {
        try {
            addStepTime(figures, whole, patch);
        } catch (const Refusal&) { // The job is incomplete, so its batch cannot be held against the log's.
            if (figures.stepSeconds.size() > 1) {
                patch.set("measured.step_time", steadyValue(figures.stepSeconds), "its steps");
            }
        }
    }
}

} // namespace bubblescope
