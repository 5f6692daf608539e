#pragma once

#include "base/progress.h"
#include "frameworks/export_dialect.h"

#include <filesystem>
#include <optional>

namespace bubblescope {

/// A plan in a framework's terms, which has been read back.
struct FrameworkSettings {
    std::string text;
    const ExportDialect* dialect = nullptr;
    /// What the framework cannot express, how the figures then differ, and as errors why it would not launch.
    Diagnostics notes;
    bool isExact = true;            ///< Read back, it launches and gives the scenario's time and memory.
    Scenario scenario;              ///< The plan that the text describes.
    std::optional<double> stepTime; ///< As read back, where it can be simulated.
};

enum class ExportForm { ToPaste, Complete };

/// Comments name the framework's version and repeat the notes. Refuses a scenario whose layout is incomplete.
FrameworkSettings exportSettings(const Scenario& scenario, const ExportDialect& dialect,
                                 ExportForm form = ExportForm::ToPaste, const Progress& progress = {});

/// The text of a user's file with the plan written in, in the dialect of that file. It changes only what differs.
/// Refuses, naming the file, one that launches nothing or cannot be edited safely.
FrameworkSettings exportInto(const Scenario& scenario, const std::filesystem::path& path, const std::string& text,
                             const Progress& progress = {});

/// The scenario's own files that exportInto() takes, the last first.
std::vector<std::filesystem::path> launchFilesOf(const Scenario& scenario);

} // namespace bubblescope
