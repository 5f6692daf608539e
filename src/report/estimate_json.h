#pragma once

#include "base/json.h"
#include "report/report.h"

namespace bubblescope {

/// The `estimate` object of a result; null for costs that were not estimated.
Json estimateJson(const Evaluation& evaluation, const EstimateExtras& extras);

} // namespace bubblescope
