#include "base/text.h"
#include "graph/flexflow/flexflow_types.h"
#include "graph/flexflow/subscript.h"
#include "scenario/importer.h"

#include <algorithm>
#include <map>

namespace bubblescope {
namespace {

// A line is "name; inputs; users; OP; field; ...", or in the older dialect the same with commas.
constexpr std::size_t operatorField = 3;

std::vector<std::string_view> flexFlowFields(std::string_view line) {
    const char separator = line.find(';') == std::string_view::npos ? ',' : ';';
    std::vector<std::string_view> fields = splitOutsideBrackets(line, separator);
    while (!fields.empty() && fields.back().empty()) {
        fields.pop_back();
    }
    if (fields.size() == 2 && lowerCase(fields[1]) == "attribute") {
        fields.insert(fields.begin() + 1, 2, {});
    }
    return fields;
}

std::vector<std::string> flexFlowNames(std::string_view list) {
    std::vector<std::string> names;
    for (const std::string_view name : splitAt(list, ",:")) {
        if (!trimmed(name).empty()) {
            names.emplace_back(trimmed(name));
        }
    }
    return names;
}

bool isFlexFlowGraph(const Source& source) {
    constexpr std::size_t bytesLookedAt = 4096;
    const auto lines = splitAt(trimmed(source.text()).substr(0, bytesLookedAt), "\n");
    return source.syntax() != Syntax::JsonText && std::ranges::any_of(lines, [](std::string_view line) {
               const auto fields = flexFlowFields(line);
               // A row of numbers can hold an operator's code too, but a node's name is one word.
               return fields.size() > operatorField && !parseNumber(fields[0]) &&
                      fields[0].find_first_of(" #:=[") == std::string_view::npos &&
                      findFlexFlowOperator(fields[operatorField]) != nullptr;
           });
}

/// torch.fx names the second call of a module "name_1", and the exporter writes it as a layer of its own.
void warnOfSharedWeights(const Json& nodes, Patch& patch) {
    std::map<std::string, const Json*> weighted;
    for (const Json& node : nodes) {
        const FlexFlowOperator* type = findFlexFlowOperator(node["op"].get<std::string>());
        if (type == nullptr || (type->form != NodeForm::Linear && type->form != NodeForm::Convolution &&
                                type->form != NodeForm::Embedding)) {
            continue;
        }
        const auto name = node["name"].get<std::string>();
        const auto first = name.ends_with("_1") ? weighted.find(name.substr(0, name.size() - 2)) : weighted.end();
        if (first != weighted.end() && first->second->at("args") == node["args"]) {
            patch.warn("graph.nodes",
                       "line {}: '{}' may be a second call of '{}'. The format cannot show shared weights, so they "
                       "count twice.",
                       node["line"].get<int>(), excerpt(name), excerpt(first->first));
        }
        weighted.emplace(name, &node);
    }
}

std::vector<Patch> readFlexFlowGraph(const Source& source, const ImportContext& /*context*/) {
    Json nodes = Json::array();
    int number = 0;
    for (const std::string_view line : splitAt(source.text(), "\n")) {
        ++number;
        const auto fields = flexFlowFields(line);
        const bool isTitle = nodes.empty() && fields.size() <= operatorField;
        if (fields.empty() || fields[0].starts_with('#') || isTitle) {
            continue;
        }
        if (fields.size() <= operatorField) {
            refuse("", "line {}: '{}' is no node. Write name; inputs; users; operator; fields.", number,
                   excerpt(trimmed(line)));
        }
        if (nodes.size() == limits::layers) {
            refuse("", "line {}: the graph is past the limit of {} nodes.", number, limits::layers);
        }
        nodes.push_back({{"name", fields[0]},
                         {"op", fields[operatorField]},
                         {"inputs", flexFlowNames(fields[1])},
                         {"args", std::vector<std::string>(fields.begin() + operatorField + 1, fields.end())},
                         {"line", number}});
    }
    Patch patch(source.name());
    warnOfSharedWeights(nodes, patch);
    patch.set("graph.nodes", std::move(nodes), "nodes");
    return {patch};
}

} // namespace

const Importer& flexFlowImporter() {
    static constexpr Importer importer{"FlexFlow graph", isFlexFlowGraph, readFlexFlowGraph};
    return importer;
}

} // namespace bubblescope
