#include "syntax/shell/unknown_value.h"

#include <algorithm>

namespace bubblescope {
namespace {

constexpr char markStart = '\x01';
constexpr char markEnd = '\x02';

} // namespace

std::string unsetMark(std::string_view variable) {
    return markStart + std::string(variable) + markEnd;
}

std::string unknownResult(const std::vector<std::string>& variables) {
    std::string text = "?";
    for (const std::string& variable : variables) {
        text += unsetMark(variable);
    }
    return variables.empty() ? text + unsetMark("") : text;
}

std::vector<std::string> markedVariables(std::string_view text) {
    constexpr std::size_t mostNamed = 8;
    std::vector<std::string> names;
    for (auto start = text.find(markStart); start != std::string_view::npos && names.size() < mostNamed;
         start = text.find(markStart)) {
        text.remove_prefix(start + 1);
        const std::string_view name = text.substr(0, text.find(markEnd));
        if (std::ranges::find(names, name) == names.end()) {
            names.emplace_back(name);
        }
        text.remove_prefix(name.size());
    }
    return names;
}

bool isUnknownResult(std::string_view word) {
    return word.size() > 1 && withoutMarks(word) == "?";
}

std::string withoutMarks(std::string_view text) {
    std::string result;
    bool inMark = false;
    for (const char character : text) {
        inMark = inMark || character == markStart;
        if (!inMark) {
            result += character;
        }
        inMark = inMark && character != markEnd;
    }
    return result;
}

} // namespace bubblescope
