#pragma once

#include "evaluate/evaluation.h"
#include "trace/traced_steps.h"

#include <span>

namespace bubblescope {

/// The plainest scenario of typed stage times that replays the shown step. Its costs are the median over `typical`,
/// unless only the shown step's own uneven micro-batches explain it. Every cost is a statistic of the blocks and of
/// the gaps between them; none is tuned to the step time.
Evaluation replayOf(const TracedStep& shown, std::span<const TracedStep> typical, std::string_view preferredSchedule,
                    const Progress& progress);

} // namespace bubblescope
