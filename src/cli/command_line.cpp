#include "cli/command_line.h"

#include "base/resources.h"
#include "base/text.h"
#include "cli/input_options.h"

#include <CLI/CLI.hpp>

namespace bubblescope {
namespace {

constexpr int exitFailed = 1;
constexpr int exitRefused = 2;

constexpr const char* examples = R"(Examples:
  bubblescope                                open the window
  bubblescope train.yaml                     open it on a config
  bubblescope simulate train.yaml --set cluster.device=h100-80g --chart step.png
  bubblescope simulate --set parallel.pp=4 --set parallel.microbatches=8 --set stages.forward=1

'bubblescope COMMAND --help' lists a command's options, and 'bubblescope keys' every key for --set.
Exit codes: 0 done, even when a rank exceeds its memory; 2 refused.)";

/// A lone word that is no file is most likely a mistyped command.
void refuseMistypedCommand(const CLI::App& app, const std::vector<std::string>& files) {
    std::error_code error;
    if (files.empty() || files.front().find_first_of("./\\") != std::string::npos ||
        std::filesystem::exists(files.front(), error)) {
        return;
    }
    std::vector<std::string> names;
    for (const CLI::App* command : app.get_subcommands(nullptr)) {
        names.push_back(command->get_name());
    }
    refuse("", "'{}' is neither a command nor a file. {}", excerpt(files.front()), suggestion(files.front(), names));
}

/// SAPP writes some flags of several letters with one dash, which the parser takes only with two.
void lengthenSappFlags(std::vector<std::string>& arguments) {
    for (std::string& argument : arguments) {
        if (arguments.front() == "balance" &&
            (argument == "-mb" || argument == "-mem" || argument == "-lm" || argument == "-seq")) {
            argument.insert(0, "-");
        }
    }
}

int refused(const Console& console, std::string_view message) {
    console.err << "bubblescope: ";
    for (const std::string_view line : splitAt(message, "\n")) {
        console.err << printable(line) << '\n';
    }
    return exitRefused;
}

} // namespace

void addCommands(CLI::App& app, const Console& console) {
    for (const auto add : {addSimulateCommand, addInspectCommand, addCompareCommand, addSweepCommand, addBalanceCommand,
                           addSearchCommand, addAdviseCommand, addScaleCommand, addCalibrateCommand, addExportCommand,
                           addShardCommand, addGroupsCommand, addRefitCommand, addKeysCommand}) {
        add(app, console);
    }
}

int runCommandLine(std::vector<std::string> arguments, const Console& console, const WindowOpener& openWindow) {
    CLI::App app("Bubblescope shows where a distributed training step loses its time and memory.\nWith no command it "
                 "opens the window on the given files.\n",
                 "bubblescope");
    app.set_version_flag("--version", fmt::format("bubblescope {}", productVersion()));
    app.require_subcommand(0, 1);
    InputOptions windowInput;
    windowInput.addLayersTo(app);
    addCommands(app, console);
    app.footer(examples);
    app.parse_complete_callback([&] {
        if (!app.get_subcommands().empty() && !(windowInput.files.empty() && windowInput.settings.empty() &&
                                                windowInput.variables.empty() && windowInput.ignored.empty())) {
            refuse("", "the command must come first, before its files and options.");
        }
    });
    try {
        lengthenSappFlags(arguments);
        std::ranges::reverse(arguments);
        app.parse(arguments);
        if (!app.get_subcommands().empty()) {
            return console.out.flush() ? 0 : refused(console, "standard output could not be written.");
        }
        refuseMistypedCommand(app, windowInput.files);
        return openWindow ? openWindow(windowInput.request())
                          : refused(console, "this build has no window. Give a command; --help lists them.");
    } catch (const CLI::Success& request) {
        return app.exit(request, console.out, console.err);
    } catch (const CLI::ParseError& error) {
        return refused(console, fmt::format("{}\nAdd --help to see the options.", error.what()));
    } catch (const Refusal& refusal) {
        return refused(console, refusal.what());
    } catch (const std::bad_alloc&) {
        return refused(console, "this machine has too little memory for the job. Try fewer micro-batches or ranks.");
    } catch (const std::exception& error) {
        refused(console, fmt::format("the command failed: {}\nThe input is not known to be at fault.", error.what()));
        return exitFailed;
    }
}

} // namespace bubblescope
