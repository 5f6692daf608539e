#pragma once

#include "frameworks/megatron/front_end.h"

namespace bubblescope {

// What the configs of NeMo 2 and Megatron-Bridge have in common: Python objects, each with its class in `_target_`.

/// The class's name without its module.
std::string classOf(const ConfigValue& object);

/// LoRA's rank and modules. Adapters of another class stop the figures.
void addAdapters(const ConfigValue& peft, PythonSettings& settings);

/// Overlaps that the frameworks turn off by themselves where they cannot run.
void dropImpossibleOverlaps(PythonSettings& settings);

} // namespace bubblescope
