#pragma once

#include "evaluate/preparation.h"

namespace bubblescope {

/// The value that an unset key stands for, or words for it; null where there is none, or it is not known yet.
/// `prepared` may be null, or of the scenario before the last edit.
Json valueInEffect(const std::string& key, const Scenario& scenario, const Derived& derived, const Prepared* prepared);

} // namespace bubblescope
