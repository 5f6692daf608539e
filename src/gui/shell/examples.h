#pragma once

#include "scenario/scenario.h"

#include <QString>

namespace bubblescope {

struct Example {
    std::string name; ///< Of its file in resources/examples.
    QString title;
    QString lesson;
    QString suggestion; ///< What to try once it is open.
};

/// From the simplest on.
std::vector<Example> examples();
Scenario exampleScenario(const std::string& name);

} // namespace bubblescope
