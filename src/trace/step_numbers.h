#pragma once

#include "trace/recording.h"

namespace bubblescope {

struct StepLength {
    std::optional<std::int64_t> stated;   ///< Forwards that a rank runs in one step, by the user's word.
    std::optional<std::int64_t> fallback; ///< Likewise by the scenario, for when nothing else tells.
};

/// Gives every event its step, drops those outside any, and sorts the rest by step and time. Steps come from the
/// events' own numbers, from step markers or optimiser steps, or from where the pipeline drains.
void numberSteps(std::vector<Worker>& pipeline, StepLength length);

} // namespace bubblescope
