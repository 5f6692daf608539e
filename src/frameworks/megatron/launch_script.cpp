#include "frameworks/megatron/launch_script.h"

#include "base/text.h"
#include "frameworks/megatron/job_size.h"
#include "syntax/files.h"
#include "syntax/files_nearby.h"
#include "syntax/shell/shell_variables.h"
#include "syntax/shell/shell_words.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace bubblescope {
namespace {

/// A bare list of flags is no script: it spans lines freely, and | and brackets are plain text in it.
ScriptReading readFlagList(std::string_view text, const std::map<std::string, std::string>& given) {
    ShellVariables variables(given);
    std::string line;
    for (const std::string_view word : shellWords(text)) {
        if (shellWordLength(word, "") > word.size()) {
            refuse("", "line {}: a quote or bracket is not closed. Close it, or remove it.",
                   1 + std::count(text.data(), word.data(), '\n'));
        }
        line += variables.expand(word) + ' ';
    }
    return ScriptReading{.commands = {line}, .unusedVariables = variables.unusedGiven()};
}

std::string listed(const auto& names) {
    return excerpt(fmt::format("{}", fmt::join(names, ", ")));
}

} // namespace

bool isFlagList(std::string_view text) {
    const std::vector<std::string_view> words = shellWords(text);
    return !words.empty() && words[0].starts_with("--");
}

ScriptReading readLaunchScript(std::string_view text, const std::filesystem::path& path, const Environment& variables,
                               SourcedTexts& sourced, const std::set<std::string>& unblamed) {
    const auto readNearby = [&](const std::string& name) -> std::optional<std::string> {
        const auto found = findNearby(path, name);
        return found ? std::optional(sourced[*found] = readTextFile(*found)) : std::nullopt;
    };
    return isFlagList(text) ? readFlagList(text, variables)
                            : readShellScript(text, variables, slurmVariablesOf(text), readNearby, unblamed);
}

Environment environmentOf(const ScriptReading& reading, std::string_view command, Environment given) {
    for (std::size_t index = 0; index < reading.environments.size(); ++index) {
        if (reading.commands[index].data() == command.data()) {
            for (const auto& [name, value] : reading.environments[index]) {
                given[name] = value;
            }
        }
    }
    for (const std::string_view word : splitAt(command, " ,")) {
        if (const std::size_t name = shellNameLength(word); name > 0 && word.substr(name).starts_with('=')) {
            given[std::string(word.substr(0, name))] = word.substr(name + 1);
        }
    }
    return given;
}

void noteGuesses(const ScriptReading& reading, const std::set<std::string>& askedFor, Patch& patch) {
    std::set<std::string> assumed = reading.assumedUnset;
    std::erase_if(assumed, [&](const std::string& name) { return askedFor.contains(name); });
    if (!assumed.empty()) {
        patch.warn("",
                   "branches that set values test {}, taken here as not set. If your launch sets one, give it too "
                   "(option --env).",
                   listed(assumed));
    }
    if (!reading.guessedLines.empty()) {
        patch.warn("",
                   "the test on line {} chooses settings, but cannot be decided without running it. A command is taken "
                   "to succeed: check the values that it sets.",
                   listed(reading.guessedLines));
    }
    if (!reading.missingFiles.empty()) {
        patch.warn("", "it sources or starts {}, which was not found beside it. Whatever is set there is missing here.",
                   listed(reading.missingFiles));
    }
    std::vector<std::string> unused = reading.unusedVariables;
    std::erase_if(unused, isAskedOfEnvironment);
    if (!unused.empty()) {
        patch.warn("",
                   "the value given for {} has no effect: the file never reads it, or sets it itself. Change the "
                   "setting instead.",
                   listed(unused));
    }
    if (!reading.strayLines.empty()) {
        patch.error(
            "",
            "line {} starts with a flag, so the shell would not pass it on. End the line before with a backslash, and "
            "put no comment between them. The figures include it.",
            reading.strayLines[0]);
    }
}

void FoundCommand::addTo(Patch& patch) const {
    for (const auto& [path, itsText] : sourced) {
        patch.addSource(path, itsText);
    }
    noteGuesses(reading, {}, patch);
}

FoundCommand findCommand(std::string_view text, const std::filesystem::path& path, const Environment& variables,
                         CommandTest isIt) {
    FoundCommand found;
    found.reading = readLaunchScript(text, path, variables, found.sourced);
    const std::vector<std::string>& commands = found.reading.commands;
    if (const auto last = std::find_if(commands.rbegin(), commands.rend(), isIt); last != commands.rend()) {
        found.text = *last;
        found.environment = environmentOf(found.reading, *last, variables);
    }
    return found;
}

bool startsCommand(const Source& source, CommandTest isIt) {
    try {
        return source.syntax() == Syntax::Other && !findCommand(source.text(), source.path(), {}, isIt).text.empty();
    } catch (const Refusal&) {
        return false;
    }
}

} // namespace bubblescope
