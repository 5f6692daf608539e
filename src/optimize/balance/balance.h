#pragma once

#include "evaluate/evaluation.h"
#include "frameworks/framework.h"

namespace bubblescope {

struct BalanceOptions {
    const Framework* target = nullptr;      ///< It must launch the plan, and be able to express it. Null for any plan.
    std::optional<RecomputeMode> fixedMode; ///< Moves layers only, all of them in this mode.
    double effort = 1;                      ///< A factor on the work budget. The same effort gives the same answer.
    std::optional<double> timeLimit;        ///< Seconds to run for instead.
    bool findsBound = true;
    Progress progress;
};

struct BalanceResult {
    Scenario scenario; ///< The original with the plan written in.
    Units units = Units::UsersOwn;
    double stepTime = 0;
    bool fits = true;
    std::optional<double> originalStepTime; ///< Absent when the original's own plan cannot be simulated.
    bool originalFits = true;
    std::optional<double> lowerBound; ///< No plan that fits is faster.
    Diagnostics diagnostics;          ///< When nothing fits: by how much, where, and what would help.

    bool keepsMargin = true;
    std::string terms; ///< See termsOfPlan().

    /// The gain over the original, and the gap to the bound, in words.
    [[nodiscard]] std::string summary() const;
};

/// Chooses each stage's layers and their recompute modes to minimise the simulated step time within memory.
BalanceResult balance(const Scenario& scenario, const BalanceOptions& options = {});

} // namespace bubblescope
