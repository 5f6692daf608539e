#include "gui/document/edited_scenario.h"

#include "gui/document/job_runner.h"
#include "gui/widgets/plain_text.h"
#include "optimize/compare/compare_adaptation.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {
namespace {

/// As much of an evaluation as withPipeline() reads. It takes no simulation, so edits need not wait for one.
Evaluation plannedOnly(const Scenario& scenario) {
    Evaluation planned;
    planned.scenario = scenario;
    planned.layout = resolveLayout(scenario);
    if (costSourceOf(scenario) != CostSource::Stages) {
        const int layers = modelFactsOf(scenario, planned.diagnostics).layers.value();
        planned.plan = layerPlanOf(scenario, planned.layout.placement(), layers);
    }
    return planned;
}

/// The edit, with the sizes or the schedule that it cannot do without.
Json pipelinePatch(const Scenario& base, const Scenario& edited, const std::string& name, const Json& value,
                   QStringList& consequences) {
    Json parallel{{name, value}};
    if (!base.order.empty() && edited.order.empty()) {
        const Layout fixed = resolveLayout(base);
        parallel.update({{"pp", fixed.pp()}, {"vpp", fixed.vpp()}, {"microbatches", fixed.shape.microbatches}});
    }
    const Schedule& schedule = scheduleOf(edited);
    const QString scheduleName = QString::fromStdString(std::string(schedule.name));
    if (schedule.chunks == 0 || schedule.chunks == parallel.value("vpp", Json(*edited.parallel.vpp))) {
        return {{"parallel", parallel}};
    }
    if (name == "schedule") {
        parallel["vpp"] = schedule.chunks;
        consequences << QObject::tr("Chunks per rank is now %1, as %2 needs.").arg(schedule.chunks).arg(scheduleName);
    } else if (name == "vpp" && !value.is_null()) {
        parallel["schedule"] = nullptr;
        consequences << QObject::tr("The schedule is back at its default: %1 cannot run that.").arg(scheduleName);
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
    auto [adapted, adaptation] = withPipeline(plannedOnly(base), patch);
    creditChangesToUser(adapted, base);
    // An even split of the layers needs no word.
    if (writeSettings(adapted) != writeSettings(edit.scenario) && !adaptation.empty()) {
        edit.consequences << QObject::tr("It is still the same model: %1.").arg(QString::fromStdString(adaptation));
    }
    edit.scenario = std::move(adapted);
}

} // namespace

EditedScenario editedScenario(const Scenario& base, const std::string& key, const Json& value) {
    EditedScenario edit{withSetting(base, key, value)};
    if (key == "parallel.pp" || key == "parallel.vpp" || key == "parallel.schedule") {
        // Where the layout makes no sense, nothing can follow it; the evaluation then says what is wrong.
        failureOf([&] { followPipeline(edit, base, key.substr(key.find('.') + 1), value); });
    }
    for (const ImportNote& note : edit.scenario.provenance.notes) {
        if (std::ranges::find(base.provenance.notes, note) == base.provenance.notes.end()) {
            edit.consequences << sentenceOf(note.message);
        }
    }
    return edit;
}

} // namespace bubblescope
