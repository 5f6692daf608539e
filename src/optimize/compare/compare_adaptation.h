#pragma once

#include "evaluate/preparation.h"

// A fair comparison keeps the model the same, but per-stage settings are written for one placement. These cut the
// same model, in model order, into the stages of another. Each returns the scenario and, in words, what it adapted.
namespace bubblescope {

///  Schedules for several chunks get two where it has one.
std::pair<Scenario, std::string> underSchedule(const Prepared& base, const Schedule& schedule);

/// With a patch that may change the schedule, pp or vpp. Nothing is priced, so an edit need not wait.
std::pair<Scenario, std::string> withPipeline(const Scenario& original, const Json& patch);

} // namespace bubblescope
