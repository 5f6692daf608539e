#include "charts/export/documents.h"
#include "cli/input_options.h"
#include "cli/output_files.h"
#include "report/planning_report.h"
#include "scenario/removals.h"

#include <CLI/CLI.hpp>

namespace bubblescope {
namespace {

struct ScaleCommand {
    InputOptions input;
    std::string counts;
    std::string kinds;
    std::optional<double> withinDays;
    OutputFiles files;

    void run(const Console& console) {
        Project project = input.project(console);
        files.protect(input.pathsBehind(project));
        const Scenario scenario = project.scenarios[project.current];
        Scaling scaling;
        withOrigins(scenario, [&] {
            scaling =
                scale(scenario, {deviceCountsIn(counts), deviceChoicesIn(kinds), withinDays}, consoleProgress(console));
        });
        for (const ScaledRun& run : scaling.runs) {
            if (run.best) {
                project.current =
                    &run == scaling.cheapest() ? static_cast<int>(project.scenarios.size()) : project.current;
                project.scenarios.push_back(derivedScenario(run.best->scenario, scenario, run.name()));
            }
        }
        const auto budget = [&](const std::filesystem::path& path) {
            if (scaling.cheapest() == nullptr) {
                refuse("--budget", "there is no plan to recommend. {}", scaling.summary());
            }
            return reportDocument(
                budgetPage(evaluate(scaling.cheapest()->best->scenario),
                           "It is the cheapest of the choices that were compared and that finish in time."),
                path, Folding::Never);
        };
        files.write({{"--csv", [&](const auto&) { return csvText(scalingTable(scaling)); }},
                     {"--plot", [&](const auto& path) { return plotDocument(scaling, path); }},
                     {"--budget", budget},
                     {"--save", [&](const auto& path) { return projectText(project, path); }}});
        if (input.json) {
            return console.print(scalingJson(scaling));
        }
        console.printTable(scalingTable(scaling).textRows(), 3);
        console.out << '\n' << printable(scaling.summary()) << '\n';
    }
};

} // namespace

void addScaleCommand(CLI::App& app, const Console& console) {
    CLI::App* command =
        app.add_subcommand("scale", "Search the best layout at each of several device counts, with its days and cost");
    const auto state = std::make_shared<ScaleCommand>();
    state->input.addTo(*command);
    command->add_option("--devices", state->counts, "The device counts to try")->type_name("64,128,...")->required();
    command
        ->add_option("--on", state->kinds,
                     "The kinds of device, each perhaps with its price for an hour. Default: the scenario's")
        ->type_name("PRESET[=PRICE],...");
    command->add_option("--within-days", state->withinDays, "Name the cheapest choice that finishes in this time")
        ->type_name("DAYS")
        ->check(CLI::PositiveNumber);
    state->files.add(*command, "--csv", OutputKind::Table, "OUT.csv", "Write the table");
    state->files.add(*command, "--plot", OutputKind::Chart, "OUT.png|svg|pdf",
                     "Plot throughput, efficiency, days and cost");
    state->files.add(*command, "--budget", OutputKind::Report, "OUT.pdf|html", "Write one page on the cheapest choice");
    state->files.add(*command, "--save", OutputKind::Project, "OUT.bubblescope",
                     "Write a project with each choice as a scenario");
    command->callback([state, &console] { state->run(console); });
}

} // namespace bubblescope
