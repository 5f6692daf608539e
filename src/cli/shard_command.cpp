#include "cli/commands.h"
#include "report/shard_json.h"
#include "syntax/json/json_text.h"

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

constexpr const char* shardExample = R"(The file holds one operator:
  {"op": "matmul", "attrs": {"trans_y": false}, "mesh": [2, 4], "inputs": [
    {"shape": [64, 32], "dims_mapping": [[0], [1]]}, {"shape": [32, 48], "dims_mapping": [[], []]}]}
dims_mapping lists the mesh dims that cut each tensor dim, and partial those that hold unreduced sums.)";

void printSharding(const Json& result, const Console& console) {
    std::vector<std::vector<std::string>> rows{{"tensor", "shape", "dims_mapping", "partial", "local shape"}};
    for (const char* side : {"input", "output"}) {
        int index = 0;
        for (const Json& tensor : result.at(std::string(side) + 's')) {
            rows.push_back({fmt::format("{} {}", side, index++), tensor.at("shape").dump(),
                            tensor.at("dims_mapping").dump(), tensor.at("partial").dump(),
                            tensor.at("local_shape").dump()});
        }
    }
    console.printTable(rows, rows[0].size());
    for (const Json& diagnostic : result.at("diagnostics")) {
        console.printDiagnostics({warning("", "{}", diagnostic.at("message").get<std::string>())});
    }
}

} // namespace

void addShardCommand(CLI::App& app, const Console& console) {
    CLI::App* command = app.add_subcommand("shard", "Infer how one operator's inputs and outputs must be sharded");
    const CLI::Option* file = command->add_option("FILE")->description("The operator, as JSON")->required();
    const CLI::Option* json = command->add_flag("--json")->description("Print one JSON object");
    command->footer(shardExample);
    command->callback([=, &console] {
        const auto path = file->as<std::string>();
        const Json request = readJsonFile(path);
        Json result;
        try {
            result = shardOperator(request);
        } catch (const Refusal& refusal) {
            refuse("", "{}: {}", path, refusal.what());
        }
        *json ? console.print(result) : printSharding(result, console);
    });
}

} // namespace bubblescope
