#pragma once

#include "frameworks/framework.h"
#include "scenario/scenario.h"

namespace bubblescope {

/// Why the framework would not launch the scenario, in the keys of the files that the values came from, each with a
/// fix. Empty without a framework or a parallel.zero_engine.
Diagnostics launchProblems(const Scenario& scenario, const Framework* framework);

/// The errors among them, under the scenario's own framework.
Diagnostics launchErrors(const Scenario& scenario);

/// Only the keys of those errors, which is much quicker.
std::vector<std::string> keysAgainstLaunch(const Scenario& scenario);

/// The split that the framework would choose for the scenario's model; empty if it can be told any.
std::vector<int> ownSplitOf(const Scenario& scenario, const Framework* framework);
/// The scenario with that split, unless it has one.
Scenario withOwnSplit(Scenario scenario, const Framework* framework);

/// See Framework::mendLaunch.
void mendLaunch(Scenario& scenario, const Framework* framework);

/// Whether the schedule is one of those that, in whole groups of pp micro-batches, are the same interleaved order.
bool isPlainInterleaving(std::string_view schedule);

} // namespace bubblescope
