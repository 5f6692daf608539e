#pragma once

#include "scenario/scenario.h"

namespace bubblescope {

/// Whether the key can change a figure of this scenario.
bool settingApplies(const std::string& key, const Scenario& scenario);

} // namespace bubblescope
