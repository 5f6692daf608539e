#pragma once

#include "schedule/layer_plan.h"
#include "schedule/layout.h"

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
    [[nodiscard]] int mtpLayers() const { return scenario.model ? *scenario.model->mtpLayers : 0; }
};

/// What one framework can say, and how.
struct ExportDialect {
    std::string_view key; ///< The value of --to.
    std::string_view name;
    std::string_view version;
    std::string_view form;      ///< What its text is: "YAML".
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
    std::string (*text)(const ExportPlan&) = nullptr;
    /// The user's own file with that text written in. Null where it can only be pasted.
    std::string (*updated)(std::string_view original, std::string_view settings) = nullptr;
};

/// These layers by stage, with at most `most` of each stage in one mode and the rest in none.
LayerPlan planWithMode(std::span<const int> layers, RecomputeMode mode, int most = limits::layers);

} // namespace bubblescope
