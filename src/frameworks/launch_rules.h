#pragma once

#include "scenario/scenario.h"

namespace bubblescope {

/// The schedules that a framework has, the usual ones first.
std::vector<std::string_view> schedulesOf(Framework framework);

/// Why the scenario's framework would not launch it, in the keys of the files that the values came from, each with a
/// fix. Empty for a scenario that names no framework and came from no framework's file. Never refuses.
Diagnostics launchProblems(const Scenario& scenario);

} // namespace bubblescope
