#pragma once

#include "base/diagnostic.h"
#include "schedule/layout.h"

namespace bubblescope {

/// Warns of settings that differ from their default and that this scenario's costs do not read. A framework's config
/// states all of its options, used or not, so values that came from one are passed over.
Diagnostics idleSettings(const Scenario& scenario, const Layout& layout);

/// The trace then gives the costs of the replay, and the model and its settings those of the prediction.
bool hasPredictionBesideTrace(const Scenario& scenario);

} // namespace bubblescope
