#include "setup/setting_warnings.h"

#include "base/text.h"
#include "frameworks/launch_rules.h"
#include "scenario/layering.h"
#include "setup/idle_settings.h"
#include "setup/marks.h"
#include "setup/pricing_gaps.h"

#include <algorithm>

namespace bubblescope {
namespace {

void warnOfUnusedCosts(const Scenario& scenario, Diagnostics& warnings) {
    const CostSource source = costSourceOf(scenario);
    if (source != CostSource::Model && source != CostSource::Graph && hasPredictionBesideTrace(scenario)) {
        const bool recomputes = *scenario.training.recompute != RecomputePolicy::None;
        if (recomputes && source == CostSource::Stages &&
            spellingOf(scenario, "training.recompute") == "training.recompute") {
            warnings.push_back(warning("training.recompute",
                                       "changes the prediction only. The replay has the recompute of the traced run."));
        }
        return;
    }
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

} // namespace

Diagnostics settingWarnings(const Scenario& scenario, const Layout& layout) {
    Diagnostics warnings;
    warnOfUnusedCosts(scenario, warnings);
    std::ranges::move(idleSettings(scenario, layout), std::back_inserter(warnings));
    std::ranges::move(markWarnings(scenario.annotations, layout.shape), std::back_inserter(warnings));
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

Diagnostics importNotes(const Scenario& scenario, const Framework* framework) {
    Diagnostics diagnostics = unpricedWarnings(scenario);
    for (const ImportNote& note : scenario.provenance.notes) {
        diagnostics.push_back({note.severity, note.key, note.message});
    }
    std::ranges::move(launchProblems(scenario, framework), std::back_inserter(diagnostics));
    return diagnostics;
}

} // namespace bubblescope
