#include "base/text.h"
#include "cli/commands.h"
#include "cluster/cluster_map.h"
#include "cluster/hccl/named_groups.h"
#include "report/result_json.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

constexpr const char* groupsExamples = R"(Examples:
  bubblescope groups --sizes tp=2,dp=4 --order tp-dp --axis dp
  bubblescope groups --sizes tp=2,ep=4,pp=2 --order tp-ep-dp-pp --world 64 --axis ep
  bubblescope groups --world 16 --group ends=0,1,8,9)";

struct GroupsOptions {
    std::string sizes;
    std::string order;
    std::string axis;
    int world = 0;
    int devicesPerNode = 8;
    std::vector<std::string> custom;
    bool json = false;
};

/// The two sides of "name=value".
std::pair<std::string_view, std::string_view> assignmentIn(std::string_view text, const char* option,
                                                           const char* form) {
    const std::size_t equals = text.find('=');
    if (equals == std::string_view::npos) {
        refuse(option, "'{}' has no '='. Write {}.", excerpt(text), form);
    }
    return {trimmed(text.substr(0, equals)), text.substr(equals + 1)};
}

int countIn(std::string_view text, int least, const char* option) {
    const auto value = parseInteger(trimmed(text));
    if (!value || *value < least || *value > limits::devices) {
        refuse(option, "'{}' must be a whole number from {} to the limit of {} devices.", excerpt(text), least,
               limits::devices);
    }
    return static_cast<int>(*value);
}

std::vector<GridAxis> axesIn(std::string_view sizes) {
    std::vector<GridAxis> axes;
    for (const std::string_view item : splitAt(sizes, ",")) {
        if (trimmed(item).empty()) {
            continue;
        }
        const auto [name, size] = assignmentIn(item, "--sizes", "tp=2,dp=4");
        if (std::ranges::find(axes, lowerCase(name), &GridAxis::name) != axes.end()) {
            refuse("--sizes", "gives {} twice. Keep one.", excerpt(name));
        }
        axes.push_back({lowerCase(name), countIn(size, 1, "--sizes")});
    }
    return axes;
}

/// With --world, one axis of the order may go without a size, and takes what is left.
RankGrid gridOf(const GroupsOptions& options) {
    std::vector<GridAxis> axes = axesIn(options.sizes);
    std::vector<std::string> names;
    std::ranges::transform(axes, std::back_inserter(names), &GridAxis::name);
    const std::string order = options.order.empty() ? fmt::to_string(fmt::join(names, "-")) : options.order;
    if (order.empty()) {
        return {{{"world", std::max(1, options.world)}}, "world", "--world"};
    }
    std::vector<std::string> unsized;
    for (const std::string_view name : splitAt(order, "-")) {
        if (std::ranges::find(names, lowerCase(trimmed(name))) == names.end()) {
            unsized.push_back(lowerCase(trimmed(name)));
        }
    }
    const int sized = RankGrid(axes, order, "--order").world();
    if (options.world > sized && options.world % sized == 0 && unsized.size() == 1) {
        axes.push_back({unsized[0], options.world / sized});
    } else if (options.world > 0 && options.world != sized) {
        refuse("--world", "is {}, but the sizes multiply to {}. Change one of them.", options.world, sized);
    }
    return {axes, order, "--order"};
}

std::vector<CustomGroup> customGroupsIn(const std::vector<std::string>& texts) {
    std::vector<CustomGroup> groups;
    for (const std::string& text : texts) {
        const auto [name, ranks] = assignmentIn(text, "--group", "name=0,1,8,9");
        CustomGroup& group = groups.emplace_back(CustomGroup{std::string(name)});
        for (const std::string_view rank : splitAt(ranks, ",")) {
            group.ranks.push_back(countIn(rank, 0, "--group"));
        }
    }
    return groups;
}

void runGroups(const GroupsOptions& options, const Console& console) {
    if (options.axis.empty() && options.custom.empty()) {
        refuse("--axis", "is missing. Name the axis whose groups to print, such as dp or tp-pp.");
    }
    const RankGrid grid = gridOf(options);
    std::vector<RankGroup> groups;
    if (!options.axis.empty()) {
        for (std::vector<int>& ranks : grid.groups(grid.axesOf(options.axis, "--axis"))) {
            groups.push_back(rankGroupOf(fmt::format("{} {}", options.axis, groups.size()), std::move(ranks),
                                         options.devicesPerNode));
        }
    }
    Diagnostics diagnostics;
    const std::vector<CustomGroup> custom = customGroupsIn(options.custom);
    namedGroupsOf(custom, grid.world(), diagnostics);
    for (const CustomGroup& group : custom) {
        groups.push_back(rankGroupOf(group.name, group.ranks, options.devicesPerNode));
    }
    if (options.json) {
        Json ranks = Json::array();
        Json nodes = Json::array();
        std::ranges::transform(groups, std::back_inserter(ranks), &RankGroup::ranks);
        std::ranges::transform(groups, std::back_inserter(nodes), &RankGroup::nodes);
        return console.print({{"groups", std::move(ranks)},
                              {"nodes", std::move(nodes)},
                              {"world", grid.world()},
                              {"diagnostics", diagnosticsJson(diagnostics)}});
    }
    std::vector<std::vector<std::string>> rows{{"group", "nodes", "world ranks, from group rank 0 on"}};
    for (const RankGroup& group : groups) {
        rows.push_back({group.name, std::to_string(group.nodes), fmt::to_string(fmt::join(group.ranks, " "))});
    }
    console.printTable(rows, rows[0].size());
    console.printDiagnostics(diagnostics);
}

} // namespace

void addGroupsCommand(CLI::App& app, const Console& console) {
    CLI::App* command = app.add_subcommand("groups", "Print the rank groups along an axis");
    const auto options = std::make_shared<GroupsOptions>();
    const CLI::Range deviceCount(1, limits::devices);
    command->add_option("--sizes", options->sizes, "The size of each axis")->type_name("tp=2,dp=4");
    command->add_option("--order", options->order, "The axes, fastest first. Default: as in --sizes")
        ->type_name("tp-dp");
    command->add_option("--axis", options->axis, "The axis, or several joined by '-'")->type_name("dp");
    command->add_option("--world", options->world, "Ranks in all; an axis without a size takes the rest")
        ->check(deviceCount);
    command->add_option("--devices-per-node", options->devicesPerNode, "For counting each group's nodes. Default: 8")
        ->check(deviceCount);
    command->add_option("--group", options->custom, "A custom group to check by HCCL's rules")
        ->type_name("NAME=0,1,8,9");
    command->add_flag("--json", options->json, "Print one JSON object");
    command->footer(groupsExamples);
    command->callback([options, &console] { runGroups(*options, console); });
}

} // namespace bubblescope
