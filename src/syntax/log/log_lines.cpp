#include "syntax/log/log_lines.h"

#include "base/text.h"

#include <algorithm>

namespace bubblescope {
namespace {

constexpr std::string_view decimalDigits = "0123456789";

bool isAmong(std::string_view text, std::size_t at, std::string_view signs) {
    return at < text.size() && signs.find(text[at]) != std::string_view::npos;
}

std::size_t spanOf(std::string_view text, std::string_view signs, std::size_t from = 0) {
    return std::min(text.find_first_not_of(signs, from), text.size());
}

std::optional<std::string_view> withoutOutputAfterNumber(std::string_view value) {
    std::size_t end = spanOf(value, "0123456789.", 1);
    if (isAmong(value, end, "e") && isAmong(value, end + 1, "+-")) {
        end = spanOf(value, decimalDigits, end + 2);
    }
    if (isAmong(value, end, ":-/")) { // A rank's number or a date, whose digits have joined the value's.
        return std::nullopt;
    }
    return isAmong(value, end, ",_*") ? value : value.substr(0, end);
}

} // namespace

std::string withoutColours(std::string_view line) {
    std::string plain;
    for (std::size_t at = 0; at < line.size(); ++at) {
        if (line[at] == '\x1b') {
            at = spanOf(line, "[0123456789;?", at + 1);
        } else {
            plain += line[at];
        }
    }
    return plain;
}

std::string withTimesMasked(std::string_view prefix) {
    constexpr std::string_view joints = "-:.,/T";
    std::string masked(prefix);
    for (std::size_t start = prefix.find_first_of(decimalDigits); start != std::string_view::npos;) {
        const std::size_t end = spanOf(prefix, decimalDigits, start);
        if ((isAmong(prefix, end, joints) && isAmong(prefix, end + 1, decimalDigits)) ||
            (start >= 2 && isAmong(prefix, start - 1, joints) && isAmong(prefix, start - 2, decimalDigits))) {
            masked.replace(start, end - start, end - start, '#');
        }
        start = prefix.find_first_of(decimalDigits, end);
    }
    return masked;
}

std::optional<std::string_view> withoutGluedOutput(std::string_view value) {
    for (const std::string_view word : {"True", "False", "None", "true", "false", "null"}) {
        if (value.starts_with(word)) {
            return word;
        }
    }
    if (isAmong(value, value.starts_with('-') ? 1 : 0, decimalDigits)) {
        return withoutOutputAfterNumber(value);
    }
    // A choice is one word in lower case.
    const std::size_t word = spanOf(value, "abcdefghijklmnopqrstuvwxyz0123456789_+");
    return word > 2 && isAmong(value, word, " [>:ABCDEFGHIJKLMNOPQRSTUVWXYZ") ? value.substr(0, word) : value;
}

std::optional<double> leadingNumber(std::string_view text) {
    text.remove_prefix(spanOf(text, " \t"));
    const std::size_t end = spanOf(text, "0123456789.,");
    std::string digits(text.substr(0, end));
    std::erase(digits, ',');
    const auto number = parseNumber(digits);
    const bool hasUnit = isAmong(text, end, "KM") && !isAmong(text, end + 1, "iB");
    return number && hasUnit ? std::optional(*number * (text[end] == 'K' ? 1e3 : 1e6)) : number;
}

} // namespace bubblescope
