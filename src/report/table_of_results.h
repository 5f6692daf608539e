#pragma once

#include "optimize/compare/compare.h"
#include "report/table.h"

namespace bubblescope {

/// Each rank's work, when it waits, why time is lost, and its memory.
enum class RankColumns { All, When, Why, Memory };
Table rankTable(const Analysis& analysis, const StageCosts& costs, RankColumns which = RankColumns::All);

/// For the terminal: figures without their units, under titles that run on into the first row.
Table narrowRankTable(const Analysis& analysis, const StageCosts& costs);
/// When each rank of a measured step works and waits, for the terminal.
Table measuredRankTable(const Simulation& measured);

/// The settings that were given, with where each came from.
Table setupTable(const Scenario& scenario);

/// One row for each variant.
Table comparisonTable(const Comparison& comparison);

} // namespace bubblescope
