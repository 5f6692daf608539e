#include "cli/input_options.h"
#include "cli/output_files.h"
#include "frameworks/registry.h"
#include "optimize/calibrate/calibration_transfer.h"
#include "optimize/calibrate/runs_file.h"
#include "project/calibration_profile.h"
#include "report/result_json.h"
#include "scenario/scenario_json.h"
#include "scenario/settings.h"
#include "setup/setting_warnings.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

struct CalibrateOptions {
    InputOptions input;
    std::vector<std::string> runs;
    std::optional<double> stepTime;
    std::optional<double> peakMemory;
    OutputFiles files;
    std::string crossCheck;

    /// The files' own scenarios or, with --run, one for each run. The figures on the command line are the current
    /// one's.
    [[nodiscard]] Project project(const Console& console) const {
        Project result = runs.empty() ? input.project(console) : Project();
        for (const auto& [key, value] : {std::pair("step_time", stepTime), {"peak_memory", peakMemory}}) {
            if (value) {
                Scenario& current = result.scenarios[result.current];
                current = withTypedSettings(current, std::vector{fmt::format("measured.{}={}", key, *value)});
            }
        }
        for (const std::string& run : runs) {
            InputOptions layers = input;
            layers.files.push_back(run);
            const Project loaded = layers.project(console);
            result.scenarios.push_back(loaded.scenarios[loaded.current]);
        }
        return result;
    }

    /// Of a project, every scenario that has a measurement, unless the command line speaks of one.
    [[nodiscard]] std::vector<Scenario> measuredRuns(const Project& project) const {
        std::vector<Scenario> measured = project.scenarios;
        if (runs.empty()) {
            std::erase_if(measured, std::not_fn(hasMeasurement));
            if (measured.empty() || !input.scenario.empty() || stepTime || peakMemory) {
                return {project.scenarios[project.current]};
            }
        }
        return measured;
    }

    /// Runs that are saved into a project which they were read from go after its own scenarios.
    [[nodiscard]] Project toSave(const Project& calibrated) const {
        if (runs.empty() || !files.updatesInput("--save") || !isProjectFile(files["--save"])) {
            return calibrated;
        }
        Project whole = load({{files["--save"]}});
        whole.current = static_cast<int>(whole.scenarios.size());
        whole.scenarios.insert(whole.scenarios.end(), calibrated.scenarios.begin(), calibrated.scenarios.end());
        return whole;
    }

    void write(const std::string& profileText, const Project& project) const {
        files.write({{"--profile", [&](const auto&) { return profileText; }},
                     {"--save", [&](const auto& path) { return projectText(toSave(project), path); }}});
    }
};

void printLayerProfile(const MeasuredLayers& profile, const Console& console) {
    std::vector<std::vector<std::string>> rows{{"Memory", "Value"}};
    for (const MeasuredLayer& layer : profile.body) {
        rows.push_back({layer.name + ": parameters", fmt::format("{:.1f}", layer.parameterMemory)});
        for (const RecomputeMode mode : recomputeModes) {
            if (const auto& costs = layer.modes[mode]) {
                rows.push_back({fmt::format("{}: activations, recompute {}", layer.name, nameOf(mode)),
                                fmt::format("{:.1f}", costs->activationMemory)});
            }
        }
    }
    for (const auto& [name, end] : {std::pair("head", profile.head), {"tail", profile.tail}}) {
        rows.push_back({name, fmt::format("{:.1f}", end ? end->parameterMemory : 0)});
    }
    rows.push_back({"constant on every rank", fmt::format("{:.1f}", *profile.constantMemory)});
    console.printTable(rows);
}

/// The loader has already solved a file of dry runs, or divided a trace's costs among its layers.
void reportLayerProfile(const CalibrateOptions& options, const Project& project, const Console& console) {
    const Scenario& scenario = project.scenarios[project.current];
    options.write(layerProfileText(*scenario.layerProfile), project);
    if (options.input.json) {
        console.print({{"scenario", writeSettings(scenario)},
                       {"diagnostics", diagnosticsJson(importNotes(scenario, frameworkOf(scenario)))}});
    } else {
        printLayerProfile(*scenario.layerProfile, console);
        console.printDiagnostics(importNotes(scenario, frameworkOf(scenario)));
    }
}

