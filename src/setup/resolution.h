#pragma once

#include "setup/model_facts.h"
#include "setup/setup.h"

namespace bubblescope {

/// What follows from a scenario without simulating it.
struct Derived : ModelFacts {
    std::optional<int> microbatches;
    std::optional<int> devices;
    std::optional<Matrix> layersPerStage;
};

struct Inspection {
    Derived derived;
    Diagnostics diagnostics;
};

/// A complete scenario with its setup, and all that can be said of it before anything is priced.
struct Resolution : Inspection, Setup {
    Scenario scenario;
};

/// Refuses as setupOf() does.
Resolution resolve(const Scenario& scenario, FrameworkList known = frameworks());

/// What each part of an incomplete or wrong scenario still determines. `cause` is why it is refused.
Inspection partialInspection(const Scenario& scenario, const Diagnostic& cause);

/// One error for a key is enough, and the earliest is in the user's own keys.
void addOnce(Diagnostics& diagnostics, const Diagnostics& more);

} // namespace bubblescope
