#pragma once

#include "trace/recording.h"

#include <vector>

namespace bubblescope {

/// A profiler's step may hold several runs of the pipeline, for gradient accumulation, and runs of forwards only, for
/// validation. This drops the latter, and makes each of the former a step of its own. The events are in order of
/// their steps. Returns the most training runs that one step held.
int splitIntoRuns(std::vector<Worker>& pipeline);

} // namespace bubblescope
