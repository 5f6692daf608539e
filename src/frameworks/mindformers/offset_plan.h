#pragma once

#include "scenario/patch.h"
#include "schedule/placement.h"

namespace bubblescope {

/// A layer split and recompute plan in MindFormers' notation, which HyperParallel and SAPP share.
struct OffsetPlan {
    ConfigValue offset;
    ConfigValue full;
    ConfigValue select;
    ConfigValue comm;
    Placement placement;
    std::optional<int> layers; ///< Decoder layers.
    int mtpLayers = 0;         ///< Multi-token-prediction layers that the offsets count too.
    bool needsOffset = true;   ///< A missing offset means 0, not "as even as possible".
    bool listsLayerIndices = false;
};

/// Sets the split and the recompute plan. A plan that would not launch gives an error note and an even split.
void readOffsetPlan(const OffsetPlan& plan, Patch& patch);

/// The [chunk][rank] offsets that give these layers by stage; flat when each rank holds one chunk.
std::string offsetText(std::span<const int> byStage, const Placement& placement);

/// Counts by stage as "[1, 2]" or, with several chunks, "[[1, 2], [3, 4]]".
std::string countsText(std::span<const int> byStage, const Placement& placement);

} // namespace bubblescope
