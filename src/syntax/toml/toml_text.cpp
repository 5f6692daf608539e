#include "syntax/toml/toml_text.h"

#include "base/diagnostic.h"
#include "base/limits.h"
#include "base/text.h"

#include <toml++/toml.h>

namespace bubblescope {
namespace {

/// toml++ limits the nesting of values but not of dotted keys, frees its tables recursively, and keeps those that
/// dotted keys make in a list that it searches for each.
void refuseCostlyKeys(std::string_view text) {
    constexpr std::int64_t mostDottedParts = 50'000;
    std::int64_t parts = 0;
    int line = 1;
    int dots = 0;
    for (const char character : text) {
        if (character == '.' && ++dots > 4 * limits::nesting) {
            DocumentBuilder([line] { return line; }).requireDepth(dots);
        }
        parts += character == '=' || character == ']' ? dots : 0;
        if (parts > mostDottedParts) {
            refuse("", "line {}: the TOML is past the limit of {} dotted keys. Remove what is not a setting.", line,
                   mostDottedParts);
        }
        dots = std::string_view("=,\n").find(character) == std::string_view::npos ? dots : 0;
        line += character == '\n' ? 1 : 0;
    }
}

Json tomlScalar(const toml::node& node) {
    switch (node.type()) {
    case toml::node_type::string:
        return node.as_string()->get();
    case toml::node_type::integer:
        return node.as_integer()->get();
    case toml::node_type::floating_point:
        return node.as_floating_point()->get();
    case toml::node_type::boolean:
        return node.as_boolean()->get();
    default:
        return nullptr;
    }
}

void addTomlNode(const toml::node& node, DocumentBuilder& builder, int& line) {
    line = static_cast<int>(node.source().begin.line);
    if (node.is_value()) {
        builder.add(tomlScalar(node));
        return;
    }
    builder.open(node.is_table());
    if (node.is_table()) {
        for (const auto& [key, value] : *node.as_table()) {
            builder.key(std::string(key.str()));
            addTomlNode(value, builder, line);
        }
    } else {
        for (const toml::node& item : *node.as_array()) {
            addTomlNode(item, builder, line);
        }
    }
    builder.add(builder.close());
}

} // namespace

ParsedText parseTomlDocument(std::string_view text) {
    refuseCostlyKeys(text);
    int line = 1;
    DocumentBuilder builder([&line] { return line; });
    try {
        addTomlNode(toml::parse(validUtf8(text)), builder, line);
    } catch (const toml::parse_error& error) {
        refuse("", "line {}: malformed TOML: {}. Correct that line.", error.source().begin.line, error.description());
    }
    return builder.finish();
}

} // namespace bubblescope
