#pragma once

#include "optimize/balance/problem.h"

namespace bubblescope {

/// No plan that fits is faster than this. It starts as the optimum of the linear program in which layers may be cut
/// into fractions and reordered, and rises by branching toward `reached`, the time of a known plan. Nothing if even
/// fractions do not fit, or if the program would be too large.
std::optional<double> planLowerBound(const BalanceProblem& problem, double reached, const Progress& progress);

} // namespace bubblescope
