#pragma once

#include "estimate/costs.h"
#include "setup/resolution.h"

namespace bubblescope {

/// Everything up to the stage costs, with no order and no timeline yet.
struct Prepared : Resolution {
    std::optional<LayerProfile> profile; ///< Absent, like the plan, for typed stage times.
    LayerPlan plan;
    StageCosts costs;
};

Prepared prepare(Resolution resolution, const Pricing& pricing = {});

/// Never refuses: whatever is missing or wrong is a diagnostic under the key to fix.
Inspection inspect(const Scenario& scenario);

} // namespace bubblescope
