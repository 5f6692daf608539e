#include "cli/simulation_outputs.h"

#include "charts/documents.h"
#include "cli/estimate_report.h"
#include "cli/measured_report.h"
#include "cli/terminal_report.h"
#include "formats/files.h"
#include "formats/order_export.h"
#include "formats/result_json.h"
#include "formats/trace/trace_export.h"
#include "simulate/waits.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

std::vector<std::string> criticalPathNames(const Timeline& timeline) {
    const Waits waits(timeline);
    std::vector<std::string> names;
    for (const BlockRef block : waits.criticalPath()) {
        names.push_back(blockName(timeline, block));
    }
    return names;
}

/// The evaluation, then those of the project's other scenarios that can be simulated.
std::vector<std::shared_ptr<const Evaluation>> withOtherScenarios(const std::shared_ptr<const Evaluation>& first,
                                                                  const Project& project, const Console& console) {
    std::vector evaluations{first};
    for (int index = 0; index < std::ssize(project.scenarios); ++index) {
        try {
            if (index != project.current) {
                evaluations.push_back(std::make_shared<const Evaluation>(evaluate(project.scenarios[index])));
            }
        } catch (const Refusal& refusal) {
            console.err << fmt::format("bubblescope: the report leaves out scenario {}: {}\n", index + 1,
                                       printable(refusal.what()));
        }
    }
    return evaluations;
}

void printSensitivity(const Evaluation& evaluation, const Console& console) {
    const Placement& placement = evaluation.layout.placement();
    std::vector<std::vector<std::string>> rows{{"stage", "rank", "saved", "of the step"}};
    int stage = 0;
    for (const double gain : stageSensitivity(evaluation, consoleProgress(console))) {
        rows.push_back({std::to_string(stage), std::to_string(placement.rankOfCell(placement.cellOfStage(stage))),
                        formatTime(gain, evaluation.costs.units), formatPercent(gain / evaluation.analysis.stepTime)});
        ++stage;
    }
    console.out << "\nIf one stage were 10% faster:\n";
    console.printTable(rows);
}

} // namespace

void SimulationOutputs::addTo(CLI::App& command) {
    command.add_option("--chart", chart, "Write the chart")->type_name("OUT.png|svg|pdf");
    command.add_option("--report", report, "Write a report")->type_name("OUT.html|pdf");
    command.add_option("--order", order, "Write the order as PyTorch's compute-only CSV")->type_name("OUT.csv");
    command
        .add_option("--order-with-transfers", orderWithTransfers,
                    "Write it with sends and receives, as PyTorch's runtime loads it")
        ->type_name("OUT.csv");
    command.add_option("--trace", trace, "Write a Chrome trace for Perfetto")->type_name("OUT.json");
    command.add_option("--save", save, "Write a project file")->type_name("OUT.bubblescope");
    command.add_flag("--critical-path", criticalPath, "List the chain of blocks that sets the step time");
    command.add_flag("--sensitivity", sensitivity, "For each stage, the time saved if it were 10% faster");
    addEstimateOptions(command, extras);
}

std::shared_ptr<const Evaluation> SimulationOutputs::produce(const Project& project, const Console& console) const {
    const Scenario& scenario = project.scenarios[project.current];
    const bool drawn = !chart.empty() || !report.empty() || !trace.empty();
    const TimelineDetail undrawn = criticalPath || extras.fusion ? TimelineDetail::Blocks : TimelineDetail::FiguresOnly;
    std::shared_ptr<const Evaluation> evaluation;
    withOrigins(scenario, [&] {
        evaluation = std::make_shared<const Evaluation>(evaluate(
            scenario, {.detail = drawn ? TimelineDetail::Whole : undrawn, .progress = consoleProgress(console)}));
        if (evaluation->deadlock) {
            refuse("order", "{}", evaluation->deadlock->description());
        }
    });
    // Every file is made before any is written, so a refusal leaves none behind.
    std::vector<std::pair<std::filesystem::path, std::string>> files;
    const auto make = [&](const std::string& path, const auto& content) {
        if (!path.empty()) {
            files.emplace_back(path, content());
        }
    };
    make(order, [&] { return orderCsv(*evaluation->order, OrderCsvForm::ComputeOnly); });
    make(orderWithTransfers, [&] { return orderCsv(*evaluation->order, OrderCsvForm::WithTransfers); });
    make(trace, [&] { return chromeTraceText(evaluation->timeline, titleOf(*evaluation)); });
    make(save, [&] { return projectText(project); });
    make(chart, [&] { return chartDocument(evaluation, chart); });
    make(report, [&] { return reportDocument(withOtherScenarios(evaluation, project, console), report); });
    writeFilesAtomically(files);
    return evaluation;
}

Json SimulationOutputs::json(const Evaluation& evaluation, const Console& console) const {
    Json result = resultJson(evaluation);
    if (Json estimate = estimateJson(evaluation, extras); !estimate.is_null()) {
        result["estimate"] = std::move(estimate);
    }
    if (criticalPath) {
        result["critical_path"] = criticalPathNames(evaluation.timeline);
    }
    if (sensitivity) {
        result["sensitivity"] = stageSensitivity(evaluation, consoleProgress(console));
    }
    return result;
}

void SimulationOutputs::print(const Evaluation& evaluation, const Console& console) const {
    printReport(evaluation, console);
    printEstimateDetails(evaluation, extras, console);
    printMeasuredReport(evaluation, console);
    if (criticalPath) {
        console.out << fmt::format("\nCritical path:\n{}\n", fmt::join(criticalPathNames(evaluation.timeline), " "));
    }
    if (sensitivity) {
        printSensitivity(evaluation, console);
    }
    console.printDiagnostics(evaluation.diagnostics);
}

} // namespace bubblescope
