#include "base/text.h"
#include "frameworks/megatron/job_size.h"
#include "frameworks/megatron/launch_script.h"
#include "frameworks/megatron/megatron_files.h"
#include "frameworks/megatron/megatron_launch.h"
#include "frameworks/megatron/megatron_patch.h"
#include "scenario/importer.h"
#include "syntax/edit/script_edit.h"
#include "syntax/files.h"
#include "syntax/shell/shell_script.h"
#include "syntax/shell/shell_variables.h"
#include "syntax/shell/shell_words.h"
#include "syntax/shell/unknown_value.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace bubblescope {
namespace {

bool isMegatronScript(const Source& source) {
    if (source.syntax() == Syntax::Other) {
        return mentionsMegatronFlag(source.text()) || startsCommand(source, mentionsMegatronFlag);
    }
    return source.syntax() != Syntax::JsonText &&
           source.text().find("\n--num-layers ") != std::string::npos; // Under a title.
}

struct LaunchCommand {
    MegatronArgs args;
    std::string_view command;
    std::size_t runs = 0; ///< The differing commands that look like a launch, this one included.
};

/// The last of the commands with the most flags. A file that only defines them, for another to source, has none.
LaunchCommand launchOf(const ScriptReading& reading) {
    LaunchCommand launch;
    std::map<std::string, int> flagsOfCommands;
    for (const std::string& command : reading.commands) {
        if (mentionsMegatronFlag(command)) {
            MegatronArgs args;
            args.addCommandLine(command);
            flagsOfCommands[args.outline()] = args.shapingFlags();
            if (args.shapingFlags() >= std::max(launch.args.shapingFlags(), 1)) {
                launch = {std::move(args), command};
            }
        }
    }
    const int most = launch.args.shapingFlags();
    launch.runs = std::ranges::count_if(flagsOfCommands, [&](const auto& entry) { return 2 * entry.second > most; });
    if (most == 0) {
        for (const std::string& value : reading.values) {
            launch.args.addCommandLine(value);
        }
    }
    return launch;
}

/// A variable that nothing sets adds no flags, unless it may come from a file that is missing.
void noteUnknownFlags(const ScriptReading& reading, const MegatronArgs& args, Patch& patch) {
    for (const std::string& name : args.unknownFlagSources()) {
        if (name.empty()) {
            patch.unpriced("command-output",
                           "The launch takes flags from a command, which is not run. Write them in the file.");
        } else if (!reading.missingFiles.empty()) {
            patch.unpriced('$' + excerpt(name),
                           "The launch takes flags from it, and it may be set in a sourced file that is missing. Put "
                           "that file beside the script, or give the variable with --env.");
        } else {
            patch.warn("",
                       "the launch takes words from ${}, taken here as not set. If your launch sets it, give it too "
                       "(option --env).",
                       excerpt(name));
        }
    }
}

struct ScriptImport { // NOLINT(bugprone-exception-escape): Json's destructor allocates.
    ScriptReading reading;
    MegatronArgs args;
    std::size_t runs = 0;
    Patch patch;

