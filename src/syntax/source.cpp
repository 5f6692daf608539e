#include "syntax/source.h"

#include "base/text.h"
#include "syntax/json/json_text.h"
#include "syntax/plain_spaces.h"
#include "syntax/toml/toml_text.h"
#include "syntax/yaml/yaml_text.h"

namespace bubblescope {
namespace {

std::string_view firstStatement(std::string_view text) {
    while (!text.empty()) {
        const std::size_t end = std::min(text.find('\n'), text.size());
        const std::string_view line = trimmed(text.substr(0, end));
        if (!line.empty() && (!line.starts_with('#') || line.starts_with("#!"))) {
            return line;
        }
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return {};
}

/// Text copied from a page keeps its code fence. Lines keep their numbers.
std::string withoutCodeFence(std::string text) {
    constexpr std::string_view fence = "```";
    if (trimmed(text).starts_with(fence) && trimmed(text).ends_with(fence)) {
        const std::size_t start = text.find(fence);
        text.resize(text.rfind(fence));
        text.erase(start, text.find('\n', start) - start);
    }
    return text;
}

Syntax syntaxOf(std::string_view text) {
    const std::string_view line = firstStatement(text);
    if (line.starts_with('{') || line.starts_with("//") || line.starts_with("/*")) {
        return Syntax::JsonText;
    }
    if (line.starts_with('[')) {
        const std::string inside = lowerCase(trimmed(line.substr(1)).substr(0, 1));
        if (inside >= "a" && inside <= "z") {
            return Syntax::Toml;
        }
        return inside == "-" || inside == "\"" ? Syntax::Other : Syntax::JsonText; // A shell's test.
    }
    const std::string_view word = line.substr(0, line.find_first_of(" \t"));
    const std::string_view rest = trimmed(line.substr(word.size()));
    if (word == "---" || word == "%YAML" || word.ends_with(':') || rest.starts_with(':')) {
        return Syntax::Yaml;
    }
    return rest.starts_with('=') ? Syntax::Toml : Syntax::Other;
}

} // namespace

Source::Source(std::filesystem::path path, std::string text)
    : m_path(std::move(path)), m_text(withoutCodeFence(std::move(text))), m_syntax(syntaxOf(m_text)) {
    if (m_syntax != Syntax::JsonText) { // JSON's strings are names and stay as they are, so its parser does this.
        m_text = validUtf8(m_text);
        makeSpacesPlain(m_text);
        m_syntax = syntaxOf(m_text);
    }
}

std::string Source::name() const {
    return validUtf8(m_path.filename().string());
}

std::string Source::title() const {
    const std::string stem = m_path.stem().string();
    const std::string folder = std::filesystem::absolute(m_path).lexically_normal().parent_path().filename().string();
    return validUtf8((stem == "config" || stem == "model_config") && !folder.empty() ? folder : stem);
}

const ParsedText& Source::document() const {
    if (!m_document) {
        switch (m_syntax) {
        case Syntax::JsonText:
            m_document = parseJsonDocument(m_text);
            break;
        case Syntax::Yaml:
            m_document = parseYamlDocument(m_text);
            break;
        case Syntax::Toml:
            m_document = parseTomlDocument(m_text);
            break;
        case Syntax::Other:
            m_document = ParsedText();
            break;
        }
    }
    return *m_document;
}

} // namespace bubblescope
