#pragma once

#include "base/progress.h"
#include "scenario/scenario.h"

#include <set>

namespace bubblescope {

/// The scenario's files read again, under the settings that came from no file, and without those that were removed.
Scenario reloaded(const Scenario& scenario, const Progress& progress = {});

/// The dotted keys whose values differ.
std::set<std::string> changedKeys(const Scenario& before, const Scenario& after);

/// Which settings a reload changed, and which stay unset.
std::string reloadInWords(const Scenario& before, const Scenario& after);

/// Whether files that give `alone` by themselves are meant to complete or change `current`, rather than to stand
/// beside it.
bool belongsOver(const Scenario& alone, const Scenario& current);

} // namespace bubblescope
