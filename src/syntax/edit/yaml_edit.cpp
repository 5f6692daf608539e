#include "base/text.h"
#include "syntax/edit/document_edit.h"
#include "syntax/edit/edit_passes.h"
#include "syntax/edit/flow_mapping.h"
#include "syntax/yaml/yaml_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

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

std::optional<std::size_t> lineOfKey(const YamlLines& lines, const YamlBlock& block, std::string_view name) {
    for (std::size_t at = block.end; at > block.first; --at) {
        for (const std::string_view quote : {"", "\"", "'"}) {
            if (lines[at - 1].starts_with(fmt::format("{0:{1}}{2}{3}{2}:", "", block.indent, quote, name))) {
                return at - 1;
            }
        }
    }
    return std::nullopt;
}

/// Truth values and texts are spelt as the old value is.
std::string yamlValueText(const Json& value, std::string_view old) {
    if (value.is_boolean()) {
        const std::string word = value == true ? "True" : "False";
        return old == "true" || old == "false" ? lowerCase(word) : word;
    }
    if (value.is_string()) {
        const auto& text = value.get_ref<const std::string&>();
        const bool isPlain = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos &&
                             plainScalar(text) == value;
        return isPlain && !old.starts_with('"') && !old.starts_with('\'') ? text : quotedLike(old, value);
    }
    if (!value.is_array()) {
        return value.dump();
    }
    std::vector<std::string> items;
    std::ranges::transform(value, std::back_inserter(items),
                           [](const Json& item) { return yamlValueText(item, "\""); });
    return fmt::format("[{}]", fmt::join(items, ", "));
}

/// A key's line, cut where its value begins, after any anchor, and where it ends.
struct YamlEntry {
    std::size_t begin = 0;
    std::size_t end = 0;

    explicit YamlEntry(const std::string& line)
        : begin(line.find(':') + 1),
          end(std::max(line.find_last_not_of(' ', std::min(line.find(" #"), line.size()) - 1) + 1, begin)) {
        if (const std::size_t first = line.find_first_not_of(' ', begin); first < end && line[first] == '&') {
            begin = std::min(line.find(' ', first), end);
        }
    }
    [[nodiscard]] std::string_view valueIn(std::string_view line) const {
        return trimmed(line.substr(begin, end - begin));
    }
};

void eraseLines(YamlLines& lines, std::size_t first, std::size_t end) {
    lines.erase(lines.begin() + static_cast<std::ptrdiff_t>(first), lines.begin() + static_cast<std::ptrdiff_t>(end));
}

void writeYamlValue(std::string& text, const Assignment& setting) {
    const auto flowValue = setting.value.is_null() ? std::nullopt : std::optional(yamlValueText(setting.value, "true"));
    if (const std::size_t start = afterGap(text, 0); text[start] == '{') {
        assignInFlow(text, start, setting.name, flowValue, {});
        return;
    }
    const std::size_t bodyEnd = text.find_last_not_of('\n') + 1;
    const std::string ending = bodyEnd < text.size() ? text.substr(bodyEnd) : "\n";
    const auto pieces = splitAt(std::string_view(text).substr(0, bodyEnd), "\n");
    YamlLines lines(pieces.begin(), pieces.end() - (bodyEnd == 0 ? 1 : 0));
    YamlBlock block{0, lines.size(), 0};
    std::size_t at = 0;
    for (std::string_view key = setting.name; !key.empty();) {
        const std::string_view name = key.substr(0, key.find('.'));
        key.remove_prefix(std::min(name.size() + 1, key.size()));
        const auto found = lineOfKey(lines, block, name);
        at = found.value_or(block.end);
        if (!found) {
            lines.insert(lines.begin() + static_cast<std::ptrdiff_t>(at),
                         fmt::format("{:{}}{}:", "", block.indent, name));
        }
        block = blockBelow(lines, at);
        if (!key.empty() && YamlEntry(lines[at]).valueIn(lines[at]).starts_with('{')) {
            const std::size_t lineStart = pieces[at].data() - text.data();
            assignInFlow(text, text.find('{', lineStart), key, flowValue, {});
            return;
        }
    }
    const YamlEntry entry(lines[at]);
    lines[at].replace(entry.begin, entry.end - entry.begin,
                      ' ' + yamlValueText(setting.value, entry.valueIn(lines[at])));
    eraseLines(lines, block.first, block.end);
    if (setting.value.is_null() && setting.written == Written::Always) {
        eraseLines(lines, at, at + 1);
    }
    text = fmt::format("{}{}", fmt::join(lines, "\n"), ending);
}

} // namespace

std::string editedYaml(std::string_view original, Assignments settings) {
    return editedUntilItHolds(
        original, settings, [](std::string_view text) { return parseYamlDocument(text).root; }, writeYamlValue);
}

} // namespace bubblescope
