#pragma once

#include "optimize/balance.h"
#include "optimize/balancing/problem.h"

namespace bubblescope {

/// The best plan that annealing finds within the options' budget, among those that their target can express.
PlanOutcome annealedPlan(const BalanceProblem& problem, const BalanceOptions& options);

} // namespace bubblescope
