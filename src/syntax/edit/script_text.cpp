#include "syntax/edit/script_text.h"

#include "base/text.h"
#include "syntax/shell/shell_words.h"

#include <fmt/format.h>

#include <algorithm>

namespace bubblescope {
namespace {

constexpr std::size_t mostPlacesTried = 64;

bool isAmong(char sign, std::string_view signs) {
    return signs.find(sign) != std::string_view::npos;
}

/// A quote itself counts as outside the quotation that it opens, and inside the one that it closes.
std::string contextsOf(std::string_view text) {
    std::string contexts(text.size() + 1, ' ');
    char context = ' ';
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char sign = text[at];
        contexts[at] = context;
        if (sign == '\\' && isAmong(context, " \"")) {
            contexts[++at] = context;
        } else if (context == ' ' &&
                   (isAmong(sign, "\"'") || (sign == '#' && (at == 0 || isAmong(text[at - 1], " \t\n(;"))))) {
            context = sign;
        } else if (sign == (context == '#' ? '\n' : context)) {
            context = ' ';
        }
    }
    return contexts;
}

bool isNameSign(char sign) {
    return shellNameLength(std::string{'a', sign}) == 2;
}

} // namespace

bool needsShellQuotes(std::string_view value) {
    return value.find_first_of("|*()[]") != std::string_view::npos;
}

ScriptText::ScriptText(std::string text, bool isFlagList)
    : m_text(std::move(text)), m_context(contextsOf(m_text)), m_isFlagList(isFlagList) {}

int ScriptText::lineOf(std::size_t at) const {
    return 1 + static_cast<int>(std::ranges::count(std::string_view(m_text).substr(0, at), '\n'));
}

std::size_t ScriptText::endOfWord(std::size_t begin) const {
    const char context = m_context[begin];
    std::size_t end = begin;
    while (end < m_text.size()) {
        const std::string_view rest = std::string_view(m_text).substr(end);
        const bool endsCommand = context == ' ' && !m_isFlagList && isAmong(rest[0], ");&|<>");
        if (isAmong(rest[0], " \t\n") || rest[0] == context || rest.starts_with("\\\n") || endsCommand) {
            break;
        }
        const bool opensPart =
            rest[0] == '\\' || (context == ' ' && isAmong(rest[0], "\"'`")) || (end > begin && m_text[end - 1] == '$');
        end += opensPart ? shellUnitLength(rest) : 1;
    }
    return std::min(end, m_text.size());
}

std::vector<WrittenFlag> ScriptText::placesOfFlag(std::string_view flag, std::size_t values) const {
    std::vector<WrittenFlag> places;
    for (std::size_t begin = m_text.find("--"); begin != std::string::npos; begin = m_text.find("--", begin + 2)) {
        std::string name = m_text.substr(begin, flag.size());
        std::ranges::replace(name, '_', '-');
        const std::size_t end = begin + name.size();
        if (name != flag || m_context[begin] == '#' || isNameSign(m_text[end]) || m_text[end] == '-') {
            continue;
        }
        // An array's item may be quoted by itself.
        const bool isQuotedAlone = begin > 1 && isQuotedAt(begin) && !isQuotedAt(begin - 1) &&
                                   m_text[end] == m_text[begin - 1] && m_text[begin - 2] != '=';
        WrittenFlag place{{begin - (isQuotedAlone ? 1 : 0), end + (isQuotedAlone ? 1 : 0)}};
        place.values = {place.whole.end, place.whole.end};
        for (std::size_t count = 0; count < values; ++count) {
            const std::size_t word =
                std::min(m_text.find_first_not_of(count == 0 ? "= \t" : " \t", place.whole.end), m_text.size());
            const std::size_t wordEnd = endOfWord(word);
            if (wordEnd == word || m_text[word] == '#' || at({word, wordEnd}).find("--") <= 1) {
                break;
            }
            place.values = {count == 0 ? word : place.values.begin, wordEnd};
            place.whole.end = wordEnd;
        }
        places.push_back(place);
    }
    std::ranges::reverse(places);
    places.resize(std::min(places.size(), mostPlacesTried));
    return places;
}

std::vector<TextRange> ScriptText::valuesOfVariable(std::string_view name) const {
    std::vector<TextRange> values;
    for (std::size_t begin = m_text.rfind(name); begin != std::string::npos && values.size() < mostPlacesTried;
         begin = begin == 0 ? std::string::npos : m_text.rfind(name, begin - 1)) {
        const std::size_t end = begin + name.size();
        if (m_context[begin] == '#' || (begin > 0 && (isNameSign(m_text[begin - 1]) || m_text[begin - 1] == '-'))) {
            continue;
        }
        if (m_text[end] == '=') {
            values.push_back({end + 1, endOfWord(end + 1)});
        } else if (m_text.compare(end, 2, ":=") == 0) {
            values.push_back({end + 2, std::min(m_text.find('}', end), m_text.size())});
        }
    }
    return values;
}

std::vector<TextRange> ScriptText::sourcesOf(TextRange word, int depth) const {
    constexpr int deepest = 3;
    std::vector<TextRange> sources;
    const std::size_t quotes = at(word).size() > 2 && at(word).starts_with('"') && at(word).ends_with('"') ? 1 : 0;
    std::string_view inside = at({word.begin + quotes, word.end - quotes});
    if (inside.starts_with('$') && depth < deepest) {
        const bool isBraced = inside.starts_with("${") && inside.ends_with('}');
        inside = isBraced ? inside.substr(2, inside.size() - 3) : inside.substr(1);
        const std::size_t fallback = isBraced ? inside.find_first_of("-=") : std::string_view::npos;
        if (fallback != std::string_view::npos) {
            const std::size_t begin = inside.data() - m_text.data();
            sources = sourcesOf({begin + fallback + 1, begin + inside.size()}, depth + 1);
        }
        const std::string_view name = inside.substr(0, shellNameLength(inside));
        for (const TextRange value : !name.empty() && (name == inside || fallback != std::string_view::npos)
                                         ? valuesOfVariable(name)
                                         : std::vector<TextRange>()) {
            if (value.begin != word.begin && sources.size() < mostPlacesTried) {
                std::ranges::copy(sourcesOf(value, depth + 1), std::back_inserter(sources));
            }
        }
    }
    sources.push_back(word);
    return sources;
}

