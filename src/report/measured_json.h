#pragma once

#include "base/json.h"
#include "evaluate/evaluation.h"

namespace bubblescope {

/// The result's `measured` object; null when the scenario has no measured figure.
Json measuredJson(const Evaluation& evaluation);

} // namespace bubblescope
