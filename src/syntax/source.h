#pragma once

#include "syntax/config_value.h"
#include "syntax/document_builder.h"

#include <filesystem>
#include <optional>

namespace bubblescope {

enum class Syntax { JsonText, Yaml, Toml, Other };

/// A file to import: its text and, where that is JSON, YAML or TOML, its parsed form.
class Source {
public:
    Source(std::filesystem::path path, std::string text);

    [[nodiscard]] const std::filesystem::path& path() const { return m_path; }
    /// The file's name without its folder, for origins.
    [[nodiscard]] std::string name() const;
    /// What to call the file's subject: its stem or, for a name as bare as config.json, its folder's name.
    [[nodiscard]] std::string title() const;
    [[nodiscard]] const std::string& text() const { return m_text; }
    /// Told by the first line that is no comment.
    [[nodiscard]] Syntax syntax() const { return m_syntax; }
    /// Parsed on first use; null for Syntax::Other. Refuses a malformed file.
    [[nodiscard]] const ParsedText& document() const;
    [[nodiscard]] bool isParsed() const { return m_document.has_value(); }
    [[nodiscard]] ConfigValue root() const { return {&document().root, ""}; }

private:
    std::filesystem::path m_path;
    std::string m_text;
    Syntax m_syntax;
    mutable std::optional<ParsedText> m_document;
};

} // namespace bubblescope
