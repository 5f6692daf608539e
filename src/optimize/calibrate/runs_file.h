#pragma once

#include "optimize/calibrate/refit.h"

#include <filesystem>

namespace bubblescope {

/// One JSON object a line: `name`, the scenario under `scenario` or `write`."scenario.json", and `measured` with
/// `step_time` and perhaps `peak_memory` and `memory_kind`. A run's source is its name up to the first '-'.
std::vector<MeasuredRun> readRunsFile(const std::filesystem::path& path);

} // namespace bubblescope
