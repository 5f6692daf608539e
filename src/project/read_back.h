#pragma once

#include "base/progress.h"
#include "scenario/scenario.h"

#include <filesystem>
#include <optional>

namespace bubblescope {

/// A file as it would be read, for the job's model and devices. All else that the file does not say has its default.
/// Where `holdsAPart`, the rest of the job's settings stay as they are, but for its plan by stage.
Scenario readForJob(const Scenario& job, const std::filesystem::path& path, const std::string& text, bool holdsAPart);

/// A file that was read back, held against the job.
struct ReadBack {
    bool launches = true;
    std::optional<bool> hasSameFigures; ///< Absent where either cannot be simulated.
    std::optional<double> stepTime;
    Diagnostics notes; ///< Why it would not launch, and how its figures differ.
};

ReadBack compareReadBack(const Scenario& read, const Scenario& job, const Progress& progress);

} // namespace bubblescope
