#pragma once

#include "scenario/measurement.h"
#include "trace/step_timeline.h"

namespace bubblescope {

/// What a step's kernels and its optimiser add up to. The kernels themselves are not kept.
StepSums stepSumsOf(const std::vector<Worker>& pipeline, const StepEvents& events, const Timeline& timeline);

/// As KernelSum::pass has it.
std::string passLetterOf(ActionKind kind);

} // namespace bubblescope
