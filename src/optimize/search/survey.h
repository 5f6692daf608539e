#pragma once

#include "optimize/search/explorer.h"
#include "optimize/search/search.h"

namespace bubblescope {

inline constexpr const char* droppedForTime = "not reached within the time limit";

/// What a visit of a whole space found. Its candidates point into the space.
struct Survey {
    Ranking ranking;
    Tally tally;
};

/// Bounds every sizing of the scenario's space, and explores those that could still enter the ranking.
Survey surveyOf(const LayoutSpace& space, const Scenario& scenario, const SearchOptions& options);

} // namespace bubblescope