void reportFactors(const CalibrateOptions& options, Project project, const Console& console) {
    CalibrationFit fit;
    const std::vector<Scenario> runs = options.measuredRuns(project);
    for (std::size_t index = 0; index < runs.size() && runs.size() > 1; ++index) {
        withOrigins(runs[index], [&] { requireCalibratable(runs[index]); });
    }
    withOrigins(runs[0], [&] { fit = calibrate(runs, consoleProgress(console)); });
    for (const Scenario& run : runs) {
        std::ranges::move(importNotes(run, frameworkOf(run)), std::back_inserter(fit.diagnostics));
    }
    for (Scenario& scenario : project.scenarios) {
        scenario = fit.appliesTo(scenario) ? withCalibration(scenario, fit.calibration) : scenario;
    }
    options.write(calibrationProfileText(fit.calibration, runs[0].cluster), project);
    if (options.input.json) {
        Json result = calibrationJson(fit);
        result["scenario"] = writeSettings(project.scenarios[project.current]);
        result["diagnostics"] = diagnosticsJson(fit.diagnostics);
        console.print(result);
        return;
    }
    console.printTable(factorTable(fit).textRows(), 2);
    console.out << '\n';
    console.printTable(figureTable(fit).textRows(), 2);
    console.out << '\n' << errorsInWords(fit) << '\n';
    console.out << (options.files["--profile"].empty()
                        ? "Save the factors with --profile NAME.json."
                        : printable("To use the factors, give " + options.files["--profile"] +
                                    " after any scenario's files."))
                << '\n';
    console.printDiagnostics(fit.diagnostics);
}

/// Without a measured run, the profile holds the network alone.
void reportLinks(const CalibrateOptions& options, const Project& project, const Console& console) {
    const Cluster& cluster = project.scenarios[project.current].cluster;
    options.write(calibrationProfileText({}, cluster), project);
    if (options.input.json) {
        return console.print(
            {{"scenario", writeSettings(project.scenarios[project.current])}, {"diagnostics", Json::array()}});
    }
    for (const auto& timed : {cluster.benchmarks.oneNode, cluster.benchmarks.severalNodes}) {
        if (timed && timed->bytes && timed->seconds) {
            console.out << fmt::format("The {} of {} on {} devices took {}.\n", nameOf(*timed->collective),
                                       formatMemory(*timed->bytes / bytesPerGiB, Units::Physical), *timed->devices,
                                       formatTime(*timed->seconds, Units::Physical));
        }
    }
    console.out << "To fit the compute too, add training logs with --run.\n";
}

void reportTransfer(const CalibrateOptions& options, const Console& console) {
    Json sources = Json::array();
    std::vector<std::vector<std::string>> rows{{"Source", "Runs", "Error before", "Error after", "Runs that help"}};
    for (const auto& [source, runs, improved, before, after] :
         calibrationTransferOf(readRunsFile(options.crossCheck), consoleProgress(console))) {
        sources.push_back({{"source", source},
                           {"runs", runs},
                           {"improved", improved},
                           {"error_before", before},
                           {"error_after", after}});
        rows.push_back(
            {source, std::to_string(runs), formatPercent(before), formatPercent(after), std::to_string(improved)});
    }
    options.input.json ? console.print({{"sources", sources}}) : console.printTable(rows);
}

} // namespace

void addCalibrateCommand(CLI::App& app, const Console& console) {
    CLI::App* command = app.add_subcommand("calibrate", "Fit the estimator to measured runs, or solve SAPP's dry runs");
    const auto options = std::make_shared<CalibrateOptions>();
    options->input.addTo(*command);
    auto* runs = command->add_option("--run", options->runs, "One of several measured runs, laid over the other files")
                     ->type_name("FILE")
                     ->allow_extra_args(false);
    command->add_option("--step-time", options->stepTime, "The measured step time")
        ->type_name("SECONDS")
        ->excludes(runs);
    command->add_option("--peak-memory", options->peakMemory, "The measured peak of allocated memory")
        ->type_name("GIB")
        ->excludes(runs);
    options->files.add(*command, "--profile", OutputKind::Profile, "NAME.json",
                       "Write the factors or the layer profile, to lay over other scenarios");
    options->files.add(*command, "--save", OutputKind::Project, "OUT.bubblescope", "Write the calibrated project");
    auto* crossCheck = command
                           ->add_option("--cross-check", options->crossCheck,
                                        "Calibrate on each run in turn, and give the error on its source's other runs")
                           ->type_name("RUNS.jsonl");
    for (const char* other : {"files", "--set", "--run", "--step-time", "--peak-memory", "--profile", "--save"}) {
        crossCheck->excludes(other);
    }
    command->callback([=, &console] {
        if (!options->crossCheck.empty()) {
            reportTransfer(*options, console);
            return;
        }
        const Project project = options->project(console);
        std::vector<std::filesystem::path> inputs = options->input.pathsBehind(project);
        inputs.insert(inputs.end(), options->runs.begin(), options->runs.end());
        options->files.protect(inputs);
        const Scenario& scenario = project.scenarios[project.current];
        const bool onlyTraced =
            !hasMeasurement(scenario) || (scenario.measured->trace && !scenario.model && !scenario.graph);
        if (costSourceOf(scenario) == CostSource::LayerProfile && onlyTraced) {
            reportLayerProfile(*options, project, console);
        } else if (scenario.cluster.benchmarks != LinkBenchmarks() &&
                   std::ranges::none_of(project.scenarios, hasMeasurement)) {
            reportLinks(*options, project, console);
        } else {
            reportFactors(*options, project, console);
        }
    });
}

} // namespace bubblescope
