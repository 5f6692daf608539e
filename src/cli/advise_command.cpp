#include "cli/input_options.h"
#include "cli/output_files.h"
#include "report/planning_report.h"
#include "scenario/removals.h"

#include <CLI/CLI.hpp>

namespace bubblescope {
namespace {

struct AdviseCommand {
    InputOptions input;
    bool isQuick = false;
    OutputFiles files;

    void run(const Console& console) {
        Project project = input.project(console);
        files.protect(input.pathsBehind(project));
        const Scenario scenario = project.scenarios[project.current];
        Advice advice;
        withOrigins(scenario, [&] {
            advice = advise(scenario, isQuick ? AdviceDepth::Quick : AdviceDepth::Thorough, consoleProgress(console));
        });
        if (!advice.suggestions.empty()) {
            project.current = static_cast<int>(project.scenarios.size());
        }
        for (const Suggestion& each : advice.suggestions) {
            project.scenarios.push_back(derivedScenario(each.scenario, scenario, each.title));
        }
        files.write({{"--save", [&](const auto& path) { return projectText(project, path); }}});
        if (input.json) {
            return console.print(adviceJson(advice));
        }
        Report report{scenario.name.empty() ? "Advice" : scenario.name,
                      fmt::format("A step takes {} today", formatTime(advice.stepTime, advice.units))};
        addAdvice(report, advice);
        console.printReport(report);
    }
};

} // namespace

void addAdviseCommand(CLI::App& app, const Console& console) {
    CLI::App* command =
        app.add_subcommand("advise", "List the changes that would make the job faster, or make it fit and launch");
    const auto state = std::make_shared<AdviseCommand>();
    state->input.addTo(*command);
    command->add_flag("--quick", state->isQuick, "Leave out balancing and other layouts");
    state->files.add(*command, "--save", OutputKind::Project, "OUT.bubblescope",
                     "Write a project with each change as a scenario, and the first as the current one");
    command->callback([state, &console] { state->run(console); });
}

} // namespace bubblescope
