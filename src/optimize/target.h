#pragma once

#include "setup/setup.h"

#include <string>

namespace bubblescope {

// What the optimisers hold a plan to: a framework, and a margin of memory.

/// A model's scenario that names no framework gets this one or, for null, the usual one of its devices. A job whose
/// file is DeepSpeed's or HyperParallel's gets no usual one, since it has a framework already.
Scenario withFrameworkNamed(const Scenario& scenario, const Framework* framework = nullptr);

/// The sentences that say so beside a result. `target` is null for any framework.
std::string termsOfPlan(const Scenario& scenario, const Framework* target, const Setup& setup);

} // namespace bubblescope
