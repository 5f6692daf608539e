#include "base/text.h"
#include "syntax/edit/document_edit.h"
#include "syntax/edit/edit_passes.h"
#include "syntax/edit/flow_mapping.h"
#include "syntax/toml/toml_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

namespace bubblescope {
namespace {

/// A key with its value, or with an empty key a table's header.
struct TomlEntry {
    std::string table; ///< With a dot after it, unless it is the root.
    std::string key;
    std::size_t begin = 0;
    std::size_t valueBegin = 0;
    std::size_t end = 0;
};

std::string plainTomlKey(std::string_view written) {
    std::string key(written);
    std::erase_if(key, [](char sign) { return std::string_view(" \t\"'[]").find(sign) != std::string_view::npos; });
    return key;
}

std::vector<TomlEntry> entriesOf(std::string_view text) {
    std::vector<TomlEntry> entries;
    std::string table;
    for (std::size_t at = afterGap(text, 0); at < text.size();
         at = afterGap(text, std::max(entries.back().end, at + 1))) {
        const std::size_t keyEnd = endOfValue(text, at, "=\n");
        const std::string key = plainTomlKey(text.substr(at, keyEnd - at));
        if (text[at] == '[') {
            table = key + '.';
            entries.push_back({table, "", at, keyEnd, keyEnd});
            continue;
        }
        const std::size_t value = afterGap(text, std::min(text.find('=', keyEnd), text.size() - 1) + 1);
        entries.push_back({table, key, at, value, endOfValue(text, value, "\n")});
    }
    return entries;
}

/// A list of lists has one of them on each line.
std::string tomlValueText(const Json& value, std::string_view old) {
    if (!value.is_array()) {
        return value.is_string() ? quotedLike(old, value) : value.dump();
    }
    std::vector<std::string> items;
    std::ranges::transform(value, std::back_inserter(items), [](const Json& item) { return tomlValueText(item, ""); });
    return !value.empty() && value[0].is_array() ? fmt::format("[\n  {},\n]", fmt::join(items, ",\n  "))
                                                 : fmt::format("[{}]", fmt::join(items, ", "));
}

void writeTomlValue(std::string& text, const Assignment& setting) {
    const std::string& name = setting.name;
    const std::string section = name.substr(0, name.rfind('.') + 1);
    const auto lineEndAfter = [&](std::size_t at) { return std::min(text.find('\n', at), text.size()); };
    const std::vector<TomlEntry> entries = entriesOf(text);
    const TomlEntry* neighbour = nullptr;
    for (const TomlEntry& entry : entries) {
        const std::string whole = entry.table + entry.key;
        if (whole == name && setting.value.is_null()) {
            const std::size_t line = text.rfind('\n', entry.begin) + 1;
            text.erase(line, lineEndAfter(entry.end) + 1 - line);
            return;
        }
        if (whole == name) {
            text.replace(entry.valueBegin, entry.end - entry.valueBegin,
                         tomlValueText(setting.value, std::string_view(text).substr(entry.valueBegin)));
            return;
        }
        if (name.starts_with(whole + '.') && text[entry.valueBegin] == '{') {
            assignInFlow(text, entry.valueBegin, std::string_view(name).substr(whole.size() + 1),
                         setting.value.is_null() ? std::nullopt : std::optional(tomlValueText(setting.value, "")),
                         {" = "});
            return;
        }
        neighbour = whole.starts_with(section) && section.starts_with(entry.table) ? &entry : neighbour;
    }
    const std::string value = tomlValueText(setting.value, "");
    if (neighbour != nullptr) {
        text.insert(lineEndAfter(neighbour->end),
                    fmt::format("\n{} = {}", name.substr(neighbour->table.size()), value));
        return;
    }
    text += text.empty() || text.ends_with('\n') ? "" : "\n";
    text += fmt::format("{}[{}]\n{} = {}\n", text.empty() || text.ends_with("\n\n") ? "" : "\n",
                        section.substr(0, section.size() - 1), name.substr(section.size()), value);
}

} // namespace

std::string editedToml(std::string_view original, Assignments settings) {
    return editedUntilItHolds(
        original, settings, [](std::string_view text) { return parseTomlDocument(text).root; }, writeTomlValue);
}

} // namespace bubblescope
