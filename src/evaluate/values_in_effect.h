#pragma once

#include "evaluate/preparation.h"

namespace bubblescope {

/// The value that an unset key stands for, or words for it; null where there is none, or it is not known yet.
/// `prepared` may be null, or of the scenario before the last edit.
Json valueInEffect(const std::string& key, const Scenario& scenario, const Derived& derived, const Prepared* prepared);

/// In the window a search is free of the scenario's own layout, unless search.free says otherwise.
bool searchKeepsOwnValues(const Scenario& scenario);

} // namespace bubblescope
