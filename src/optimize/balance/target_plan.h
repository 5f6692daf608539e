#pragma once

#include "evaluate/evaluation.h"
#include "optimize/balance/balance.h"

namespace bubblescope {

// What keeps a model's balanced plan to its target's launch rules. Other costs are held to its PlanLimits only.

/// Refuses a layout that the target would not launch under any plan.
void requireLaunchableLayout(const Scenario& scenario, const Framework& target);

/// The same plan, with the recompute policy under which the target's modes are priced as they will run.
Scenario pricedForTarget(const Evaluation& start, const BalanceOptions& options);

/// Whether the target would launch the layout with layers in this mode.
bool launchesInMode(const Scenario& scenario, const Framework& target, RecomputeMode mode);

/// Where all layers have one mode, the plan with that as its recompute policy.
Scenario withOneRecomputeSetting(const Scenario& balanced, const LayerPlan& plan, const BalanceOptions& options);

} // namespace bubblescope
