#pragma once

#include "frameworks/megatron/megatron_launch.h"
#include "scenario/patch.h"
#include "syntax/shell/shell_script.h"
#include "syntax/source.h"

#include <filesystem>
#include <functional>
#include <map>
#include <set>

namespace bubblescope {

using SourcedTexts = std::map<std::filesystem::path, std::string>;

/// Reads a script or a bare list of flags. `sourced` gets the other files that were read for it.
ScriptReading readLaunchScript(std::string_view text, const std::filesystem::path& path, const Environment& variables,
                               SourcedTexts& sourced, const std::set<std::string>& unblamed = {});
bool isFlagList(std::string_view text);

/// What the user gives, then what the script exports, then what stands in the command itself, as after env.
Environment environmentOf(const ScriptReading& reading, std::string_view command, Environment given);

/// Tells what was assumed of the script. Variables in `askedFor` have an error of their own.
void noteGuesses(const ScriptReading& reading, const std::set<std::string>& askedFor, Patch& patch);

/// The last command of a script that passes a test.
struct FoundCommand {
    std::string text; ///< Empty if there is none.
    Environment environment;
    ScriptReading reading;
    SourcedTexts sourced;

    /// Records the other files, and tells what was assumed.
    void addTo(Patch& patch) const;
};
using CommandTest = bool (*)(std::string_view command);
FoundCommand findCommand(std::string_view text, const std::filesystem::path& path, const Environment& variables,
                         CommandTest isIt);
/// Never refuses.
bool startsCommand(const Source& source, CommandTest isIt);

} // namespace bubblescope
