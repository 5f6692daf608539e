#include "syntax/shell/shell_text_operators.h"

#include "base/text.h"
#include "syntax/shell/shell_tests.h"
#include "syntax/shell/shell_words.h"
#include "syntax/shell/unknown_value.h"

#include <algorithm>

namespace bubblescope {
namespace {

std::optional<std::string> withoutAffix(std::string_view value, std::string_view operation, ShellVariables& variables) {
    const bool isPrefix = operation[0] == '#';
    const bool isLongest = operation.size() > 1 && operation[1] == operation[0];
    const std::string pattern = variables.expand(operation.substr(isLongest ? 2 : 1));
    if (!markedVariables(pattern).empty()) {
        return std::nullopt;
    }
    for (std::size_t step = 0; step <= value.size(); ++step) {
        const std::size_t length = isLongest ? value.size() - step : step;
        const std::string_view affix = value.substr(isPrefix ? 0 : value.size() - length, length);
        variables.spend(workOfMatching(affix, pattern));
        if (matchesShellPattern(affix, pattern)) {
            return std::string(value.substr(isPrefix ? length : 0, value.size() - length));
        }
    }
    return std::string(value);
}

std::optional<std::string> withReplaced(std::string_view value, std::string_view operation, ShellVariables& variables) {
    const bool replacesAll = operation.starts_with("//");
    operation.remove_prefix(replacesAll ? 2 : 1);
    const std::size_t slash = std::min(shellWordLength(operation, "/"), operation.size());
    const std::string old = variables.expand(operation.substr(0, slash));
    const std::string replacement = variables.expand(operation.substr(std::min(slash + 1, operation.size())));
    if (old.empty() || old.find_first_of("*?[#%") != std::string::npos || !markedVariables(old).empty()) {
        return std::nullopt;
    }
    variables.spend(value.size() * old.size() / 16);
    std::string result;
    for (auto at = value.find(old); at != std::string_view::npos;
         at = replacesAll ? value.find(old) : std::string_view::npos) {
        variables.spend(replacement.size());
        result.append(value.substr(0, at)).append(replacement);
        value.remove_prefix(at + old.size());
    }
    return result.append(value);
}

std::string inCapitals(std::string text) {
    for (char& letter : text) {
        letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
    }
    return text;
}

} // namespace

std::optional<std::pair<std::size_t, std::size_t>> shellRange(std::string_view range, std::size_t size,
                                                              ShellVariables& variables) {
    const auto whole = static_cast<std::int64_t>(size);
    const std::size_t colon = std::min(shellWordLength(range, ":"), range.size());
    const auto offset = colon == 0 ? 0 : parseInteger(variables.arithmetic(range.substr(0, colon)));
    const auto length = colon == range.size() ? whole : parseInteger(variables.arithmetic(range.substr(colon + 1)));
    if (!offset || !length) {
        return std::nullopt;
    }
    const std::int64_t start = *offset < -whole ? whole : std::min(*offset < 0 ? whole + *offset : *offset, whole);
    const std::int64_t end = std::clamp(*length < 0 ? whole + *length : start + *length, start, whole);
    return std::pair<std::size_t, std::size_t>(start, end - start);
}

std::optional<std::string> withTextOperator(const std::string& value, std::string_view operation,
                                            ShellVariables& variables) {
    const bool isKnown = markedVariables(value).empty();
    // A list of flags mostly holds some unknown path, which a replacement leaves alone.
    if (operation.starts_with('/') && (isKnown || value.find("--") != std::string::npos)) {
        return withReplaced(value, operation, variables);
    }
    if (!isKnown) {
        return std::nullopt;
    }
    if (operation.starts_with('#') || operation.starts_with('%')) {
        return withoutAffix(value, operation, variables);
    }
    if (operation == ",," || operation == "^^") {
        return operation == ",," ? lowerCase(value) : inCapitals(value);
    }
    const auto range =
        operation.starts_with(':') ? shellRange(operation.substr(1), value.size(), variables) : std::nullopt;
    return range ? std::optional(value.substr(range->first, range->second)) : std::nullopt;
}

} // namespace bubblescope
