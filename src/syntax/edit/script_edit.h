#pragma once

#include "syntax/edit/assignment.h"

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace bubblescope {

/// What a script would launch.
struct ScriptLaunch {
    std::string command; ///< Expanded, as in ScriptReading.
    std::map<std::string, std::string> environment;
};

struct ScriptToEdit {
    std::string text;
    bool isFlagList = false;
    std::function<ScriptLaunch(std::string_view text)> read;
    /// Whether the flag may change along with a variable, as a name for the run's folder may.
    std::function<bool(const std::string& flag)> mayFollow;
    std::vector<std::string> usualNeighbours; ///< Flags that a new one may stand beside.
    bool usesUnderscores = false;             ///< A new flag is written as --micro_batch_size.
};

/// Writes flags and environment variables into a script, by changing the variable where a value comes from one. Each
/// edit is kept only if reading the script again shows that it did what was meant, and nothing else. Refuses, with the
/// line, a flag for which there is no such edit.
std::string editedScript(const ScriptToEdit& script, Assignments settings);

/// A flag's value as its words; empty for a flag without one.
std::string flagValueText(const Json& value);

} // namespace bubblescope
