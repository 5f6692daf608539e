#pragma once

#include "base/progress.h"
#include "scenario/scenario.h"

#include <string>
#include <utility>

namespace bubblescope {

/// The adapted scenario with the layer split that suits its schedule, and its note saying so, if that is clearly
/// better. One recompute setting for all layers stays as it is.
std::pair<Scenario, std::string> withBestSplit(std::pair<Scenario, std::string> adapted, const Progress& progress);

} // namespace bubblescope
