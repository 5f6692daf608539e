#include "base/text.h"
#include "cli/input_options.h"
#include "report/result_json.h"
#include "scenario/layering.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

std::string valueText(const Json& value) {
    return excerpt(value.is_string() ? value.get<std::string>()
                                     : value.dump(-1, ' ', false, Json::error_handler_t::replace));
}

void printInspection(const Scenario& scenario, const Json& json, const Console& console) {
    std::vector<std::vector<std::string>> rows{{"setting", "value", "from"}};
    for (const std::string& key : leafKeys(json.at("scenario"))) {
        rows.push_back({key, valueText(valueAt(json.at("scenario"), key)), originOf(scenario, key).text()});
    }
    console.printTable(rows, 3);
    rows = {{"derived", "value"}};
    for (const auto& item : json.at("derived").items()) {
        rows.push_back({item.key(), item.value().dump()});
    }
    if (rows.size() > 1) {
        console.out << '\n';
        console.printTable(rows, 2);
    }
}

} // namespace

void addInspectCommand(CLI::App& app, const Console& console) {
    CLI::App* command =
        app.add_subcommand("inspect", "Show what the files determine, where each value came from, and their problems");
    const auto input = std::make_shared<InputOptions>();
    input->addTo(*command);
    command->callback([=, &console] {
        const Project project = input->project(console);
        const Scenario& scenario = project.scenarios[project.current];
        const Inspection inspection = inspect(scenario);
        const Json json = inspectionJson(scenario, inspection);
        if (input->json) {
            console.print(json);
            return;
        }
        printInspection(scenario, json, console);
        console.printDiagnostics(inspection.diagnostics);
    });
}

} // namespace bubblescope
