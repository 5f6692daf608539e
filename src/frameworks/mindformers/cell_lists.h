#pragma once

#include "scenario/patch.h"
#include "schedule/placement.h"

// MindFormers' lists of a value for each [chunk][rank].
namespace bubblescope {

using CellCounts = std::vector<int>;

bool hasRowLists(const ConfigValue& value);

/// Whether a list has a value for each rank and, if nested, a row for each chunk. If not, it leaves an error.
bool fitsPlacement(const ConfigValue& value, const Placement& placement, Key key, Patch& patch);

/// The value for each cell. A lone value or a flat list is repeated.
std::vector<ConfigValue> valuesByCell(const ConfigValue& value, const Placement& placement);

CellCounts inStageOrder(const CellCounts& byCell, const Placement& placement);

} // namespace bubblescope
