#include "base/diagnostic.h"
#include "base/limits.h"
#include "base/text.h"
#include "syntax/shell/shell_arithmetic.h"
#include "syntax/shell/shell_text_operators.h"
#include "syntax/shell/shell_variables.h"
#include "syntax/shell/shell_words.h"
#include "syntax/shell/unknown_value.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

// How ShellVariables turns words into text.
namespace bubblescope {
namespace {

std::size_t specialNameLength(std::string_view text) {
    return !text.empty() && std::string_view("0123456789@*#?$!").find(text[0]) != std::string_view::npos ? 1 : 0;
}

/// The text of $'...', with the two escapes that scripts use it for.
std::string withBlanksUnescaped(std::string_view text) {
    std::string result;
    for (const char character : text) {
        if (result.ends_with('\\') && (character == 'n' || character == 't')) {
            result.back() = character == 'n' ? '\n' : '\t';
        } else {
            result += character;
        }
    }
    return result;
}

/// The list in "$@" or "${NAME[@]}", whose items stay words of their own; else empty.
std::string_view quotedList(std::string_view word) {
    constexpr std::string_view start = "\"${";
    const std::string_view name = word.starts_with(start) ? word.substr(start.size()) : "";
    if (word == "\"$@\"" || name == "@}\"") {
        return "@";
    }
    return name.substr(shellNameLength(name)) == "[@]}\"" ? name.substr(0, shellNameLength(name)) : "";
}

/// The numbers that seq would print for these operands.
std::string countedOut(const std::vector<std::string>& operands, ShellVariables& variables) {
    constexpr std::int64_t largest = std::int64_t{1} << 40;
    std::vector<std::int64_t> numbers;
    for (const std::string& operand : operands) {
        const auto number = parseInteger(operand);
        if (!number || *number > largest || *number < -largest) {
            return unknownResult(markedVariables(operand));
        }
        numbers.push_back(*number);
    }
    const std::int64_t step = numbers.size() == 3 ? numbers[1] : 1;
    const std::int64_t first = numbers.size() > 1 ? numbers[0] : 1;
    if (numbers.empty() || step == 0 || (numbers.back() - first) / step > mostShellRounds) {
        return unknownResult();
    }
    std::string text;
    for (std::int64_t number = first; step > 0 ? number <= numbers.back() : number >= numbers.back(); number += step) {
        variables.spend(0);
        text += (text.empty() ? "" : " ") + std::to_string(number);
    }
    return text;
}

} // namespace

std::string ShellVariables::arithmetic(std::string_view expression) {
    const std::string expanded = expand(expression);
    std::string value;
    for (const std::string_view part : splitAt(expanded, ",")) {
        value = assigningArithmetic(trimmed(part));
    }
    return value;
}

std::string ShellVariables::assigningArithmetic(std::string_view expression) {
    spend(0);
    const auto valueOf = [this](std::string_view text) {
        return shellArithmetic(text, [this](std::string_view name) { return valueOrMark(name); });
    };
    const auto isStep = [](std::string_view sign) { return sign == "++" || sign == "--"; };
    const std::string_view before = isStep(expression.substr(0, 2)) ? expression.substr(0, 2) : "";
    const std::string_view name = expression.substr(before.size(), shellNameLength(expression.substr(before.size())));
    const std::string_view rest = trimmed(expression.substr(before.size() + name.size()));
    if (!name.empty() && (before.empty() ? isStep(rest) : rest.empty())) {
        const std::string old = valueOf(name);
        set(name, valueOf(fmt::format("{} {} 1", name, before.empty() ? rest[0] : before[0])));
        return before.empty() ? old : valueOf(name);
    }
    const std::size_t equals = rest.find_first_not_of("+-*/%");
    if (name.empty() || equals > 1 || rest[equals] != '=' || rest.starts_with("==")) {
        return valueOf(expression);
    }
    const std::string_view right = rest.substr(equals + 1);
    std::string value = equals == 0 ? valueOf(right) : valueOf(fmt::format("{} {} ({})", name, rest[0], right));
    set(name, value);
    return value;
}

std::vector<std::string> ShellVariables::fields(std::span<const std::string> words) {
    std::vector<std::string> result;
    for (const std::string& word : words) {
        if (const std::string_view list = quotedList(word); !list.empty()) {
            std::ranges::move(itemsOf(list), std::back_inserter(result));
            continue;
        }
        const std::size_t dots = word.find("..");
        const bool isRange = word.starts_with('{') && word.ends_with('}') && dots != std::string::npos;
        const std::string text =
            isRange ? countedOut({word.substr(1, dots - 1), word.substr(dots + 2, word.size() - dots - 3)}, *this)
                    : expand(word);
        if (!isRange && !isSplitWhenExpanded(word) && !word.starts_with("\"${@:")) {
            result.push_back(text);
            continue;
        }
        const bool splitsAtCommas = stored("IFS").value_or("").starts_with(',');
        for (const std::string_view piece : splitAt(text, splitsAtCommas ? ", \t\n" : " \t\n")) {
            if (!piece.empty()) {
                spend(0);
                result.emplace_back(piece);
            }
        }
    }
    return result;
}

std::string ShellVariables::expand(std::string_view word) {
    spend(word.size());
    if (++m_expansionDepth > 2 * limits::nesting) {
        refuse("", "expansions nest deeper than the limit of {} levels.", limits::nesting);
    }
    std::string text;
    bool inQuotes = false;
    while (!word.empty()) {
        if (word[0] == '\'' && !inQuotes) {
            text += takeShellUnit(word);
        } else if (word[0] == '`') {
            text += outputOf(takeShellUnit(word));
        } else if (word.starts_with("$'") && !inQuotes) {
            word.remove_prefix(1);
            text += withBlanksUnescaped(takeShellUnit(word));
        } else if (word[0] == '$') {
            text += expandDollar(word);
        } else if (word[0] == '\\' && word.size() > 1) {
            const bool staysEscaped = inQuotes && std::string_view("$`\"\\").find(word[1]) == std::string_view::npos;
            text += word[1] == '\n' ? "" : word.substr(staysEscaped ? 0 : 1, staysEscaped ? 2 : 1);
            word.remove_prefix(2);
        } else {
            inQuotes = inQuotes != (word[0] == '"');
            text += word[0] == '"' ? "" : word.substr(0, 1);
            word.remove_prefix(1);
        }
    }
    --m_expansionDepth;
    return text;
}

std::string ShellVariables::expandDollar(std::string_view& rest) {
    rest.remove_prefix(1);
    if (rest.starts_with("((")) {
        std::string_view inner = takeShellUnit(rest);
        const bool isOneBracket = !inner.empty() && shellUnitLength(inner) == inner.size();
        return arithmetic(isOneBracket ? takeShellUnit(inner) : inner);
    }
    if (rest.starts_with('[')) {
        return arithmetic(takeShellUnit(rest));
    }
    if (rest.starts_with('(')) {
        return outputOf(takeShellUnit(rest));
    }
    if (rest.starts_with('{')) {
        return expandParameter(takeShellUnit(rest));
    }
    const std::string_view name = rest.substr(0, std::max(shellNameLength(rest), specialNameLength(rest)));
    rest.remove_prefix(name.size());
    return name.empty() ? "$" : valueOrMark(name);
}

std::string ShellVariables::lengthOf(std::string_view parameter) {
    const std::string name(parameter.substr(0, shellNameLength(parameter)));
    if (parameter == name + "[@]" || parameter == name + "[*]") {
        const auto count = parseInteger(stored('#' + name).value_or(""));
        return count ? std::to_string(*count) : unknownResult();
    }
    const std::optional<std::string> text = find(parameter);
    return text && markedVariables(*text).empty() ? std::to_string(text->size()) : unknownResult();
}

std::string ShellVariables::sliceOf(std::string_view list, std::string_view range) {
    std::vector<std::string> items = itemsOf(list);
    if (list == "@") {
        items.insert(items.begin(), valueOrMark("0"));
    }
    const auto taken = shellRange(range, items.size(), *this);
    return taken ? fmt::format("{}", fmt::join(std::span(items).subspan(taken->first, taken->second), " "))
                 : unknownResult();
}

std::string ShellVariables::expandParameter(std::string_view inside) {
    if (inside.starts_with('#') && inside.size() > 1) {
        return lengthOf(inside.substr(1));
    }
    const bool isIndirect = inside.starts_with('!') && shellNameLength(inside.substr(1)) > 0;
    inside.remove_prefix(isIndirect ? 1 : 0);
    const std::size_t digits = std::min(inside.find_first_not_of("0123456789"), inside.size());
    const std::size_t length = std::max({shellElementLength(inside), digits, specialNameLength(inside)});
    const std::string_view operation = inside.substr(length);
    std::string name(inside.substr(0, length));
    bool isList = name == "@";
    if (isIndirect) {
        name = name.ends_with(']') ? unknownResult() : valueOrMark(name);
        if (const auto lacking = markedVariables(name); !lacking.empty()) {
            return unknownResult(lacking);
        }
    }
    if (const std::size_t bracket = name.find('['); bracket != std::string::npos) {
        // A name from a value is not expanded again, or it could name itself.
        std::string_view subscript = std::string_view(name).substr(bracket);
        const std::string key = isIndirect ? std::string(takeShellUnit(subscript)) : expand(takeShellUnit(subscript));
        name.resize(bracket);
        isList = key == "@" || key == "*";
        if (const auto separators = stored("IFS"); key == "*" && separators && operation.empty()) {
            return fmt::format("{}", fmt::join(itemsOf(name), separators->substr(0, 1)));
        }
        if (const auto lacking = markedVariables(key); !lacking.empty()) {
            return unknownResult(lacking);
        }
        if (!isList) {
            name +=
                '[' + (m_values.contains(name + '[' + key + ']') ? key : withoutMarks(assigningArithmetic(key))) + ']';
        }
    }
    if (isList && operation.starts_with(':') && operation.find_first_of("-=+?", 1) != 1) {
        return sliceOf(name, operation.substr(1));
    }
    return withOperator(name, operation);
}

std::string ShellVariables::withOperator(const std::string& name, std::string_view operation) {
    std::string value = valueOrMark(name);
    const bool emptyCounts = operation.starts_with(':');
    const std::string_view rest = operation.substr(emptyCounts ? 1 : 0);
    const bool isAbsent = withoutMarks(value).empty() && (emptyCounts || !value.empty());
    if (rest.starts_with('+')) {
        return isAbsent ? "" : expand(rest.substr(1));
    }
    if (isAbsent && (rest.starts_with('-') || rest.starts_with('='))) {
        value = expand(rest.substr(1));
        if (rest.starts_with('=')) {
            set(name, value);
        }
        return value;
    }
    if (operation.empty() || rest.starts_with('-') || rest.starts_with('=') || rest.starts_with('?')) {
        return value;
    }
    return withTextOperator(value, operation, *this).value_or(unknownResult(markedVariables(value)));
}

/// Only commands whose output follows from their words: expr, seq, printf, echo (alone or into bc), cat of a
/// here-document, and those that find the script's own folder.
std::string ShellVariables::outputOf(std::string_view command) {
    if (const std::size_t first = shellWordLength(command, ";");
        command.starts_with("IFS=") && first < command.size() &&
        !trimmed(command.substr(first + 1)).starts_with("IFS=")) {
        enterScope();
        makeLocal("IFS");
        assign(command.substr(0, first));
        std::string output = outputOf(trimmed(command.substr(first + 1)));
        leaveScope();
        return output;
    }
    const std::vector<std::string_view> words = shellWords(command);
    const std::string_view program = words.empty() ? "" : words[0];
    const std::string_view rest =
        trimmed(trimmed(command).substr(trimmed(command).starts_with(program) ? program.size() : 0));
    const std::string_view first = rest.substr(0, shellWordLength(rest, "|&;"));
    const std::string_view after = trimmed(rest.substr(first.size()));
    if ((program == "expr" && after.empty()) || (program == "echo" && (after == "| bc" || after == "|bc"))) {
        return arithmetic(first);
    }
    if (program == "echo" && after.empty()) {
        return expand(first);
    }
    if (program == "printf" && after.empty()) {
        return printed(std::vector<std::string>(words.begin() + 1, words.end()));
    }
    if (program == "seq" && after.empty()) {
        return countedOut(fields(std::vector<std::string>(words.begin() + 1, words.end())), *this);
    }
    if (const std::size_t body = rest.find('\n');
        program == "cat" && rest.starts_with("<<") && body != std::string_view::npos) {
        return expand(trimmed(rest.substr(body, rest.rfind('\n') - body)));
    }
    const auto path = [&] {
        const auto* operand = std::find_if(words.data() + 1, words.data() + words.size(),
                                           [](auto word) { return !word.starts_with('-'); });
        return operand == words.data() + words.size() ? "."
                                                      : expand(operand->substr(0, shellWordLength(*operand, ";&")));
    };
    if (program == "dirname") {
        return (std::filesystem::path(".") / path()).parent_path().string();
    }
    const bool namesAFolder = program == "pwd" || program == "realpath" || program == "readlink" ||
                              (program == "cd" && after.find("pwd") != std::string_view::npos);
    return namesAFolder ? path() : unknownResult();
}

std::string ShellVariables::printed(std::span<const std::string> words) {
    if (words.empty()) {
        return "";
    }
    const std::string format = withBlanksUnescaped(expand(words[0]));
    const std::vector<std::string> values = fields(words.subspan(1));
    std::string text;
    std::size_t next = 0;
    // The format is used again while values remain.
    for (bool isFirst = true; isFirst || (next > 0 && next < values.size()); isFirst = false) {
        spend(format.size());
        for (std::size_t at = 0; at < format.size(); ++at) {
            if (format[at] != '%' || format[++at] == '%') {
                text += format[at];
            } else if (format[at] == 's' || format[at] == 'd') {
                text += next < values.size() ? values[next] : "";
                ++next;
            } else {
                return unknownResult();
            }
        }
    }
    return text;
}

} // namespace bubblescope
