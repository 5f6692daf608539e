#pragma once

#include "base/progress.h"
#include "frameworks/framework.h"
#include "scenario/scenario.h"

namespace bubblescope {

struct FrameworkSettings {
    /// The settings to paste. Comments name the framework's version and repeat the notes.
    std::string text;
    std::string_view version;
    /// What the framework cannot express, the nearest plan's step time, and as errors why it would not launch.
    Diagnostics notes;
    bool isExact = true; ///< The text is the scenario's own plan.
    Scenario scenario;   ///< The plan that the text describes.
    /// Of that plan, when it differs from the original and can be simulated.
    std::optional<double> stepTime;
};

/// The layout, batch, layer split, recompute and schedule in a framework's terms. Where it cannot express them, it
/// simulates the plans that it can, and takes the fastest that fits. Refuses a scenario whose layout is incomplete.
FrameworkSettings exportSettings(const Scenario& scenario, const ExportDialect& dialect, const Progress& progress = {});

} // namespace bubblescope
