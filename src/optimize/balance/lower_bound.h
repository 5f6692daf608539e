#pragma once

#include "optimize/balance/problem.h"

namespace bubblescope {

/// No plan that fits is faster than this: the optimum of the linear program in which layers may be cut into
/// fractions and reordered. Nothing if even that does not fit, or if the program would be too large.
std::optional<double> planLowerBound(const BalanceProblem& problem, const Progress& progress);

} // namespace bubblescope
