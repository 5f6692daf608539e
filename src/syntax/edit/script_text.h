#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bubblescope {

struct TextRange {
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// A flag as it is written. `whole` holds its values too; `values` is empty for one without.
struct WrittenFlag {
    TextRange whole;
    TextRange values;
};

/// Where a script or a list of flags writes things, found without following it. Its comments hold nothing.
class ScriptText {
public:
    ScriptText(std::string text, bool isFlagList);

    [[nodiscard]] const std::string& text() const { return m_text; }
    [[nodiscard]] int lineOf(std::size_t at) const;
    [[nodiscard]] bool isQuotedAt(std::size_t at) const { return m_context[at] != ' '; }

    /// From the last to the first, with dashes or underscores, each with at most this many values.
    [[nodiscard]] std::vector<WrittenFlag> placesOfFlag(std::string_view flag, std::size_t values) const;
    /// The values that are assigned to the variable, from the last to the first.
    [[nodiscard]] std::vector<TextRange> valuesOfVariable(std::string_view name) const;
    /// The places that a word's value may come from, by way of variables and their defaults. The word itself is last.
    [[nodiscard]] std::vector<TextRange> sourcesOf(TextRange word, int depth = 0) const;
    /// The node count of an #SBATCH line.
    [[nodiscard]] std::vector<TextRange> slurmNodeCounts() const;

    // Each of these gives the edited text.
    [[nodiscard]] std::string withValue(TextRange old, const std::string& value) const;
    [[nodiscard]] std::string withFlagBeside(TextRange neighbour, std::string_view flag,
                                             const std::string& value) const;
    [[nodiscard]] std::string without(TextRange words) const;
    [[nodiscard]] std::string withFirstCommand(std::string_view line) const;

private:
    [[nodiscard]] std::string_view at(TextRange range) const {
        return std::string_view(m_text).substr(range.begin, range.end - range.begin);
    }
    [[nodiscard]] std::size_t endOfWord(std::size_t begin) const;
    [[nodiscard]] TextRange lineAround(TextRange range) const;
    [[nodiscard]] std::string quotedFor(std::size_t place, const std::string& value) const;

    std::string m_text;
    std::string m_context; ///< For each character, the quote that it is within, # in a comment, or a space.
    bool m_isFlagList;
};

/// Whether the shell would take some of the value for an operator or a pattern.
bool needsShellQuotes(std::string_view value);

} // namespace bubblescope
