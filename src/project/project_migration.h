#pragma once

#include "scenario/scenario.h"

#include <filesystem>

namespace bubblescope {

/// Version 1 has full paths, every variable's value, and no checksums. `folder` is the project's.
void migrateFromVersion1(Scenario& scenario, const std::filesystem::path& folder);

} // namespace bubblescope
