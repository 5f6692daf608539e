#pragma once

#include "scenario/scenario.h"

#include <span>

namespace bubblescope {

/// Lays "dotted.key=VALUE" settings over a scenario. The value is JSON, else a string; null unsets the key.
Scenario withTypedSettings(const Scenario& base, std::span<const std::string> settings);

} // namespace bubblescope
