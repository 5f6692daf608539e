#include "syntax/shell/shell_words.h"

#include "base/diagnostic.h"
#include "base/limits.h"

#include <algorithm>

namespace bubblescope {
namespace {

char closerOf(char opener) {
    constexpr std::string_view openers = "\"'`({[";
    constexpr std::string_view closers = "\"'`)}]";
    const std::size_t index = openers.find(opener);
    return index == std::string_view::npos ? '\0' : closers[index];
}

/// Whether the character at `at` opens a part of its own, inside a part that `outer` opened.
bool opensWithin(char outer, std::string_view text, std::size_t at) {
    const char character = text[at];
    const bool isExpansion =
        at > 0 && text[at - 1] == '$' && (character == '(' || character == '{' || character == '[');
    if (outer == '\'' || outer == '`') {
        return outer == '`' && character == '\\';
    }
    if (character == '\\' || character == '`' || isExpansion) {
        return true;
    }
    return outer != '"' && (character == '"' || character == '\'' || character == outer);
}

std::size_t nestedUnitLength(std::string_view text, int depth) {
    if (depth > limits::nesting) {
        refuse("", "quotes and brackets nest deeper than the limit of {} levels.", limits::nesting);
    }
    const char closer = closerOf(text[0]);
    if (closer == '\0') {
        return text[0] == '\\' && text.size() > 1 ? 2 : 1;
    }
    std::size_t at = 1;
    while (at < text.size() && text[at] != closer) {
        if (text[0] == '(' && text[at] == '#' &&
            std::string_view(" \t\n(").find(text[at - 1]) != std::string_view::npos) {
            at += shellGapLength(text.substr(at));
        } else {
            at += opensWithin(text[0], text, at) ? nestedUnitLength(text.substr(at), depth + 1) : 1;
        }
    }
    return at + 1;
}

} // namespace

std::size_t shellUnitLength(std::string_view text) {
    return nestedUnitLength(text, 0);
}

std::size_t shellWordLength(std::string_view text, std::string_view enders) {
    std::size_t at = 0;
    while (at < text.size() && enders.find(text[at]) == std::string_view::npos) {
        at += opensWithin('(', text, at) ? shellUnitLength(text.substr(at)) : 1;
    }
    return at;
}

std::size_t shellGapLength(std::string_view text) {
    std::size_t at = 0;
    while (at < text.size()) {
        const std::string_view rest = text.substr(at);
        if (rest[0] == ' ' || rest[0] == '\t') {
            ++at;
        } else if (rest.starts_with("\\\n")) {
            at += 2;
        } else {
            return rest[0] == '#' ? std::min(text.find('\n', at), text.size()) : at;
        }
    }
    return at;
}

std::vector<std::string_view> shellWords(std::string_view text) {
    std::vector<std::string_view> words;
    for (text.remove_prefix(shellGapLength(text)); !text.empty(); text.remove_prefix(shellGapLength(text))) {
        const std::size_t length = std::min(shellWordLength(text, " \t\n"), text.size());
        if (length > 0) {
            words.push_back(text.substr(0, length));
        }
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return words;
}

std::size_t shellNameLength(std::string_view text) {
    constexpr std::string_view characters = "0123456789_ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    const bool startsWithDigit = !text.empty() && text[0] >= '0' && text[0] <= '9';
    return startsWithDigit ? 0 : std::min(text.find_first_not_of(characters), text.size());
}

std::size_t shellElementLength(std::string_view text) {
    const std::size_t name = shellNameLength(text);
    return name > 0 && text.substr(name).starts_with('[')
               ? std::min(name + shellUnitLength(text.substr(name)), text.size())
               : name;
}

std::string_view takeShellUnit(std::string_view& rest) {
    const std::size_t length = shellUnitLength(rest);
    const std::string_view inside = rest.substr(1, length - 2);
    rest.remove_prefix(std::min(length, rest.size()));
    return inside;
}

bool isOneOf(std::string_view word, std::initializer_list<std::string_view> choices) {
    return std::ranges::find(choices, word) != choices.end();
}

bool isSplitWhenExpanded(std::string_view word) {
    const std::size_t first = word.find_first_of("$`\"'");
    return first != std::string_view::npos && (word[first] == '$' || word[first] == '`');
}

} // namespace bubblescope
