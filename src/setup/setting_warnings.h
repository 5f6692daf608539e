#pragma once

#include "frameworks/framework.h"
#include "schedule/layout.h"

namespace bubblescope {

/// Settings that were given but have no effect, and sizes that some frameworks refuse.
Diagnostics settingWarnings(const Scenario& scenario, const Layout& layout);

/// What the importers found in the scenario's files, and why its framework would not launch it.
Diagnostics importNotes(const Scenario& scenario, const Framework* framework);

} // namespace bubblescope
