#pragma once

#include "formats/patch.h"

namespace bubblescope {

/// Sets memory_limit from MindSpore's cap on a device's memory, such as "58GB".
void copyDeviceMemory(const ConfigValue& cap, Patch& patch);
/// The same, unless the device that the other layers choose has less memory than the cap.
void copyDeviceMemory(const ConfigValue& cap, const Scenario& whole, Patch& patch);

} // namespace bubblescope
