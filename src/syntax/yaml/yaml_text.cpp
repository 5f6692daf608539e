#include "syntax/yaml/yaml_text.h"

#include "base/diagnostic.h"
#include "base/limits.h"
#include "base/text.h"

#include <yaml-cpp/emitterstyle.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

namespace bubblescope {
namespace {

[[noreturn]] void refuseYamlSize(int line) {
    refuse(
        "",
        "line {}: the YAML is past the limit of a million nodes or {} MiB once its aliases are expanded. Remove what "
        "is not a setting.",
        line, limits::configBytes >> 20);
}

/// yaml-cpp queues all of a bracketed value before its first event, so the limits would be noticed too late.
void refuseHugeBrackets(std::string_view text) {
    constexpr int surelyTooDeep = 64 * limits::nesting; // Brackets in comments and strings are counted too.
    int line = 1;
    int depth = 0;
    std::int64_t items = 0;
    for (const char character : text) {
        line += character == '\n' ? 1 : 0;
        if (character == '[' || character == '{') {
            ++depth;
        } else if (character == ']' || character == '}') {
            depth = std::max(depth - 1, 0);
        }
        if (depth > surelyTooDeep) {
            DocumentBuilder([line] { return line; }).requireDepth(depth);
        }
        if (character == ',' && depth > 0 && ++items > limits::yamlNodes) {
            refuseYamlSize(line);
        }
    }
}

class YamlEvents : public YAML::EventHandler {
public:
    YamlEvents() : m_builder([this] { return m_line; }) {}

    ParsedText finish() { return m_builder.finish(); }
    [[nodiscard]] int firstLine() const { return m_firstLine; }

    void OnDocumentStart(const YAML::Mark& mark) override { m_firstLine = mark.line + 1; }
    void OnDocumentEnd() override {}
    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override { close(); }

    void OnNull(const YAML::Mark& /*mark*/, YAML::anchor_t anchor) override { leaf(nullptr, anchor, 0); }

    void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                  const std::string& value) override {
        m_line = mark.line + 1;
        const bool isText = tag == "!" || tag.ends_with(":str") || m_builder.wantsKey();
        leaf(isText ? Json(value) : plainScalar(value), anchor, std::ssize(value));
    }

    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        m_line = mark.line + 1;
        const auto found = m_anchors.find(anchor);
        if (found == m_anchors.end()) {
            refuse("", "line {}: an alias stands inside its own anchor, so it never ends. Write the value out.",
                   m_line);
        }
        grow(found->second.size);
        reach(m_builder.depth() + found->second.size.depth);
        place(found->second.value);
    }

    void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override {
        open(mark, anchor, false);
    }

    void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override {
        open(mark, anchor, true);
    }

private:
    struct Size {
        std::int64_t nodes = 0;
        std::int64_t bytes = 0;
        int depth = 0;
    };
    struct Anchored { // NOLINT(bugprone-exception-escape): Json's destructor allocates.
        Json value;
        Size size;
    };
    struct Opened {
        YAML::anchor_t anchor = YAML::NullAnchor;
        Size before;
        int deepest = 0;
        bool isMerged = false;
    };

    void grow(Size added) {
        m_size.nodes += added.nodes;
        m_size.bytes += added.bytes;
        if (m_size.nodes > limits::yamlNodes || m_size.bytes > limits::configBytes) {
            refuseYamlSize(m_line);
        }
    }

    void reach(int depth) {
        m_builder.requireDepth(depth);
        if (!m_opened.empty()) {
            m_opened.back().deepest = std::max(m_opened.back().deepest, depth);
        }
    }

    /// Anchors inside anchors each keep a copy, so the copies have a budget of their own.
    void remember(YAML::anchor_t anchor, const Json& value, Size size) {
        if (anchor == YAML::NullAnchor) {
            return;
        }
        m_copied.nodes += size.nodes;
        m_copied.bytes += size.bytes;
        if (m_copied.nodes > 4 * limits::yamlNodes || m_copied.bytes > 4 * limits::configBytes) {
            refuseYamlSize(m_line);
        }
        m_anchors[anchor] = {value, size};
    }

