#pragma once

#include "optimize/calibrate/measured_run.h"

#include <filesystem>

namespace bubblescope {

/// One JSON object a line: `name`, the scenario under `scenario` or `write`."scenario.json", and `measured` with
/// `step_time`, `out_of_memory`, `last_rank_allocated`, or `peak_memory` and `memory_kind`. Plans of one job share a
/// `group`. A run's source is its name up to the first '-'.
std::vector<MeasuredRun> readRunsFile(const std::filesystem::path& path);

} // namespace bubblescope
