#pragma once

#include "optimize/compare/compare.h"
#include "report/table.h"

namespace bubblescope {

/// Each rank's work, when it waits, why time is lost, and its memory.
enum class RankColumns { All, When, Why, Memory };
Table rankTable(const Analysis& analysis, const StageCosts& costs, RankColumns which = RankColumns::All);

/// The settings that were given, with where each came from.
Table setupTable(const Scenario& scenario);

/// One row for each variant.
Table comparisonTable(const Comparison& comparison);

} // namespace bubblescope
