#pragma once

#include "scenario/scenario.h"

namespace bubblescope {

/// Turns a trace's stage costs into a layer profile, so that layers can be moved. A layer costs what it does on the
/// middle stages; what the first and last stage take beyond their layers is the head and the tail.
/// Refuses when the traced run's layer split is unknown.
Scenario withMeasuredLayerProfile(const Scenario& scenario);

} // namespace bubblescope
