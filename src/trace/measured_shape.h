#pragma once

#include "simulate/timeline.h"

#include <string>

namespace bubblescope {

/// Sets the timeline's shape from its blocks. Returns, in words, the first thing that keeps it from being one whole
/// step, such as a missing action; empty when it is one.
[[nodiscard]] std::string findShape(Timeline& timeline);

} // namespace bubblescope
