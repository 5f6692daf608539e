#pragma once

#include "optimize/balance/balance.h"
#include "optimize/balance/problem.h"

namespace bubblescope {

/// The best plan that annealing finds within the options' budget, among those that their target can express.
PlanOutcome annealedPlan(const BalanceProblem& problem, const BalanceOptions& options);

} // namespace bubblescope
