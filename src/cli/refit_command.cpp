#include "base/units.h"
#include "charts/export/documents.h"
#include "cli/input_options.h"
#include "cli/output_files.h"
#include "optimize/calibrate/accuracy.h"
#include "optimize/calibrate/runs_file.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

struct RefitOptions {
    std::vector<std::string> runs;
    OutputFiles files;
    bool json = false;
};

Json errorSummaryJson(const ErrorSummary& errors) {
    return {{"runs", errors.count}, {"mean", errors.mean}, {"worst", errors.worst}};
}

Json refitJson(std::span<const MeasuredRun> runs, const Refit& result) {
    Json json = writeFit(result.fit);
    for (const SourceAccuracy& accuracy : accuracyOf(runs, result.predictions)) {
        json["sources"].push_back({{"source", accuracy.source},
                                   {"time", errorSummaryJson(accuracy.time)},
                                   {"time_left_out", errorSummaryJson(accuracy.heldOutTime)},
                                   {"memory", errorSummaryJson(accuracy.memory)},
                                   {"time_after_five_runs", errorSummaryJson(accuracy.calibratedTime)},
                                   {"outside_range", accuracy.outside},
                                   {"said_to_fit", accuracy.overflows},
                                   {"said_not_to_fit", accuracy.misses}});
    }
    for (std::size_t index = 0; index < runs.size(); ++index) {
        const RunPrediction& predicted = result.predictions[index];
        json["runs"].push_back({{"name", runs[index].name},
                                {"measured", runs[index].stepTime ? Json(*runs[index].stepTime) : Json()},
                                {"step_time", predicted.stepTime},
                                {"step_time_left_out", predicted.heldOutStepTime},
                                {"peak_memory", predicted.peakMemory},
                                {"fits", predicted.fits}});
    }
    return json;
}

void printRefit(std::span<const MeasuredRun> runs, const Refit& result, const Console& console) {
    std::vector<std::vector<std::string>> rows{{"constant", "meaning", "prior", "fitted"}};
    for (const NamedConstant& constant : constantTable()) {
        rows.push_back({std::string(constant.name), std::string(constant.meaning), formatNumber(constant.prior),
                        formatNumber(result.fit.constants.*constant.member)});
    }
    console.printTable(rows, 2);
    rows = {
        {"", "timed", "step time:", "", "left out of the fit:", "", "outside", "after five", "memory:", "said not",
         "ran out, but"},
        {"source", "runs", "mean", "worst", "mean", "worst", "the range", "own runs", "mean", "to fit", "said to fit"}};
    const auto meanOf = [](const ErrorSummary& errors) { return errors.count > 0 ? formatPercent(errors.mean) : ""; };
    for (const SourceAccuracy& of : accuracyOf(runs, result.predictions)) {
        rows.push_back({of.source, std::to_string(of.time.count), meanOf(of.time), formatPercent(of.time.worst),
                        meanOf(of.heldOutTime), formatPercent(of.heldOutTime.worst), std::to_string(of.outside),
                        meanOf(of.calibratedTime), meanOf(of.memory), std::to_string(of.misses),
                        std::to_string(of.overflows)});
    }
    console.out << '\n';
    console.printTable(rows);
}

} // namespace

void addRefitCommand(CLI::App& app, const Console& console) {
    CLI::App* command = app.add_subcommand("refit", "Fit the estimator's constants to published runs");
    const auto options = std::make_shared<RefitOptions>();
    command->add_option("RUNS", options->runs, "Files of measured runs, one JSON object a line")->required();
    options->files.add(*command, "--save", OutputKind::Constants, "OUT.json",
                       "Write the constants; a build takes them from resources/estimator/fit.json");
    options->files.add(*command, "--plot", OutputKind::Chart, "OUT.svg", "Plot predicted against measured step times");
    command->add_flag("--json", options->json, "Print one JSON object");
    command->footer("To adapt estimates to your own cluster, use calibrate instead.");
    command->callback([options, &console] {
        if (const std::string& plot = options->files["--plot"]; !plot.empty() && !plot.ends_with(".svg")) {
            refuse("--plot", "the plot is an SVG. End its name in .svg.");
        }
        options->files.protect({options->runs.begin(), options->runs.end()});
        std::vector<MeasuredRun> runs;
        for (const std::string& path : options->runs) {
            std::ranges::move(readRunsFile(path), std::back_inserter(runs));
        }
        const Refit result = refit(runs, consoleProgress(console));
        options->files.write(
            {{"--save", [&](const auto&) { return markedJson(writeFit(result.fit), OutputKind::Constants); }},
             {"--plot", [&](const auto&) { return accuracyDocument(runs, result.predictions); }}});
        options->json ? console.print(refitJson(runs, result)) : printRefit(runs, result, console);
    });
}

} // namespace bubblescope
