#include "cli/input_options.h"
#include "cli/output_files.h"
#include "frameworks/registry.h"
#include "project/exporting.h"
#include "report/result_json.h"
#include "syntax/edit/unified_diff.h"
#include "syntax/files.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

struct ExportOptions : InputOptions {
    std::string framework;
    std::string into;
    bool isComplete = false;
    bool printsDiff = false;
    OutputFiles files;
};

/// The kinds of file that --into takes.
FrameworkSettings settingsFor(const Scenario& scenario, const ExportOptions& options, const Progress& progress) {
    if (options.into.empty()) {
        if (options.framework.empty()) {
            refuse("--to", "is missing. Name the framework, or give your own file with --into.");
        }
        return exportSettings(scenario, exportDialectNamed(options.framework),
                              options.isComplete ? ExportForm::Complete : ExportForm::ToPaste, progress);
    }
    FrameworkSettings settings = exportInto(scenario, options.into, readTextFile(options.into), progress);
    const ExportDialect& ofFile = *settings.dialect;
    if (!options.framework.empty() && options.framework != ofFile.key && options.framework != ofFile.checkedAs) {
        refuse("--into", "{} is a file of {}, but --to is {}. Give the file that the job is launched with.",
               options.into, ofFile.name, options.framework);
    }
    return settings;
}

/// As git wants it: from the present folder.
std::string pathInPatch(const std::filesystem::path& path) {
    const std::filesystem::path relative =
        std::filesystem::absolute(path).lexically_normal().lexically_relative(std::filesystem::current_path());
    return (relative.empty() || *relative.begin() == ".." ? path.filename() : relative).generic_string();
}

void runExport(ExportOptions& options, const Console& console) {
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
    withOrigins(scenario, [&] { settings = settingsFor(scenario, options, consoleProgress(console)); });
    const ExportDialect& dialect = *settings.dialect;
    const std::string original = options.into.empty() ? "\n" : readFileStart(options.into, limits::configBytes);
    const std::string text = withLineEndsOf(original, settings.text);
    const std::string diff = options.printsDiff ? unifiedDiff(pathInPatch(options.into), original, text) : "";
    options.files.write({{"--output", [&](const auto&) {
                              return isInPlace || !dialect.takesComments
                                         ? text
                                         : withLineEndsOf(original, markedSettings(settings.text));
                          }}});
    // An error in a file means that part of it was left out of the plan. With --into, reading back tells what remains.
    Diagnostics diagnostics;
    for (const ImportNote& note : scenario.provenance.notes) {
        if (note.severity == Severity::Error && options.into.empty()) {
            diagnostics.push_back({note.severity, note.key, note.message});
        }
    }
    if (options.json || !options.into.empty() || !output.empty() ||
        !dialect.takesComments) { // Else they are printed as comments.
        diagnostics.insert(diagnostics.end(), settings.notes.begin(), settings.notes.end());
    }
    if (options.json) {
        console.print({{"framework", dialect.key},
                       {"version", dialect.version},
                       {"settings", text},
                       {"diff", options.printsDiff ? Json(diff) : Json()},
                       {"exact", settings.isExact},
                       {"step_time", settings.stepTime ? Json(*settings.stepTime) : Json()},
                       {"diagnostics", diagnosticsJson(diagnostics)}});
        return;
    }
    if (options.printsDiff || output.empty()) {
        console.out << (options.printsDiff ? diff : text);
    }
    Console{console.err, console.err}.printDiagnostics(diagnostics);
}

} // namespace

void addExportCommand(CLI::App& app, const Console& console) {
    CLI::App* command =
        app.add_subcommand("export", "Print a plan as a framework's settings, or write it into your own file");
    const auto options = std::make_shared<ExportOptions>();
    options->addTo(*command);
    std::vector<std::string> names;
    for (const ExportDialect* dialect : exportDialects()) {
        names.emplace_back(dialect->key);
    }
    command->add_option("--to", options->framework, "The framework; with --into, that file's")
        ->type_name("FRAMEWORK")
        ->transform(CLI::IsMember(names, CLI::ignore_case));
    CLI::Option* into = command
                            ->add_option("--into", options->into,
                                         "Print your own script or config with the plan written in; its comments stay")
                            ->type_name("FILE");
    command->add_flag("--diff", options->printsDiff, "Print that as a patch for git apply")->needs(into);
    command->add_flag("--complete", options->isComplete, "Print a whole launch script or config, with the model")
        ->excludes(into);
    options->files.add(*command, "--output", OutputKind::Settings, "OUT", "Write to this file instead of printing");
    command->callback([options, &console] { runExport(*options, console); });
}

} // namespace bubblescope
