#pragma once

#include "simulate/timeline.h"

#include <functional>
#include <string>

namespace bubblescope {

/// Calls `visit` for the block's action, and for its backward if it is fused.
void forEachAction(const RankLanes& lanes, const Block& block, const std::function<void(Action)>& visit);

/// Sets the timeline's shape from its blocks. Returns, in words, the first thing that keeps it from being one whole
/// step, such as a missing action; empty when it is one.
[[nodiscard]] std::string findShape(Timeline& timeline);

} // namespace bubblescope
