#pragma once

#include "estimate/operator_rows.h"
#include "evaluate/explanation.h"
#include "report/table.h"

// An estimate as tables, for the terminal, the window and reports.
namespace bubblescope {

inline constexpr const char* rankSplitCaption = "By kind of work, with traffic that no compute hides:";
/// For a view that shows the table by itself.
inline constexpr const char* rankSplitNote = "A row adds up to the step; traffic is what no compute hides.";

/// A row for each pipeline rank: forward, backward, recompute, each kind of traffic, optimiser and idle time.
Table rankSplitTable(const Explanation& explanation, Units units);

/// A row for each operator, in the order of `layer.operators`.
Table operatorTable(const LayerRows& layer, Units units);
Table collectiveTable(const LayerRows& layer, Units units);

/// A layer's operators and exposed collectives, forward and backward together, the longest first.
Table layerShareTable(const LayerRows& layer, Units units);

} // namespace bubblescope
