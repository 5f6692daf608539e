#include "cli/input_options.h"
#include "report/planning_report.h"

#include <CLI/CLI.hpp>

namespace bubblescope {

void addAdviseCommand(CLI::App& app, const Console& console) {
    CLI::App* command =
        app.add_subcommand("advise", "List the changes that would make the job faster, or make it fit and launch");
    const auto input = std::make_shared<InputOptions>();
    const auto isQuick = std::make_shared<bool>();
    input->addTo(*command);
    command->add_flag("--quick", *isQuick, "Leave out balancing and other layouts");
    command->callback([=, &console] {
        const Project project = input->project(console);
        const Scenario& scenario = project.scenarios[project.current];
        Advice advice;
        withOrigins(scenario, [&] {
            advice = advise(scenario, *isQuick ? AdviceDepth::Quick : AdviceDepth::Thorough, consoleProgress(console));
        });
        if (input->json) {
            return console.print(adviceJson(advice));
        }
        Report report{scenario.name.empty() ? "Advice" : scenario.name,
                      fmt::format("A step takes {} today", formatTime(advice.stepTime, advice.units))};
        addAdvice(report, advice);
        console.printReport(report);
    });
}

} // namespace bubblescope
