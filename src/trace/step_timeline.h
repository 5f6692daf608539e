#pragma once

#include "simulate/timeline.h"
#include "trace/recording.h"

#include <span>

namespace bubblescope {

/// One step's events, by rank.
using StepEvents = std::vector<std::span<const TraceEvent>>;

/// `rows` has the action of each compute event. Returns what keeps the events from being a whole step, or nothing.
std::string buildTimeline(const StepEvents& events, const std::vector<Row>& rows, Timeline& timeline);

} // namespace bubblescope
