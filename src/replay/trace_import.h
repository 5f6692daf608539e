#pragma once

#include "base/json.h"
#include "base/progress.h"
#include "scenario/scenario.h"

#include <filesystem>
#include <span>

namespace bubblescope {

/// Reads the files and folders of one run, and returns the patch for layered() that makes a scenario its replay.
/// `context` holds all the other layers and settings: measured.options, and the layout where the trace lacks it.
Json importTrace(std::span<const std::filesystem::path> paths, const Scenario& context, const Progress& progress = {});

/// Reads the scenario's trace again, which it must have. The user's own what-ifs stay on top.
Scenario withTraceRead(const Scenario& scenario, const Progress& progress = {});

/// Does that if measured.options have changed since; else returns the scenario as it is.
Scenario withTraceRefreshed(const Scenario& scenario, const Progress& progress = {});

} // namespace bubblescope
