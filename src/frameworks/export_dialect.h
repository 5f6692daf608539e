#pragma once

#include "frameworks/practice.h"
#include "scenario/importer.h"
#include "schedule/layer_plan.h"
#include "schedule/layout.h"
#include "syntax/edit/assignment.h"

namespace bubblescope {

/// A scenario with its sizes and its stages worked out.
struct ExportPlan {
    Scenario scenario;
    Layout layout;
    LayerPlan stages; ///< Empty where the costs know no layers.

    [[nodiscard]] std::vector<int> layers() const;
    [[nodiscard]] std::vector<int> layersIn(RecomputeMode mode) const;
    [[nodiscard]] bool uses(RecomputeMode mode) const;
    [[nodiscard]] bool isSplitEvenly() const;
    [[nodiscard]] bool hasExperts() const { return layout.ep > 1 || (scenario.model && *scenario.model->experts > 0); }
    /// Of the scenario's `launch`; empty where it is not there.
    [[nodiscard]] std::string option(const std::string& name) const;
    /// Refuses a scenario without a whole one.
    [[nodiscard]] const Model& wholeModel() const;
    [[nodiscard]] int mtpLayers() const { return scenario.model ? *scenario.model->mtpLayers : 0; }
};

/// Settings that stand or fall together. A file that means the same by other settings keeps its own.
using Topic = std::vector<Assignment>;

/// The value if the condition holds; else null, which takes a setting out.
inline Json valueIf(bool condition, const Json& value = true) {
    return condition ? value : Json();
}
/// The setting, which is not written where it has its default and a file is silent.
inline Assignment withDefault(std::string name, const Json& value, const Json& byDefault) {
    return {std::move(name), value, value == byDefault ? Written::UnlessSilent : Written::Always};
}

/// What one framework can say, and how.
struct ExportDialect {
    std::string_view key; ///< The value of --to.
    std::string_view name;
    std::string_view version;
    std::string_view form;      ///< What its text is: "YAML".
    std::string_view suffix;    ///< Of a file that holds its whole text.
    std::string_view checkedAs; ///< The framework whose schedules and launch rules apply.
    bool splitsSequences = false;

    bool allowsEmptyMiddleStages = false;
    /// What its selective recompute repeats.
    RecomputePolicy selectPolicy = RecomputePolicy::Selective;
    /// How it limits recompute, as a clause that follows its name.
    std::string_view recomputeRule;
    /// The recompute plans that it can express for this split, or those of them that are nearest to the plan's own.
    std::vector<LayerPlan> (*recomputePlans)(const ExportPlan&) = nullptr;
    /// Changes the other settings that it cannot express, with a note for each.
    void (*adapt)(Scenario&, Diagnostics&) = nullptr;
    /// Every setting that the figures rest on, apart from the model. Every plan has the same topics, in the same order.
    std::vector<Topic> (*topics)(const ExportPlan&) = nullptr;
    /// The same for the model, where a file of this kind spells it out.
    std::vector<Topic> (*modelTopics)(const ExportPlan&) = nullptr;
    /// The settings to paste.
    std::string (*text)(const ExportPlan&, Assignments) = nullptr;
    /// A whole file with the model. Null where its files hold only a part of a job, and so name no framework.
    std::string (*wholeText)(const ExportPlan&, Assignments) = nullptr;
    bool takesComments = true;
    /// Where its text is code, which is never parsed: the same settings as a file that can be read back.
    std::string (*readableText)(Assignments) = nullptr;
    /// The dialect of the release that the scenario's file is for, where releases differ.
    const ExportDialect& (*ofRelease)(const Scenario&) = nullptr;
};

/// A kind of file that settings can be written into.
struct WritableFormat {
    const Importer* importer = nullptr;
    const ExportDialect* dialect = nullptr;
    std::string (*edited)(const Source&, Assignments, const std::map<std::string, std::string>& variables) = nullptr;
};

std::vector<Assignment> joined(const std::vector<Topic>& topics);

/// For a new file. With `spellsDefaults` it has the defaults too, so that they win when it is pasted.
std::vector<Assignment> settingsToSpell(Assignments settings, bool spellsDefaults);

/// These layers by stage, with at most `most` of each stage in one mode and the rest in none.
LayerPlan planWithMode(std::span<const int> layers, RecomputeMode mode, int most = limits::layers);

// Parts that several dialects share.
std::vector<LayerPlan> noneOrFullRecompute(const ExportPlan& plan);
std::string yamlToPaste(const ExportPlan& plan, Assignments settings);
std::string editedYamlFile(const Source& source, Assignments settings,
                           const std::map<std::string, std::string>& variables);

} // namespace bubblescope
