#include "optimize/value_list.h"

#include "base/diagnostic.h"
#include "base/text.h"

namespace bubblescope {
namespace {

/// A comma between two digits is doubtful where a leading zero follows it, or where the list has another separator.
bool hasCommaInNumber(std::string_view text) {
    const auto isDigitAt = [&](std::size_t at) { return at < text.size() && text[at] >= '0' && text[at] <= '9'; };
    bool otherwiseSeparated = text.find(';') != std::string_view::npos;
    for (std::size_t at = text.find(' ', 1); at != std::string_view::npos; at = text.find(' ', at + 1)) {
        otherwiseSeparated |= isDigitAt(at - 1) && isDigitAt(at + 1);
    }
    for (std::size_t at = text.find(',', 1); at != std::string_view::npos; at = text.find(',', at + 1)) {
        if (isDigitAt(at - 1) && isDigitAt(at + 1) &&
            (otherwiseSeparated || (text[at + 1] == '0' && isDigitAt(at + 2)))) {
            return true;
        }
    }
    return false;
}

} // namespace

std::vector<std::string_view> listedWords(std::string_view text, const std::string& key,
                                          std::string_view furtherSeparators) {
    if (hasCommaInNumber(text)) {
        refuse(key,
               "'{}' seems to have commas inside its numbers. Write decimals with a point and thousands without a "
               "mark, as in 0.5,1024.",
               excerpt(text));
    }
    std::vector<std::string_view> words;
    for (const std::string_view piece : splitAt(text, std::string(",;").append(furtherSeparators))) {
        if (!trimmed(piece).empty()) {
            words.push_back(trimmed(piece));
        }
    }
    return words;
}

} // namespace bubblescope
