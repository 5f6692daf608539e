#pragma once

#include "estimate/layer_profile.h"
#include "schedule/layout.h"

namespace bubblescope {

/// Settings that were given but have no effect, and sizes that some frameworks refuse.
Diagnostics settingWarnings(const Scenario& scenario, const Layout& layout);

/// Settings that do not suit the device or the layers of an estimate.
Diagnostics profileWarnings(const Scenario& scenario, const LayerProfile& profile);

/// What the importers found in the scenario's files, and why its framework would not launch it.
Diagnostics importNotes(const Scenario& scenario);

} // namespace bubblescope
