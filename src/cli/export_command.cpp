#include "cli/input_options.h"
#include "cli/output_files.h"
#include "frameworks/registry.h"
#include "optimize/express/framework_export.h"
#include "report/result_json.h"
#include "syntax/files.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

struct ExportOptions : InputOptions {
    std::string framework;
    std::string into;
    OutputFiles files;
};

std::string textWithin(const std::string& file, const ExportDialect& dialect, const FrameworkSettings& settings) {
    const std::string original = readTextFile(file);
    try {
        return dialect.updated(original, settings.text);
    } catch (const Refusal& refusal) {
        refuse("", "{}: {}", file, refusal.what());
    }
}

/// The kinds of file that --into takes.
std::string updatableFiles() {
    std::vector<std::string> kinds;
    for (const ExportDialect* dialect : exportDialects()) {
        if (dialect->updated != nullptr) {
            kinds.push_back(fmt::format("{} {}", dialect->name, dialect->form));
        }
    }
    return fmt::format("{}", fmt::join(kinds, " or "));
}

void runExport(ExportOptions& options, const Console& console) {
    const ExportDialect& dialect = exportDialectNamed(options.framework);
    if (!options.into.empty() && dialect.updated == nullptr) {
        refuse("--into", "updates a {} only. Leave it out, and paste the settings.", updatableFiles());
    }
    const Project project = options.project(console);
    const Scenario& scenario = project.scenarios[project.current];
    const std::string& output = options.files["--output"];
    std::error_code missing;
    const bool isInPlace = std::filesystem::equivalent(options.into, output, missing);
    if (isInPlace) {
        options.files.force();
    }
    options.files.protect(options.pathsBehind(project));
    FrameworkSettings settings;
    withOrigins(scenario, [&] { settings = exportSettings(scenario, dialect, consoleProgress(console)); });
    const std::string plain = options.into.empty() ? settings.text : textWithin(options.into, dialect, settings);
    const std::string original = options.into.empty() ? "\n" : readFileStart(options.into, limits::configBytes);
    const std::string text = withLineEndsOf(original, plain);
    options.files.write({{"--output", [&](const auto&) {
                              return isInPlace ? text : withLineEndsOf(original, markedSettings(plain));
                          }}});
    // An error in a file means that part of it was left out of the plan.
    Diagnostics diagnostics;
    for (const ImportNote& note : scenario.provenance.notes) {
        if (note.severity == Severity::Error) {
            diagnostics.push_back({note.severity, note.key, note.message});
        }
    }
    if (options.json || !options.into.empty() || !output.empty()) { // Else they are printed as comments.
        diagnostics.insert(diagnostics.end(), settings.notes.begin(), settings.notes.end());
    }
    if (options.json) {
        console.print({{"framework", options.framework},
                       {"version", settings.version},
                       {"settings", text},
                       {"exact", settings.isExact},
                       {"step_time", settings.stepTime ? Json(*settings.stepTime) : Json()},
                       {"diagnostics", diagnosticsJson(diagnostics)}});
        return;
    }
    if (output.empty()) {
        console.out << text;
    }
    Console{console.err, console.err}.printDiagnostics(diagnostics);
}

} // namespace

void addExportCommand(CLI::App& app, const Console& console) {
    CLI::App* command =
        app.add_subcommand("export", "Print the layout, split, recompute and schedule as a framework's settings");
    const auto options = std::make_shared<ExportOptions>();
    options->addTo(*command);
    std::vector<std::string> names;
    for (const ExportDialect* dialect : exportDialects()) {
        names.emplace_back(dialect->key);
    }
    command->add_option("--to", options->framework, "The framework")
        ->required()
        ->type_name("FRAMEWORK")
        ->transform(CLI::IsMember(names, CLI::ignore_case));
    command
        ->add_option(
            "--into", options->into,
            fmt::format("Print this {} with the settings written in; its comments and anchors stay", updatableFiles()))
        ->type_name("FILE");
    options->files.add(*command, "--output", OutputKind::Settings, "OUT", "Write to this file instead of printing");
    command->callback([options, &console] { runExport(*options, console); });
}

} // namespace bubblescope
