#pragma once

#include "base/json.h"
#include "evaluate/evaluation.h"

namespace bubblescope {

/// The parts of an estimate that are told only on request.
struct EstimateExtras {
    bool operators = false;
    bool fusion = false;
};

/// The `estimate` object of a result; null for costs that were not estimated.
Json estimateJson(const Evaluation& evaluation, const EstimateExtras& extras = {});

} // namespace bubblescope
