#pragma once

#include "evaluate/interval.h"
#include "optimize/calibrate/refit.h"

namespace bubblescope {

/// Sets the weights of the doubts, the error between plans and the error of memory, from the predictions with each
/// source left out. `doubts` has an entry for each run. It also fills in each prediction's spread.
void fitRanges(Refit& result, std::span<const MeasuredRun> runs, std::span<const Doubts> doubts,
               std::span<const std::string> frameworks);

} // namespace bubblescope
