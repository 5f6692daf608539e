#include "cli/compare_outputs.h"

#include <CLI/CLI.hpp>

namespace bubblescope {

void addCompareCommand(CLI::App& app, const Console& console) {
    CLI::App* command = app.add_subcommand(
        "compare", "Compare a project's scenarios or, for one scenario, every schedule that can run it");
    const auto input = std::make_shared<InputOptions>();
    const auto outputs = std::make_shared<CompareOutputs>();
    const auto names = std::make_shared<std::vector<std::string>>();
    input->addTo(*command);
    command->add_option("--schedules", *names, "Compare these schedules with the scenario's own, or all")
        ->type_name("NAME,...|all")
        ->delimiter(',')
        ->allow_extra_args(false);
    outputs->addTo(*command);
    command->callback([=, &console] {
        Project project = input->project(console);
        outputs->files.protect(input->pathsBehind(project));
        const Scenario& scenario = project.scenarios[project.current];
        Comparison comparison;
        if (project.scenarios.size() > 1 && names->empty() && input->scenario.empty()) {
            comparison = compareScenarios(project.scenarios, consoleProgress(console));
        } else {
            std::erase(*names, "all");
            project.studies.comparison = {.of = scenario, .schedules = *names};
            withOrigins(scenario, [&] { comparison = project.studies.comparison->run(consoleProgress(console)); });
        }
        outputs->produce(comparison, project, input->json, console);
    });
}

} // namespace bubblescope