std::vector<TextRange> ScriptText::slurmNodeCounts() const {
    std::vector<TextRange> counts;
    for (const std::string_view line : splitAt(m_text, "\n")) {
        const std::size_t option =
            line.starts_with("#SBATCH") ? std::min(line.find(" --nodes"), line.find(" -N")) : std::string_view::npos;
        if (const std::size_t digits = line.find_first_of("0123456789", option); digits != std::string_view::npos) {
            const std::size_t start = line.data() - m_text.data();
            counts.push_back(
                {start + digits, start + std::min(line.find_first_not_of("0123456789", digits), line.size())});
        }
    }
    return counts;
}

/// Within a string, quotes would reach the program as text, unless a second shell reads the string.
std::string ScriptText::quotedFor(std::size_t place, const std::string& value) const {
    const bool isReadAgain = m_text.find("eval ") != std::string::npos || m_text.find("sh -c") != std::string::npos;
    if (!needsShellQuotes(value) || (isQuotedAt(place) && !isReadAgain)) {
        return value;
    }
    return fmt::format("{0}{1}{0}", m_context[place] == '"' ? '\'' : '"', value);
}

std::string ScriptText::withValue(TextRange old, const std::string& value) const {
    std::string written = quotedFor(old.begin, value);
    for (const std::string_view quote : {"\"", "'", "\\\""}) {
        if (at(old).size() >= 2 * quote.size() && at(old).starts_with(quote) && at(old).ends_with(quote) &&
            value.find(' ') == std::string::npos) {
            written = fmt::format("{0}{1}{0}", quote, value);
        }
    }
    return std::string(m_text).replace(old.begin, old.end - old.begin, written);
}

TextRange ScriptText::lineAround(TextRange range) const {
    return {range.begin == 0 ? 0 : m_text.rfind('\n', range.begin - 1) + 1,
            std::min(m_text.find('\n', range.end), m_text.size())};
}

std::string ScriptText::withFlagBeside(TextRange neighbour, std::string_view flag, const std::string& value) const {
    const std::string words = fmt::format("{}{}{}", flag, value.empty() ? "" : " ", quotedFor(neighbour.begin, value));
    const TextRange line = lineAround(neighbour);
    const std::string_view indent = at({line.begin, neighbour.begin});
    const std::string_view rest = at({neighbour.end, line.end});
    const bool isAlone = trimmed(indent).empty();
    std::string text = m_text;
    if (isAlone && trimmed(rest) == "\\") {
        return text.insert(line.end, fmt::format("\n{}{} \\", indent, words));
    }
    constexpr std::size_t widestLine = 100;
    const bool isFull = trimmed(at(line)).starts_with("--") && line.end - line.begin + words.size() >= widestLine;
    if ((isAlone || isFull) && at({0, line.begin}).ends_with("\\\n")) {
        return text.insert(line.begin, fmt::format("{}{} \\\n", indent.substr(0, indent.find("--")), words));
    }
    if (isAlone && (trimmed(rest).empty() || trimmed(rest).starts_with('#'))) {
        return text.insert(line.end, fmt::format("\n{}{}", indent, words));
    }
    return text.insert(neighbour.end, ' ' + words);
}

std::string ScriptText::without(TextRange words) const {
    const TextRange line = lineAround(words);
    const std::string_view before = trimmed(at({line.begin, words.begin}));
    const std::string_view rest = trimmed(at({words.end, line.end}));
    std::string text = m_text;
    if ((before.empty() || before == "export") && (rest.empty() || rest == "\\")) {
        // The last line of a command takes the backslash before it along.
        if (rest.empty() && line.begin > 2 && at({0, line.begin}).ends_with("\\\n")) {
            const std::size_t end = m_text.find_last_not_of(" \t", line.begin - 3) + 1;
            return text.erase(end, line.end - end);
        }
        return text.erase(line.begin, line.end + 1 - line.begin);
    }
    if (before == "export" && rest.starts_with('#')) {
        words.begin = m_text.rfind("export", words.begin);
    }
    if (!before.empty() && words.begin > line.begin && m_text[words.begin - 1] == ' ') {
        --words.begin;
    } else {
        words.end = std::min(m_text.find_first_not_of(' ', words.end), m_text.size());
    }
    return text.erase(words.begin, words.end - words.begin);
}

std::string ScriptText::withFirstCommand(std::string_view line) const {
    std::size_t place = 0;
    for (const std::string_view each : splitAt(m_text, "\n")) {
        if (!trimmed(each).empty() && !trimmed(each).starts_with('#')) {
            break;
        }
        // It follows the heading and what the batch system reads, and stays clear of the first command's own comment.
        if (each.starts_with("#!") || each.starts_with("#SBATCH") || trimmed(each).empty()) {
            place = std::min<std::size_t>(each.data() + each.size() + 1 - m_text.data(), m_text.size());
        }
    }
    return std::string(m_text).insert(place, fmt::format("{}\n", line));
}

} // namespace bubblescope
