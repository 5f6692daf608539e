#pragma once

#include "base/progress.h"
#include "frameworks/export_dialect.h"

namespace bubblescope {

/// Refuses a scenario whose layout is incomplete.
ExportPlan exportPlanOf(const Scenario& scenario);

/// The scenario's own plan, if the dialect can express it. Otherwise it simulates the plans that it can, takes the
/// fastest that launches and fits, and adds a note for each change.
ExportPlan nearestPlanIn(const ExportDialect& dialect, const Scenario& scenario, Diagnostics& notes,
                         const Progress& progress = {});

} // namespace bubblescope
