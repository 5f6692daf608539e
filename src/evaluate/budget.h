#pragma once

#include "evaluate/explanation.h"

namespace bubblescope {

/// The whole run, for training.token_budget.
struct Budget {
    double days = 0; ///< With checkpoints, failures and restarts.
    double deviceHours = 0;
    std::optional<double> cost;
    std::optional<double> energyMwh;          ///< Of the devices at their power limit, without hosts and cooling.
    double goodput = 1;                       ///< The share of the time that makes progress.
    std::optional<double> checkpointInterval; ///< The best one, in seconds of training.
    Bracket range{1, 1};                      ///< Factors on the time and the cost, from the step's range.
};

/// Nothing without a token budget, or for a step that is no estimate in seconds. Refuses a run that fails so often
/// that it never ends.
std::optional<Budget> budgetOf(const Evaluation& evaluation, const std::optional<Explanation>& explanation);

} // namespace bubblescope
