#include "frameworks/megatron/layout_string.h"

#include "base/diagnostic.h"
#include "base/limits.h"
#include "base/text.h"

#include <algorithm>

namespace bubblescope {
namespace {

constexpr std::size_t longestExpansion = limits::layers + limits::pipelineRanks * limits::chunks;

bool takeSign(std::string_view& rest, char sign) {
    const bool found = rest.starts_with(sign);
    rest.remove_prefix(found ? 1 : 0);
    return found;
}

void appendWithinLimit(std::string& text, std::string_view unit, std::int64_t times) {
    if (unit.empty()) {
        return;
    }
    if (times > static_cast<std::int64_t>((longestExpansion - text.size()) / unit.size())) {
        refuse("", "is past the limit of {} layers once its repeats are written out", limits::layers);
    }
    for (; times > 0; --times) {
        text += unit;
    }
}

/// The n of a "*n" that follows, else 1.
std::int64_t takeRepeat(std::string_view& rest) {
    if (!takeSign(rest, '*')) {
        return 1;
    }
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    rest.remove_prefix(digits.size());
    const auto count = parseInteger(digits);
    if (!count) {
        refuse("", "has a * without a count after it");
    }
    return *count;
}

std::string without(std::string_view text, std::string_view unwanted) {
    if (text.size() > longestExpansion) {
        refuse("", "is past the limit of {} characters", longestExpansion);
    }
    std::string rest(text);
    std::erase_if(rest, [&](char character) { return unwanted.find(character) != std::string_view::npos; });
    return rest;
}

std::string takeLayoutRun(std::string_view& rest, bool inBrackets) {
    std::string letters;
    while (!rest.empty() && !(inBrackets && rest[0] == ')')) {
        std::string unit(1, rest[0]);
        rest.remove_prefix(1);
        if (unit == "(" && !inBrackets) {
            unit = takeLayoutRun(rest, true);
            if (!takeSign(rest, ')') || !rest.starts_with('*')) {
                refuse("", "has a bracket that does not end in ')*count'");
            }
        } else if (std::string_view("EtmL|").find(unit[0]) == std::string_view::npos) {
            refuse("", "has '{}' where it takes E, t, m, L, |, or brackets that do not nest", unit);
        }
        appendWithinLimit(letters, unit, takeRepeat(rest));
    }
    return letters;
}

std::string takePatternSum(std::string_view& rest, int depth) {
    std::string digits;
    for (bool hasTerm = true; hasTerm; hasTerm = takeSign(rest, '+')) {
        std::string unit;
        if (depth < limits::nesting && takeSign(rest, '(')) {
            unit = takePatternSum(rest, depth + 1);
            if (!takeSign(rest, ')')) {
                refuse("", "has a bracket that is not closed");
            }
        } else {
            const bool opens = takeSign(rest, '[');
            unit = rest.substr(0, rest.find_first_not_of("01"));
            rest.remove_prefix(unit.size());
            if (!opens || !takeSign(rest, ']')) {
                refuse("", "is not a list of zeros and ones, such as [0]*3+[1]*58");
            }
        }
        appendWithinLimit(digits, unit, takeRepeat(rest));
    }
    return digits;
}

std::string layoutRun(char letter, int count) {
    return count > 3 ? fmt::format("{}*{}", letter, count) : std::string(count, letter);
}

} // namespace

std::vector<std::string> layoutStages(std::string_view layout) {
    const std::string text = without(layout, ", ");
    std::string_view rest = text;
    const std::string letters = takeLayoutRun(rest, false);
    const std::vector<std::string_view> stages = splitAt(letters, "|");
    return {stages.begin(), stages.end()};
}

std::string layoutString(std::span<const int> layersByStage, int mtpLayers, std::optional<int> mtpStage) {
    if (mtpStage && *mtpStage + 1 < std::ssize(layersByStage)) {
        std::string front = layoutString(layersByStage.first(*mtpStage + 1), mtpLayers);
        front.pop_back();
        for (const int layers : layersByStage.subspan(*mtpStage + 1)) {
            front += '|' + layoutRun('t', layers);
        }
        return front + 'L';
    }
    std::string text = "E" + layoutRun('t', layersByStage[0]);
    if (layersByStage.size() > 1) {
        text += '|';
        const std::span<const int> middle = layersByStage.subspan(1, layersByStage.size() - 2);
        for (auto first = middle.begin(); first != middle.end();) {
            const auto last = std::find_if(first, middle.end(), [&](int layers) { return layers != *first; });
            const std::string stage = layoutRun('t', *first) + '|';
            text += last - first > 1 ? fmt::format("({})*{}", stage, last - first) : stage;
            first = last;
        }
        text += layoutRun('t', layersByStage.back());
    }
    return text + layoutRun('m', mtpLayers) + 'L';
}

std::vector<bool> layerPattern(std::string_view expression) {
    const std::string text = without(expression, ", ");
    std::string_view rest = text;
    const std::string digits = takePatternSum(rest, 0);
    if (!rest.empty()) {
        refuse("", "has '{}' after its last list", excerpt(rest));
    }
    std::vector<bool> pattern;
    for (const char digit : digits) {
        pattern.push_back(digit == '1');
    }
    return pattern;
}

} // namespace bubblescope
