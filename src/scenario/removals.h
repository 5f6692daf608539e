#pragma once

#include "scenario/scenario.h"

#include <set>

namespace bubblescope {

/// The keys that the user unset. Each is recorded as an origin without a value, which a project file keeps.
std::set<std::string> removedKeys(const Scenario& scenario);

/// `after`, with a record of the keys that `before` had and it lacks, so that reloading the files leaves them out.
Scenario withRemovalsRecorded(Scenario after, const Scenario& before);

/// The scenario without these keys, and with a record of them.
Scenario withoutKeys(const Scenario& scenario, const std::set<std::string>& removed);

/// What an optimiser or a sweep made of `original`, as a scenario that keeps its name and its changes on a reload.
Scenario derivedScenario(const Scenario& result, const Scenario& original, const std::string& name);

} // namespace bubblescope
