#pragma once

#include "frameworks/mindformers/cell_lists.h"
#include "frameworks/mindformers/offset_plan.h"

namespace bubblescope {

/// Sets the recompute plan. `sizes` are the layers of each stage as MindFormers counts them, and `decoders` the same
/// without the multi-token-prediction layers.
void readOverlappingCounts(const OffsetPlan& plan, const CellCounts& sizes, const CellCounts& decoders, Patch& patch);

} // namespace bubblescope
