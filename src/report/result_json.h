#pragma once

#include "base/json.h"
#include "evaluate/evaluation.h"

namespace bubblescope {

Json diagnosticsJson(const Diagnostics& diagnostics);
Json bubbleJson(const LostTime& bubble);

/// What `inspect --json` prints: scenario, derived, unpriced and diagnostics.
Json inspectionJson(const Scenario& scenario, const Inspection& inspection);

/// What `simulate --json` prints.
Json resultJson(const Evaluation& evaluation);

/// For each recompute mode, its layers by [chunk][rank].
Json planJson(const LayerPlan& plan, const Placement& placement);

} // namespace bubblescope
