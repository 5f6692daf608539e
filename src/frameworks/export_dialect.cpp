#include "frameworks/export_dialect.h"

#include "syntax/edit/document_edit.h"

#include <algorithm>

namespace bubblescope {

std::vector<int> ExportPlan::layers() const {
    std::vector<int> counts(stages.size());
    std::ranges::transform(stages, counts.begin(), &StagePlan::layers);
    return counts;
}

std::vector<int> ExportPlan::layersIn(RecomputeMode mode) const {
    std::vector<int> counts(stages.size());
    std::ranges::transform(stages, counts.begin(), [&](const StagePlan& stage) { return stage[mode]; });
    return counts;
}

bool ExportPlan::uses(RecomputeMode mode) const {
    return std::ranges::any_of(stages, [&](const StagePlan& stage) { return stage[mode] > 0; });
}

bool ExportPlan::isSplitEvenly() const {
    return std::ranges::all_of(stages, [&](const StagePlan& stage) { return stage.layers() == stages[0].layers(); });
}

LayerPlan planWithMode(std::span<const int> layers, RecomputeMode mode, int most) {
    LayerPlan plan(layers.size());
    for (std::size_t stage = 0; stage < layers.size(); ++stage) {
        const int count = std::min(layers[stage], most);
        plan[stage][RecomputeMode::None] = layers[stage] - count;
        plan[stage][mode] += count;
    }
    return plan;
}

std::string ExportPlan::option(const std::string& name) const {
    return scenario.launch && scenario.launch->options.contains(name) ? scenario.launch->options.at(name) : "";
}

const Model& ExportPlan::wholeModel() const {
    const std::optional<Model>& model = scenario.model;
    if (!model || !model->layers || !model->hidden || !model->heads || !model->vocab || !scenario.training.seqLen) {
        refuse("model", "a whole launch file needs a model and training.seq_len. Give them, or leave out --complete.");
    }
    return *model;
}

std::vector<Assignment> joined(const std::vector<Topic>& topics) {
    std::vector<Assignment> settings;
    for (const Topic& topic : topics) {
        settings.insert(settings.end(), topic.begin(), topic.end());
    }
    return settings;
}

std::vector<Assignment> settingsToSpell(Assignments settings, bool spellsDefaults) {
    std::vector<Assignment> spelt;
    for (const auto& [name, value, written] : settings) {
        if (!value.is_null() && (written == Written::Always || (spellsDefaults && written == Written::UnlessSilent))) {
            spelt.push_back({name, value});
        }
    }
    return spelt;
}

std::vector<LayerPlan> noneOrFullRecompute(const ExportPlan& plan) {
    return {planWithMode(plan.layers(), RecomputeMode::None), planWithMode(plan.layers(), RecomputeMode::Full)};
}

std::string yamlToPaste(const ExportPlan& /*plan*/, Assignments settings) {
    return editedYaml("", settingsToSpell(settings, true));
}

std::string editedYamlFile(const Source& source, Assignments settings,
                           const std::map<std::string, std::string>& /*variables*/) {
    return editedYaml(source.text(), settings);
}

} // namespace bubblescope
