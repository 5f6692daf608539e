#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace bubblescope {

/// What a script would do, found by reading it. Unknown values are marks (see unknown_value.h).
struct ScriptReading {
    /// Each command that it would start, expanded. A quoted element that holds spaces is no longer told apart.
    std::vector<std::string> commands;
    /// For each of them, the variables that the script exports to it.
    std::vector<std::map<std::string, std::string>> environments;
    /// The final value of each variable, in the order of their first assignment.
    std::vector<std::string> values;
    /// Variables that were taken as unset where a branch with settings hung on them.
    std::set<std::string> assumedUnset;
    /// Unset variables of which a test asked only whether they are set.
    std::set<std::string> testedForBeingSet;
    std::set<std::string> missingFiles;
    std::vector<std::string> unusedVariables;
    /// Lines that start with a flag, because the line before lacks its backslash. They were joined to it.
    std::vector<int> strayLines;
    /// Lines of commands that were taken to succeed, or whose output was unknown, where settings hung on them.
    std::set<int> guessedLines;
};

/// The text of a file that the script sources or starts, by the path as the script writes it.
using SourcedFileReader = std::function<std::optional<std::string>(const std::string&)>;

/// Follows assignments, arithmetic, if, case, loops, functions, subshells and other scripts; it runs nothing. `given`
/// are the user's variables, with "1" for the first argument, and `defaults` those of the job's environment. Nothing is
/// put down to the lack of a variable in `unblamed`.
ScriptReading readShellScript(std::string_view text, const std::map<std::string, std::string>& given,
                              const std::map<std::string, std::string>& defaults = {},
                              const SourcedFileReader& readSourced = {}, const std::set<std::string>& unblamed = {});

} // namespace bubblescope
