#include "cli/simulation_outputs.h"
#include "report/measured_tables.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace bubblescope {

void addSimulateCommand(CLI::App& app, const Console& console) {
    CLI::App* command = app.add_subcommand("simulate", "Simulate one step, and report its time, bubbles and memory");
    const auto input = std::make_shared<InputOptions>();
    const auto outputs = std::make_shared<SimulationOutputs>();
    input->addTo(*command);
    outputs->addTo(*command);
    const auto against = std::make_shared<std::vector<std::string>>();
    command->add_option("--against", *against, "Another trace, to show where the gap between the two comes from")
        ->type_name("TRACE")
        ->allow_extra_args(false);
    command->callback([=, &console] {
        Project project = input->project(console);
        std::optional<Waterfall> gap;
        if (!against->empty()) {
            const Project other =
                load({.files = {against->begin(), against->end()}, .progress = consoleProgress(console)});
            project.scenarios.push_back(other.scenarios[other.current]);
            gap = waterfallBetween(evaluate(project.scenarios.back()), evaluate(project.scenarios[project.current]));
            if (!gap) {
                refuse("--against", "compares two traces in seconds. Give one here and one as FILE, without changing "
                                    "its sizes or costs.");
            }
        }
        outputs->files.protect(input->pathsBehind(project));
        const auto evaluation = outputs->produce(project, console);
        if (input->json) {
            Json result = outputs->json(*evaluation, console);
            if (gap) {
                result["against"] = waterfallJson(*gap);
            }
            return console.print(result);
        }
        outputs->print(*evaluation, console);
        if (gap) {
            console.out << '\n' << printable(gap->summary()) << '\n';
            console.printTable(waterfallTable(*gap).textRows());
        }
    });
}

} // namespace bubblescope
