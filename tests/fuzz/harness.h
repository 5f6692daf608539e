#pragma once

#include "scenario/scenario.h"

#include <string_view>

namespace bubblescope::fuzzing {

/// Each target defines this. Refusing the text is fine; any other exception, a crash or a hang is a finding.
void tryText(std::string_view text);

/// Neither a text file nor an argument holds a zero byte, so a target for those refuses one.
void requireText(std::string_view text);

/// Imports the text as load() would, but from memory.
void importText(std::string text);

/// Aborts unless the scenario survives being saved and opened.
void requireSavable(const Scenario& scenario);

} // namespace bubblescope::fuzzing
