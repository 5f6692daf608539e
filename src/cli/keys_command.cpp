#include "cli/commands.h"
#include "project/project_schema.h"
#include "scenario/schema.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

void listKeys(const Json& schema, const std::string& prefix, std::vector<std::vector<std::string>>& rows) {
    for (const auto& item : schema.at("properties").items()) {
        const Json& key = item.value();
        if (item.key() == "provenance" || item.key().starts_with('$')) {
            continue;
        }
        if (key.contains("properties")) {
            listKeys(key, prefix + item.key() + '.', rows);
            continue;
        }
        auto help = key.at("description").get<std::string>();
        if (key.contains("enum")) {
            help += fmt::format(" One of: {}.", fmt::join(choicesIn(key), ", "));
        }
        if (key.contains("default") && !key.contains("defaultInWords")) {
            help += fmt::format(" Default: {}.", key.at("default").dump());
        }
        rows.push_back({prefix + item.key(), help});
    }
}

} // namespace

void addKeysCommand(CLI::App& app, const Console& console) {
    CLI::App* command = app.add_subcommand("keys", "List the keys of a scenario");
    const CLI::Option* json = command->add_flag("--json")->description("Print the JSON Schema of a scenario file");
    const CLI::Option* project = command->add_flag("--project")->description("Print the JSON Schema of a project file");
    command->callback([=, &console] {
        if (*json || *project) {
            console.print(*project ? projectSchema() : scenarioFileSchema());
            return;
        }
        std::vector<std::vector<std::string>> rows;
        listKeys(scenarioFileSchema(), "", rows);
        console.printTable(rows, 2);
    });
}

} // namespace bubblescope
