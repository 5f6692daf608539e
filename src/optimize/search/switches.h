#pragma once

#include "frameworks/framework.h"

namespace bubblescope {

/// The overlaps and the dispatcher that a search may choose: those that the framework has and the scenario does not
/// give. A free search also takes those that only a file gives. It unsets them in the scenario.
Switches takeOpenSwitches(Scenario& scenario);

/// Turns on each that has traffic to hide in this layout, and that the framework would launch.
void turnOn(Switches open, Scenario& scenario);

/// Turns off again each that does not shorten the step.
void keepOnlyGains(Switches open, Scenario& scenario);

} // namespace bubblescope
