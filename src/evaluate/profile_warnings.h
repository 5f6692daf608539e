#pragma once

#include "estimate/layer_profile.h"
#include "scenario/scenario.h"

namespace bubblescope {

/// Settings that do not suit the device or the layers of an estimate.
Diagnostics profileWarnings(const Scenario& scenario, const LayerProfile& profile);

} // namespace bubblescope
