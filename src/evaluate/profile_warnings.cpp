#include "evaluate/profile_warnings.h"

#include "estimate/estimate.h"
#include "scenario/layering.h"
#include "schedule/layer_plan.h"
#include "setup/setup.h"

namespace bubblescope {
namespace {

void warnOfLimit(const Scenario& scenario, const Device& device, Diagnostics& warnings) {
    // A framework's config caps memory a little below the device that it was written for.
    constexpr double usualCap = 0.85;
    if (!hasOwnMemoryLimit(scenario, device) || !device.memoryGib) {
        return;
    }
    const Origin origin = originOf(scenario, "memory_limit");
    const bool above = *scenario.memoryLimit > *device.memoryGib;
    if (above || (spellingOf(scenario, "memory_limit") != "memory_limit" &&
                  *scenario.memoryLimit < usualCap * *device.memoryGib)) {
        warnings.push_back(
            warning("memory_limit", "is {} (from {}), {} the {} of {}. Set it to null to use the device's.",
                    formatMemory(*scenario.memoryLimit, Units::Physical), origin.text(),
                    above ? "more than" : "well below", formatMemory(*device.memoryGib, Units::Physical), device.name));
    }
}

void warnOfIdleRecompute(const Scenario& scenario, const Estimate& estimate, Diagnostics& warnings) {
    const Training& training = scenario.training;
    const Habits& habits = estimate.job.habits;
    Modules held = 0;
    for (const PricedGraph& priced : estimate.graphs) {
        for (const Operator& op : priced.graph.operators()) {
            held |= priced.body ? op.modules : 0;
        }
    }
    const bool selects = asksForMode(training, RecomputeMode::Select) || asksForMode(training, RecomputeMode::Both);
    if (selects && !habits.perOperator && (held & habits.selected) == 0) {
        warnings.push_back(warning(
            "training.recompute_modules",
            "the layers have none of these modules, so selective recompute repeats nothing. Name one that they have."));
    }
    if (asksForMode(training, RecomputeMode::Comm) && habits.regathers) {
        warnings.push_back(warning("training.recompute_layers.comm",
                                   "has no effect, because this framework always gathers its inputs again."));
    }
}

} // namespace

Diagnostics profileWarnings(const Scenario& scenario, const LayerProfile& profile) {
    Diagnostics warnings;
    if (profile.estimate) {
        warnOfLimit(scenario, profile.estimate->job.device, warnings);
        if (const Habits& habits = profile.estimate->job.habits; habits.training) {
            warnOfIdleRecompute(scenario, *profile.estimate, warnings);
            if (habits.type == DataType::Float && *scenario.training.precision != Precision::Fp32) {
                warnings.push_back(warning("training.precision",
                                           "the run is in 32 bits, because this framework mixes precision beside tp or "
                                           "pp only through FSDP. Use at least two data-parallel ranks."));
            }
            if (habits.updatedBytes == 4 && *scenario.training.masterDtype != Precision::Fp32) {
                warnings.push_back(
                    warning("training.master_dtype",
                            "has no effect, because here the optimiser updates the 32-bit weights themselves."));
            }
        }
    }
    return warnings;
}

} // namespace bubblescope