    [[nodiscard]] bool lacks(const std::string& variable) const {
        return reading.assumedUnset.contains(variable) || args.unknownFlagSources().contains(variable) ||
               std::ranges::any_of(args.unknownNeeded(), [&](const MegatronArgs::Unknown& unknown) {
                   return std::ranges::count(unknown.variables, variable) > 0;
               });
    }
};

ScriptImport importScript(const Source& source, const ImportContext& context, const std::set<std::string>& unblamed) {
    SourcedTexts sourced;
    const ScriptReading reading = readLaunchScript(source.text(), source.path(), context.variables, sourced, unblamed);
    auto [args, command, runs] = launchOf(reading);
    if (args.shapingFlags() == 0) {
        refuse("", "the script passes none of Megatron-LM's flags, such as --num-layers, to a command. {}",
               reading.missingFiles.empty()
                   ? "Give the file that holds them."
                   : fmt::format("Put {}, which it needs, beside it.", excerpt(*reading.missingFiles.begin())));
    }
    std::string scripts = source.text(); // A wrapper may leave the #SBATCH lines to the script that it submits.
    for (const auto& [path, text] : sourced) {
        scripts.insert(0, text + '\n');
    }
    addJobSize(scripts, command, args);
    Patch patch = megatronPatch(source, args, context.whole);
    readMegatronLaunch(args, environmentOf(reading, command, context.variables), patch);
    for (const auto& [path, text] : sourced) {
        patch.addSource(path, text);
    }
    return {reading, std::move(args), runs, std::move(patch)};
}

/// Variables that the script only tests for being set, as it does secrets. Nobody is asked for their values.
struct Switches {
    std::set<std::string> all;
    std::set<std::string> withEffect;
};

/// Reads the script again with each of them set, to a value that is not known.
Switches switchesOf(const Source& source, const ImportContext& context, const ScriptImport& unset) {
    int readingsLeft = 24;
    Switches switches;
    for (const std::string& name : unset.reading.testedForBeingSet) {
        if (name.empty() || !unset.lacks(name)) {
            continue;
        }
        ImportContext withIt = context;
        withIt.variables[name] = unknownResult({name});
        std::optional<ScriptImport> set;
        try {
            set = readingsLeft-- > 0 ? std::optional(importScript(source, withIt, {})) : std::nullopt;
        } catch (const Refusal&) { // Setting it has an effect, then.
        }
        if (!set || !set->lacks(name)) {
            switches.all.insert(name);
            if (!set || set->patch != unset.patch) {
                switches.withEffect.insert(name);
            }
        }
    }
    return switches;
}

std::vector<Patch> readMegatronScript(const Source& source, const ImportContext& context) {
    ScriptImport script = importScript(source, context, {});
    const Switches switches = switchesOf(source, context, script);
    if (!switches.all.empty()) {
        script = importScript(source, context, switches.all);
    }
    Patch& patch = script.patch;
    if (!switches.withEffect.empty()) {
        patch.warn("",
                   "branches that set values test {}, taken here as not set. If your launch sets one, say so with "
                   "--env NAME=1; its real value is not needed.",
                   excerpt(fmt::format("{}", fmt::join(switches.withEffect, ", "))));
    }
    std::set<std::string> askedFor;
    for (const MegatronArgs::Unknown& unknown : script.args.unknownNeeded()) {
        askedFor.insert(unknown.variables.begin(), unknown.variables.end());
    }
    noteGuesses(script.reading, askedFor, patch);
    noteUnknownFlags(script.reading, script.args, patch);
    judgeTypedFlags(script.args, patch);
    if (script.runs > 1) {
        patch.warn("", "the script launches {} runs. The figures are for the last of those with the most settings.",
                   script.runs);
    }
    return {patch};
}

} // namespace

const Importer& megatronScriptImporter() {
    static constexpr Importer importer{"Megatron-LM flags or launch script", isMegatronScript, readMegatronScript,
                                       true};
    return importer;
}

std::string editedMegatronScript(const Source& source, Assignments flags, const Environment& variables) {
    const auto read = [&](std::string_view text) {
        SourcedTexts sourced;
        const ScriptReading reading = readLaunchScript(text, source.path(), variables, sourced, {});
        const std::string_view command = launchOf(reading).command;
        return ScriptLaunch{command.empty() ? fmt::format("{}", fmt::join(reading.values, " ")) : std::string(command),
                            environmentOf(reading, command, {})};
    };
    const auto mayFollow = [](const std::string& flag) {
        return std::ranges::count(megatronOptions().json().at("priced"), Json(flag)) == 0;
    };
    return editedScript({source.text(),
                         isFlagList(source.text()),
                         read,
                         mayFollow,
                         {"--pipeline-model-parallel-size", "--tensor-model-parallel-size", "--global-batch-size",
                          "--micro-batch-size", "--seq-length", "--num-layers", "--hidden-size"}},
                        flags);
}

const Importer& anyScriptImporter() {
    static constexpr Importer importer{
        .name = "script",
        .recognises = [](const Source& source) { return source.text().starts_with("#!"); },
        .read = readMegatronScript,
        .usesOtherLayers = true,
        .isLastResort = true};
    return importer;
}

} // namespace bubblescope