    void leaf(Json value, YAML::anchor_t anchor, std::int64_t bytes) {
        grow({1, bytes});
        remember(anchor, value, {1, bytes});
        place(std::move(value));
    }

    void open(const YAML::Mark& mark, YAML::anchor_t anchor, bool isMapping) {
        m_line = mark.line + 1;
        m_builder.open(isMapping);
        m_opened.push_back({anchor, m_size, m_builder.depth(), std::exchange(m_afterMergeKey, false)});
        grow({1});
    }

    void close() {
        const Opened opened = m_opened.back();
        m_opened.pop_back();
        Json value = m_builder.close();
        reach(opened.deepest);
        remember(opened.anchor, value,
                 {m_size.nodes - opened.before.nodes, m_size.bytes - opened.before.bytes,
                  opened.deepest - m_builder.depth()});
        m_afterMergeKey = opened.isMerged;
        place(std::move(value));
    }

    void place(Json value) {
        if (m_builder.wantsKey()) {
            m_afterMergeKey = value == "<<";
            m_builder.key(value.is_string() ? value.get<std::string>()
                                            : value.dump(-1, ' ', false, Json::error_handler_t::replace));
        } else if (std::exchange(m_afterMergeKey, false)) {
            for (const Json& mapping : value.is_array() && !value.empty() ? value : Json::array({value})) {
                if (!mapping.is_object()) {
                    refuse("", "line {}: the merge key << takes a mapping or a list of mappings.", m_line);
                }
                m_builder.merge(mapping);
            }
        } else {
            m_builder.add(std::move(value));
        }
    }

    int m_firstLine = 1;
    int m_line = 1;
    bool m_afterMergeKey = false;
    Size m_size;
    Size m_copied;
    std::vector<Opened> m_opened;
    std::map<YAML::anchor_t, Anchored> m_anchors;
    DocumentBuilder m_builder;
};

/// Two files joined into one would otherwise lose the second unseen. Python's readers refuse them too.
void refuseFurtherDocuments(YAML::Parser& parser) {
    constexpr int mostEmpty = 16; // yaml-cpp finds empty documents without end at a stray comma.
    for (int count = 0; count < mostEmpty; ++count) {
        YamlEvents events;
        if (parser.HandleNextDocument(events) && !events.finish().root.is_null()) {
            refuse("",
                   "line {}: a second YAML document starts here. Remove the '---', or give it as a file of its own.",
                   events.firstLine());
        }
    }
}

} // namespace

Json plainScalar(std::string_view word) {
    std::string lower = lowerCase(word);
    if (word == "None" || lower == "null" || lower == "~") {
        return nullptr;
    }
    if (lower == "true" || lower == "yes" || lower == "on") {
        return true;
    }
    if (lower == "false" || lower == "no" || lower == "off") {
        return false;
    }
    if (word.find_first_of("0123456789") <= 2 && !word.starts_with('_')) {
        std::erase(lower, '_');
        // YAML 1.1 reads 010 as 8 and YAML 1.2 as 10, so it stays text.
        const bool mayBeOctal = lower.size() > 2 && lower[0] == '0' && lower.find('.') == std::string::npos;
        if (const auto integer = parseInteger(lower); integer && !mayBeOctal) {
            return *integer;
        }
        if (const auto number = parseNumber(lower); number && !mayBeOctal) {
            return *number;
        }
    }
    return word;
}

ParsedText parseYamlDocument(std::string_view text) {
    refuseHugeBrackets(text);
    std::istringstream stream(validUtf8(text));
    YamlEvents events;
    try {
        YAML::Parser parser(stream);
        parser.HandleNextDocument(events);
        refuseFurtherDocuments(parser);
    } catch (const YAML::Exception& error) {
        refuse("", "line {}: malformed YAML: {}. Check the indentation (spaces, not tabs), colons and brackets there.",
               error.mark.line + 1, validUtf8(excerpt(error.msg)));
    }
    return events.finish();
}

} // namespace bubblescope
