#include "cli/simulation_outputs.h"

#include "base/text.h"
#include "charts/export/documents.h"
#include "report/order_export.h"
#include "report/planning_report.h"
#include "report/result_json.h"
#include "setup/pricing_gaps.h"
#include "simulate/waits.h"
#include "trace/trace_export.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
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

/// On the evaluation, compared with those of the project's other scenarios that can be simulated.
Report reportWithOtherScenarios(const std::shared_ptr<const Evaluation>& first, const Project& project,
                                const Console& console) {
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
    return documentReport(evaluations, compareEvaluations(evaluations));
}

std::vector<std::shared_ptr<const Evaluation>> withScenarioBefore(const std::shared_ptr<const Evaluation>& after,
                                                                  const Project& project) {
    const std::string& name = after->scenario.annotations.before;
    const auto before = std::ranges::find_if(
        project.scenarios, [&](const Scenario& other) { return isDrawnBefore(other, after->scenario); });
    if (name.empty()) {
        return {after};
    }
    if (before == project.scenarios.end()) {
        refuse("annotations.before",
               "no other scenario is named '{}'. Give the project that holds both, or unset the key.", excerpt(name));
    }
    return {after, std::make_shared<const Evaluation>(evaluate(*before))};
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
    files.add(command, "--chart", OutputKind::Chart, "OUT.png|svg|pdf", "Write the chart");
    files.add(command, "--report", OutputKind::Report, "OUT.html|pdf", "Write a report");
    files.add(command, "--budget", OutputKind::Report, "OUT.pdf|html",
              "Write one page on the time and cost of the whole run");
    files.add(command, "--order", OutputKind::Order, "OUT.csv", "Write the order as PyTorch's compute-only CSV");
    files.add(command, "--order-with-transfers", OutputKind::Order, "OUT.csv",
              "Write it with sends and receives, as PyTorch's runtime loads it");
    files.add(command, "--trace", OutputKind::Trace, "OUT.json", "Write a Chrome trace for Perfetto");
    files.add(command, "--save", OutputKind::Project, "OUT.bubblescope", "Write a project file");
    command.add_flag_callback(
        "--unfolded", [this] { folding = Folding::Never; }, "Draw every period of a long steady state");
    command.add_flag("--critical-path", criticalPath, "List the chain of blocks that sets the step time");
    command.add_flag("--sensitivity", sensitivity, "For each stage, the time saved if it were 10% faster");
    command.add_flag("--operators", extras.operators, "List each layer's operators, placements and collectives");
    command.add_flag("--fusion", extras.fusion, "Suggest the gradient buckets that expose least");
}

std::shared_ptr<const Evaluation> SimulationOutputs::produce(const Project& project, const Console& console) const {
    const Scenario& scenario = project.scenarios[project.current];
    const bool drawn = !files["--chart"].empty() || !files["--report"].empty() || !files["--trace"].empty();
    const TimelineDetail undrawn = criticalPath || extras.fusion ? TimelineDetail::Blocks : TimelineDetail::FiguresOnly;
    std::shared_ptr<const Evaluation> evaluation;
    withOrigins(scenario, [&] {
        evaluation = std::make_shared<const Evaluation>(evaluate(
            scenario, {.detail = drawn ? TimelineDetail::Whole : undrawn, .progress = consoleProgress(console)}));
        if (evaluation->deadlock) {
            refuse("order", "{}", evaluation->deadlock->description());
        }
    });
    files.write({
        {"--order", [&](const auto&) { return orderCsv(*evaluation->order, OrderCsvForm::ComputeOnly); }},
        {"--order-with-transfers",
         [&](const auto&) { return orderCsv(*evaluation->order, OrderCsvForm::WithTransfers); }},
        {"--trace",
         [&](const auto&) {
             return chromeTraceText(evaluation->timeline, titleOf(*evaluation) + leftOutRemark(scenario));
         }},
        {"--save", [&](const auto& path) { return projectText(project, path); }},
        {"--budget", [&](const auto& path) { return reportDocument(budgetPage(*evaluation), path, folding); }},
        {"--chart",
         [&](const auto& path) { return chartDocument(withScenarioBefore(evaluation, project), path, folding); }},
        {"--report",
         [&](const auto& path) {
             return reportDocument(reportWithOtherScenarios(evaluation, project, console), path, folding);
         }},
    });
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
    console.printReport(terminalReport(evaluation, extras));
    if (criticalPath) {
        console.out << fmt::format("\nCritical path:\n{}\n", fmt::join(criticalPathNames(evaluation.timeline), " "));
    }
    if (sensitivity) {
        printSensitivity(evaluation, console);
    }
    console.printDiagnostics(evaluation.diagnostics);
}

} // namespace bubblescope
