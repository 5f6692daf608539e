#include "evaluate/setting_warnings.h"

#include "base/text.h"
#include "estimate/estimate.h"
#include "evaluate/idle_settings.h"
#include "frameworks/launch_rules.h"
#include "frameworks/registry.h"
#include "scenario/layering.h"
#include "schedule/layer_plan.h"

#include <algorithm>

namespace bubblescope {
namespace {

void warnOfUnusedCosts(const Scenario& scenario, Diagnostics& warnings) {
    const CostSource source = costSourceOf(scenario);
    const char* sourceBesideTyped = source == CostSource::LayerProfile ? "layer_profile" : "graph";
    const char* used = source == CostSource::Stages ? "stages" : sourceBesideTyped;
    const auto unused = [&](bool given, const char* key) {
        if (given) {
            warnings.push_back(warning(
                key, "does not change the result, because the costs come from '{0}'. Remove '{0}' to use it.", used));
        }
    };
    unused(scenario.model && source != CostSource::Model, "model");
    unused(scenario.graph && source != CostSource::Graph, "graph");
    unused(scenario.layerProfile && source != CostSource::LayerProfile, "layer_profile");
    if (source == CostSource::Stages) {
        // With a trace, the layer split is what a layer profile is derived from.
        unused(scenario.parallel.layersPerStage && !scenario.measured, "parallel.layers_per_stage");
        unused(scenario.parallel.layerOffsets.has_value(), "parallel.layer_offsets");
        if (*scenario.training.recompute != RecomputePolicy::None || scenario.training.recomputeLayers) {
            warnings.push_back(warning(
                "training.recompute", "does not apply to typed stage times. Give the extra time as stages.recompute."));
        }
    }
    if ((source == CostSource::Stages || source == CostSource::LayerProfile) && scenario.cluster.device) {
        warnings.push_back(
            warning("cluster.device",
                    "does not apply to the costs in '{}'. Give p2p.time and memory_limit in their units.", used));
    }
}

void warnOfLimit(const Scenario& scenario, const Device& device, Diagnostics& warnings) {
    // A framework's config caps memory a little below the device that it was written for.
    constexpr double usualCap = 0.85;
    if (!scenario.memoryLimit || !device.memoryGib) {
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
            if (habits.updatedBytes == 4 && *scenario.training.masterDtype != Precision::Fp32) {
                warnings.push_back(
                    warning("training.master_dtype",
                            "has no effect, because here the optimiser updates the 32-bit weights themselves."));
            }
        }
    }
    return warnings;
}

Diagnostics settingWarnings(const Scenario& scenario, const Layout& layout) {
    Diagnostics warnings;
    warnOfUnusedCosts(scenario, warnings);
    std::ranges::move(idleSettings(scenario, layout), std::back_inserter(warnings));
    const std::string_view schedule = layout.schedule->name;
    if (scenario.parallel.groupSize && (schedule != "interleaved" || layout.vpp() == 1)) {
        warnings.push_back(warning("parallel.group_size",
                                   "has no effect here: only the interleaved schedule with several chunks takes it."));
    }
    if (schedule == "1f1b" && layout.shape.microbatches < layout.pp() && !layout.shape.forwardOnly) {
        warnings.push_back(warning("parallel.microbatches",
                                   "PyTorch (and so torchtitan) refuses 1F1B with {} on {} ranks, though Megatron-LM "
                                   "runs it. Use at least {}.",
                                   counted(layout.shape.microbatches, "micro-batch", "micro-batches"), layout.pp(),
                                   layout.pp()));
    }
    if (schedule == "interleaved" && layout.vpp() > 1 && layout.pp() == 1) {
        warnings.push_back(warning(
            "parallel.vpp", "Megatron-LM refuses interleaving on one rank, and it gains nothing there. Set it to 1."));
    }
    if (schedule == "interleaved-less-memory" && layout.vpp() > 1 && layout.shape.microbatches % layout.pp() != 0) {
        warnings.push_back(warning(
            "parallel.microbatches",
            "SAPP's form of this order deadlocks unless the micro-batches divide by {}; this one has a longer warm-up.",
            layout.pp()));
    }
    return warnings;
}

Diagnostics importNotes(const Scenario& scenario) {
    Diagnostics diagnostics;
    for (const ImportNote& note : scenario.provenance.notes) {
        diagnostics.push_back({note.severity, note.key, note.message});
    }
    std::ranges::move(launchProblems(scenario, frameworkOf(scenario)), std::back_inserter(diagnostics));
    return diagnostics;
}

} // namespace bubblescope
