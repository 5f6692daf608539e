#pragma once

#include "scenario/patch.h"

namespace bubblescope {

/// Sets memory_limit from MindSpore's cap, unless the device that the other layers choose has less memory, or
/// is no Ascend.
void copyDeviceMemory(const ConfigValue& cap, const Scenario& whole, Patch& patch);

} // namespace bubblescope
