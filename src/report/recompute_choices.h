#pragma once

#include "base/json.h"
#include "evaluate/evaluation.h"
#include "report/table.h"

namespace bubblescope {

/// What each way to recompute would free on one rank, and what it would cost the step.
struct RecomputeChoices {
    Table table;
    std::vector<Json> patches; ///< For each row, what to lay over the scenario.
};

/// Each choice is simulated. Those that cannot run, or that equal an earlier one, are left out. Typed stage times have
/// none.
RecomputeChoices recomputeChoices(const Evaluation& evaluation, int rank, const Progress& progress = {});

} // namespace bubblescope
