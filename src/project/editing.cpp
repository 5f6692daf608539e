#include "project/editing.h"

#include "optimize/compare/compare_adaptation.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {
namespace {

/// The edit, with the sizes or the schedule that it cannot do without.
Json pipelinePatch(const Scenario& base, const Scenario& edited, const std::string& name, const Json& value,
                   std::vector<std::string>& consequences) {
    Json parallel{{name, value}};
    if (!base.order.empty() && edited.order.empty()) {
        const Layout fixed = resolveLayout(base);
        parallel.update({{"pp", fixed.pp()}, {"vpp", fixed.vpp()}, {"microbatches", fixed.shape.microbatches}});
    }
    const Schedule& schedule = scheduleOf(edited);

    if (schedule.chunks == 0 || schedule.chunks == parallel.value("vpp", Json(*edited.parallel.vpp))) {
        return {{"parallel", parallel}};
    }
    if (name == "schedule") {
        parallel["vpp"] = schedule.chunks;
        consequences.push_back(fmt::format("Chunks per rank is now {}, as {} needs.", schedule.chunks, schedule.name));
    } else if (name == "vpp" && !value.is_null()) {
        parallel["schedule"] = nullptr;
        consequences.push_back(fmt::format("The schedule is back at its default: {} cannot run that.", schedule.name));
    }
    return {{"parallel", parallel}};
}

/// Times typed as plain numbers describe any stage, so they hold for any number of ranks.
bool hasOnlyPlainTimes(const Scenario& scenario) {
    const Json stages = valueAt(writeSettings(scenario), "stages");
    return stages.is_object() && std::none_of(stages.begin(), stages.end(), std::mem_fn(&Json::is_array));
}

void creditChangesToUser(Scenario& scenario, const Scenario& base) {
    const Json before = writeSettings(base);
    const Json after = writeSettings(scenario);
    for (const std::string& key : leafKeys(after)) {
        if (valueAt(after, key) != valueAt(before, key)) {
            scenario.provenance.origins[key] = Origin::user();
        } else if (const auto origin = base.provenance.origins.find(key); origin != base.provenance.origins.end()) {
            scenario.provenance.origins[key] = origin->second;
        }
    }
}

void followPipeline(EditedScenario& edit, const Scenario& base, const std::string& name, const Json& value) {
    const Json patch = pipelinePatch(base, edit.scenario, name, value, edit.consequences);
    edit.scenario = layered(base, patch);
    if (name == "pp" && hasOnlyPlainTimes(base)) {
        return;
    }
    auto [adapted, adaptation] = withPipeline(base, patch);
    creditChangesToUser(adapted, base);
    // An even split of the layers needs no word.
    if (writeSettings(adapted) != writeSettings(edit.scenario) && !adaptation.empty()) {
        edit.consequences.push_back(fmt::format("It is still the same model: {}.", adaptation));
    }
    edit.scenario = std::move(adapted);
}

} // namespace

EditedScenario editedScenario(const Scenario& base, const std::string& key, const Json& value) {
    // The blocks are edited as a whole, so one that is left out is gone.
    EditedScenario edit{withSetting(key == "model.blocks" ? withSetting(base, key, nullptr) : base, key, value)};
    if (key == "parallel.pp" || key == "parallel.vpp" || key == "parallel.schedule") {
        try {
            followPipeline(edit, base, key.substr(key.find('.') + 1), value);
        } catch (const Refusal&) {
            // Where the layout makes no sense, nothing can follow it; the evaluation then says what is wrong.
        }
    }
    for (const ImportNote& note : edit.scenario.provenance.notes) {
        if (std::ranges::find(base.provenance.notes, note) == base.provenance.notes.end()) {
            edit.consequences.push_back(note.message);
        }
    }
    return edit;
}

Scenario withLayerMoved(const Scenario& scenario, int layers, int fromStage, int toStage) {
    const Placement placement = placementOf(scenario);
    LayerPlan plan = layerPlanOf(scenario, placement, layers);
    StagePlan& source = plan[fromStage];
    if (source.layers() == 0) {
        refuse("parallel.layers_per_stage", "stage {} has no layer to move.", fromStage);
    }
    const RecomputeMode mode = source.modeOfLayer(source.layers() - 1);
    --source[mode];
    ++plan[toStage][mode];
    if (scenario.training.recomputeLayers) {
        return withLayerPlan(scenario, plan, placement, Origin::user());
    }
    // One recompute setting for all layers stays one setting.
    const Json rows = layerMatrixOf(plan, placement).rows;
    return withSetting(scenario, "parallel.layers_per_stage", rows.size() == 1 ? rows[0] : rows);
}

} // namespace bubblescope
