#pragma once

#include "scenario/importer.h"

namespace bubblescope {

/// Sets training.lora.targets from the names of modules. One that is not known stops the figures.
void copyLoraTargets(const ConfigValue& modules, Patch& patch);

const Importer& adapterImporter();

} // namespace bubblescope
