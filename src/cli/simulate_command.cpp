#include "cli/simulation_outputs.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace bubblescope {

void addSimulateCommand(CLI::App& app, const Console& console) {
    CLI::App* command = app.add_subcommand("simulate", "Simulate one step, and report its time, bubbles and memory");
    const auto input = std::make_shared<InputOptions>();
    const auto outputs = std::make_shared<SimulationOutputs>();
    input->addTo(*command);
    outputs->addTo(*command);
    command->callback([=, &console] {
        const Project project = input->project(console);
        outputs->files.protect(input->pathsBehind(project));
        const auto evaluation = outputs->produce(project, console);
        if (input->json) {
            console.print(outputs->json(*evaluation, console));
        } else {
            outputs->print(*evaluation, console);
        }
    });
}

} // namespace bubblescope
