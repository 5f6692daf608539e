#pragma once

#include "estimate/operator_rows.h"
#include "evaluate/explanation.h"
#include "report/table.h"

// An estimate as tables, for the terminal, the window and reports.
namespace bubblescope {

/// A row for each pipeline rank: forward, backward, recompute, each kind of traffic, optimiser and idle time.
Table rankSplitTable(const Explanation& explanation, Units units);

/// A row for each operator, in the order of `layer.operators`.
Table operatorTable(const LayerRows& layer, Units units);
Table collectiveTable(const LayerRows& layer, Units units);

} // namespace bubblescope
