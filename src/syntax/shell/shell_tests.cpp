#include "syntax/shell/shell_tests.h"

#include "base/text.h"
#include "syntax/shell/shell_words.h"
#include "syntax/shell/unknown_value.h"

#include <algorithm>
#include <regex>
#include <utility>

namespace bubblescope {
namespace {

using TestWords = std::span<const std::string>;

constexpr std::size_t longestPattern = 256; // Matching is quadratic, and no real pattern is longer.

bool isPlainWord(std::string_view expression) {
    return expression.size() <= longestPattern && expression.find_first_of("^$[(|*+?{") == std::string_view::npos;
}

/// std::regex backtracks, so it gets only short texts, and few repeats that do not nest.
bool isCheapSearch(std::string_view text, std::string_view expression) {
    constexpr std::size_t longest = 128;
    const auto count = [&](std::string_view signs) {
        return std::ranges::count_if(expression, [&](char each) { return signs.find(each) != std::string_view::npos; });
    };
    const auto nests = [](char before, char sign) {
        return (sign == '*' || sign == '+') && std::string_view(")*+?").find(before) != std::string_view::npos;
    };
    return text.size() <= longest && expression.size() <= longest && count("{") == 0 && count("*+") <= 2 &&
           count("(?") <= 4 && std::ranges::adjacent_find(expression, nests) == expression.end();
}

bool holdsMatch(const std::string& text, const std::string& expression) {
    if (isPlainWord(expression)) {
        return text.find(expression) != std::string::npos;
    }
    try {
        return isCheapSearch(text, expression) && std::regex_search(text, std::regex(expression, std::regex::extended));
    } catch (const std::regex_error&) {
        return false; // As in the shell.
    }
}

/// The length of the ?, [set] or plain character that the pattern starts with, if it takes the character; else 0.
std::size_t lengthTaking(std::string_view pattern, char character) {
    const bool isNegated = pattern.starts_with("[!") || pattern.starts_with("[^");
    const std::size_t first = isNegated ? 2 : 1;
    const std::size_t end = pattern[0] == '[' ? pattern.find(']', first + 1) : std::string_view::npos;
    if (end == std::string_view::npos) {
        return pattern[0] == '?' || pattern[0] == character ? 1 : 0;
    }
    bool isInSet = false;
    for (std::size_t at = first; at < end; ++at) {
        const char least = pattern[at];
        at += at + 2 < end && pattern[at + 1] == '-' ? 2 : 0;
        isInSet = isInSet || (least <= character && character <= pattern[at]);
    }
    return isInSet == isNegated ? 0 : end + 1;
}

bool comparisonHolds(const std::string& left, std::string_view sign, const std::string& right) {
    if (sign == "=" || sign == "==" || sign == "!=") {
        return (left == right || matchesShellPattern(left, right)) == (sign != "!=");
    }
    if (sign == "=~") {
        return holdsMatch(left, right);
    }
    const auto first = parseInteger(trimmed(left));
    const auto second = parseInteger(trimmed(right));
    if (!first || !second) {
        return false;
    }
    if (*first == *second) {
        return sign == "-eq" || sign == "-le" || sign == "-ge";
    }
    return sign == "-ne" || (*first < *second ? sign == "-lt" || sign == "-le" : sign == "-gt" || sign == "-ge");
}

bool simpleTestHolds(TestWords words) {
    const bool isNegated = words.size() > 1 && words[0] == "!";
    words = words.subspan(isNegated ? 1 : 0);
    bool holds = words.size() == 1 && !words[0].empty();
    if (words.size() == 2) {
        holds = words[0] == "-z" ? words[1].empty() : words[0] != "-n" || !words[1].empty();
    } else if (words.size() == 3) {
        holds = comparisonHolds(words[0], words[1], words[2]);
    }
    return holds != isNegated;
}

/// Reads up to a closing bracket or the end.
bool groupHolds(TestWords& rest, int depth) {
    constexpr int deepest = 16;
    bool anyHolds = false;
    bool allHold = true;
    bool isNegated = false; // Of the bracket that follows.
    while (!rest.empty() && rest[0] != ")") {
        if (rest[0] == "||" || rest[0] == "-o") {
            anyHolds = anyHolds || allHold;
            allHold = true;
        }
        const auto length = std::ranges::find_if(rest,
                                                 [](const std::string& word) {
                                                     return word == "&&" || word == "-a" || word == "||" ||
                                                            word == "-o" || word == "(" || word == ")";
                                                 }) -
                            rest.begin();
        const TestWords taken = rest.first(std::max<std::size_t>(length, 1));
        rest = rest.subspan(taken.size());
        if (length == 1 && taken[0] == "!") {
            isNegated = true;
        } else if (length > 0) {
            allHold = simpleTestHolds(taken) && allHold;
        } else if (taken[0] == "(" && depth < deepest) {
            allHold = groupHolds(rest, depth + 1) != std::exchange(isNegated, false) && allHold;
            rest = rest.subspan(rest.empty() ? 0 : 1);
        }
    }
    return anyHolds || allHold;
}

} // namespace

bool shellTest(std::span<const std::string> words) {
    return !words.empty() && groupHolds(words, 0);
}

bool testsFiles(std::span<const std::string> words) {
    return std::ranges::any_of(words, [](const std::string& word) {
        return word.size() == 2 && word[0] == '-' && word.find_first_of("defhLrswx") == 1;
    });
}

bool asksOnlyWhetherEmpty(std::span<const std::string> words, std::size_t at) {
    const auto isSign = [&](std::size_t place) {
        return place > 0 && place < words.size() - 1 &&
               isOneOf(words[place], {"=", "==", "!=", "=~", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge"});
    };
    const bool isLeft = isSign(at + 1);
    if (!isLeft && !isSign(at - 1)) {
        return true;
    }
    std::string known = withoutMarks(words[at]); // The x of "x$KEY" = x.
    std::erase(known, '?');
    return words[isLeft ? at + 2 : at - 2] == known;
}

bool isDecidableTest(std::span<const std::string> words) {
    for (std::size_t at = 1; at + 1 < words.size(); ++at) {
        if (words[at] == "=~" && !isPlainWord(words[at + 1]) && !isCheapSearch(words[at - 1], words[at + 1])) {
            return false;
        }
    }
    return true;
}

std::size_t workOfMatching(std::string_view text, std::string_view pattern) {
    return text.size() * std::min(pattern.size(), longestPattern) / 4;
}

bool matchesShellPattern(std::string_view text, std::string_view pattern) {
    if (pattern.size() > longestPattern) {
        return text == pattern;
    }
    std::size_t at = 0;
    std::size_t next = 0;
    std::size_t star = std::string_view::npos;
    std::size_t retry = 0;
    while (at < text.size()) {
        if (next < pattern.size() && pattern[next] == '*') {
            star = ++next;
            retry = at;
        } else if (const std::size_t length =
                       next < pattern.size() ? lengthTaking(pattern.substr(next), text[at]) : 0) {
            ++at;
            next += length;
        } else if (star != std::string_view::npos) {
            next = star;
            at = ++retry;
        } else {
            return false;
        }
    }
    return pattern.find_first_not_of('*', next) == std::string_view::npos;
}

} // namespace bubblescope
