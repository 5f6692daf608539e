#pragma once

#include "estimate/layer_profile.h"

namespace bubblescope {

/// The rule for summing layers: adds `count` of them to a stage, after those it has, and to the rank that holds it.
/// The kind must have the mode.
inline void addLayers(const LayerKind& kind, RecomputeMode mode, int count, PassCosts& stage, RankCosts& rank) {
    stage.addLayers(*kind.modes[mode], count);
    rank.staticMemory += kind.staticMemory * count;
    rank.parameters += kind.parameters * count;
    rank.optimizerTime += kind.optimizerTime * count;
}

} // namespace bubblescope
