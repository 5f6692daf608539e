#include "cli/compare_outputs.h"
#include "optimize/compare/sweep.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace bubblescope {

void addSweepCommand(CLI::App& app, const Console& console) {
    CLI::App* command = app.add_subcommand("sweep", "Simulate each value of one setting, and compare them");
    const auto input = std::make_shared<InputOptions>();
    const auto outputs = std::make_shared<CompareOutputs>();
    const auto key = std::make_shared<std::string>();
    const auto values = std::make_shared<std::string>();
    input->addTo(*command);
    command->add_option("--key", *key, "The setting, such as parallel.microbatches")->type_name("KEY")->required();
    command->add_option("--values", *values, "4,8,16 or 4..16 or 4..64:4 or 4..64:x2. Default: every choice of the key")
        ->type_name("LIST");
    outputs->addTo(*command);
    command->callback([=, &console] {
        Project project = input->project(console);
        outputs->files.protect(input->pathsBehind(project));
        const Scenario& scenario = project.scenarios[project.current];
        sweepValues(*key, *values); // Its refusal is the command line's, not a file's.
        project.studies.comparison = {scenario, *key, *values};
        Comparison comparison;
        withOrigins(scenario, [&] { comparison = project.studies.comparison->run(consoleProgress(console)); });
        outputs->produce(comparison, project, input->json, console);
    });
}

} // namespace bubblescope
