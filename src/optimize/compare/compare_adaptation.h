#pragma once

#include "evaluate/evaluation.h"

// A fair comparison keeps the model the same, but per-stage settings are written for one placement. These cut the
// same model, in model order, into the stages of another. Each returns the scenario and, in words, what it adapted.
namespace bubblescope {

/// `base` need only be prepared. Schedules for several chunks get two where it has one.
std::pair<Scenario, std::string> underSchedule(const Evaluation& base, const Schedule& schedule);

/// With a patch that may change the schedule, pp or vpp.
std::pair<Scenario, std::string> withPipeline(const Evaluation& base, const Json& patch);

} // namespace bubblescope
