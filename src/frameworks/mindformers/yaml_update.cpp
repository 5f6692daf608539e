#include "frameworks/mindformers/yaml_update.h"

#include "base/diagnostic.h"
#include "base/text.h"
#include "scenario/layering.h"
#include "syntax/config_value.h"
#include "syntax/yaml/yaml_text.h"

#include <fmt/format.h>

#include <algorithm>

namespace bubblescope {
namespace {

using YamlLines = std::vector<std::string>;

/// The lines below a key, or the whole file.
struct YamlBlock {
    std::size_t first = 0;
    std::size_t end = 0;
    std::size_t indent = 0;
};

bool holdsYaml(std::string_view line) {
    return !trimmed(line).empty() && !trimmed(line).starts_with('#') && !line.starts_with("---");
}

std::size_t indentOf(std::string_view line) {
    return line.find_first_not_of(' ');
}

YamlBlock blockBelow(const YamlLines& lines, std::size_t keyLine) {
    const std::size_t outer = indentOf(lines[keyLine]);
    YamlBlock block{keyLine + 1, keyLine + 1, outer + 2};
    for (std::size_t at = keyLine + 1; at < lines.size(); ++at) {
        if (!holdsYaml(lines[at])) {
            continue;
        }
        const std::size_t indent = indentOf(lines[at]);
        const bool continuesAList = indent == outer && (lines[at][indent] == '-' || lines[at][indent] == ']');
        if (indent <= outer && !continuesAList) {
            break;
        }
        block.indent = block.end == block.first ? indent : block.indent;
        block.end = at + 1;
    }
    return block;
}

/// The line of a key in a block. A missing key is added at the block's end.
std::size_t lineOfKey(YamlLines& lines, const YamlBlock& block, std::string_view name) {
    const std::string start = fmt::format("{:{}}{}:", "", block.indent, name);
    for (std::size_t at = block.end; at > block.first; --at) {
        if (lines[at - 1].starts_with(start)) {
            return at - 1;
        }
    }
    lines.insert(lines.begin() + static_cast<std::ptrdiff_t>(block.end), start);
    return block.end;
}

std::string yamlValueText(const Json& value) {
    if (value.is_boolean()) {
        return value == true ? "True" : "False";
    }
    if (!value.is_array()) {
        return value.dump();
    }
    std::vector<std::string> items;
    std::ranges::transform(value, std::back_inserter(items), yamlValueText);
    return fmt::format("[{}]", fmt::join(items, ", "));
}

void writeYamlValue(YamlLines& lines, std::string_view key, const Json& value) {
    YamlBlock block{0, lines.size(), 0};
    std::size_t at = 0;
    for (const std::string_view name : splitAt(key, ".")) {
        at = lineOfKey(lines, block, name);
        block = blockBelow(lines, at);
    }
    const std::string line = lines[at];
    const std::size_t colon = line.find(':');
    const std::size_t comment = std::min(line.find(" #"), line.size());
    const std::string_view old = trimmed(std::string_view(line).substr(colon + 1, comment - colon - 1));
    const std::string anchor = old.starts_with('&') ? fmt::format("{} ", old.substr(0, old.find(' '))) : "";
    const std::size_t gap = line.find_last_not_of(' ', comment - 1) + 1;
    lines[at] = fmt::format("{} {}{}{}", line.substr(0, colon + 1), anchor, yamlValueText(value), line.substr(gap));
    lines.erase(lines.begin() + static_cast<std::ptrdiff_t>(block.first),
                lines.begin() + static_cast<std::ptrdiff_t>(block.end));
}

std::string withValues(std::string_view original, const Json& wanted) {
    const std::size_t lastLineEnd = original.find_last_not_of('\n') + 1;
    const std::string_view ending = lastLineEnd < original.size() ? original.substr(lastLineEnd) : "\n";
    const std::vector<std::string_view> pieces = splitAt(original.substr(0, lastLineEnd), "\n");
    YamlLines lines(pieces.begin(), pieces.end());
    Json present = parseYamlDocument(original).root;
    std::string unchanged;
    // A new value of an anchor reaches its aliases, which a second pass puts right where they are settings too.
    for (int pass = 0; pass < 3; ++pass) {
        unchanged.clear();
        for (const std::string& key : leafKeys(wanted)) {
            if (valueAt(present, key) != valueAt(wanted, key)) {
                writeYamlValue(lines, key, valueAt(wanted, key));
                unchanged = unchanged.empty() ? key : unchanged;
            }
        }
        std::string text = fmt::format("{}{}", fmt::join(lines, "\n"), ending);
        if (unchanged.empty()) {
            return text;
        }
        try {
            present = parseYamlDocument(text).root;
        } catch (const Refusal&) {
            break;
        }
    }
    refuse("", "{} cannot be changed in place. Write its section with one key a line, or paste the settings by hand.",
           unchanged);
}

} // namespace

std::string updatedMindFormersYaml(std::string_view original, std::string_view settings) {
    const Json present = parseYamlDocument(original).root;
    const ConfigValue root(&present, "");
    if (!root.firstOf({"parallel_config", "model.model_config", "runner_config"})) {
        refuse("", "is no MindFormers YAML: it has no parallel_config. Give the file that the job is launched with.");
    }
    Json wanted = parseYamlDocument(settings).root;
    if (root.firstOn({"swap_config.swap", "model.model_config.cpu_offloading"}).isOn() &&
        std::ranges::any_of(wanted.value("recompute_config", Json()), std::mem_fn(&Json::is_array))) {
        refuse("", "swap is on, so MindFormers would read the recompute counts as layer numbers. Turn it off first.");
    }
    for (const auto& [key, unused] : std::initializer_list<std::pair<std::string, Json>>{
             {"parallel_config.seq_split_num", 1},
             {"parallel.parallel_optimizer_config.optimizer_level", "level1"},
             {"moe_config.expert_model_parallel", valueAt(wanted, "parallel_config.model_parallel")}}) {
        if (root[key] && valueAt(wanted, key).is_null()) {
            wanted[pointerTo(key)] = unused;
        }
    }
    return withValues(original, wanted);
}

} // namespace bubblescope
