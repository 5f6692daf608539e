#include "graph/flexflow/subscript.h"

#include "base/diagnostic.h"
#include "base/text.h"

namespace bubblescope {
namespace {

std::int64_t subscriptNumber(std::string_view text, std::int64_t fallback) {
    text = trimmed(text);
    const auto number = text.empty() || text == "None" ? fallback : parseInteger(text);
    if (!number) {
        refuse("", "'{}' is no index. Write a whole number or a slice.", excerpt(text));
    }
    return *number;
}

std::int64_t slicedSize(std::int64_t size, std::vector<std::string_view> parts) {
    parts.resize(3);
    const auto position = [&](std::string_view text, std::int64_t fallback) {
        const std::int64_t given = subscriptNumber(text, fallback);
        return std::clamp<std::int64_t>(given < 0 ? given + size : given, 0, size);
    };
    const std::int64_t step = subscriptNumber(parts[2], 1);
    if (step < 1) {
        refuse("", "a slice has the step {}. It must be at least 1.", step);
    }
    const std::int64_t length = position(parts[1], size) - position(parts[0], 0);
    return length <= 0 ? 0 : (length - 1) / step + 1;
}

bool isEllipsis(std::string_view item) {
    return item == "Ellipsis" || item == "...";
}

} // namespace

std::vector<std::string_view> splitOutsideBrackets(std::string_view text, char separator) {
    std::vector<std::string_view> pieces;
    std::size_t start = 0;
    int depth = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        depth += static_cast<int>(text[at] == '(') - static_cast<int>(text[at] == ')');
        if (text[at] == separator && depth <= 0) {
            pieces.push_back(trimmed(text.substr(start, at - start)));
            start = at + 1;
        }
    }
    pieces.push_back(trimmed(text.substr(start)));
    return pieces;
}

Shape subscriptedShape(const Shape& input, std::string_view subscript) {
    if (subscript.starts_with('(') && subscript.ends_with(')')) {
        subscript = subscript.substr(1, subscript.size() - 2);
    }
    std::vector<std::string_view> items = splitOutsideBrackets(subscript, ',');
    std::erase(items, "");
    const auto indexed =
        std::ranges::count_if(items, [](std::string_view item) { return item != "None" && !isEllipsis(item); });
    if (indexed > input.size() || std::ranges::count_if(items, isEllipsis) > 1) {
        refuse("", "'{}' does not fit the dims of {}. Give at most one index for each.", excerpt(subscript),
               shapeText(input));
    }
    constexpr std::string_view opening = "slice(";
    std::vector<std::int64_t> sizes;
    const std::int64_t* next = input.begin();
    for (const std::string_view item : items) {
        if (item == "None") {
            sizes.push_back(1);
        } else if (isEllipsis(item)) {
            sizes.insert(sizes.end(), next, next + (input.size() - indexed));
            next += input.size() - indexed;
        } else if (item.starts_with(opening)) {
            sizes.push_back(slicedSize(*next++, splitAt(item.substr(opening.size()), ",)")));
        } else if (item.find(':') != std::string_view::npos) {
            sizes.push_back(slicedSize(*next++, splitAt(item, ":")));
        } else if (const std::int64_t index = subscriptNumber(item, 0), size = *next++;
                   index < -size || index >= size) {
            refuse("", "the index {} lies outside a dim of size {}. Count from 0, or back from -1.", index, size);
        }
    }
    sizes.insert(sizes.end(), next, input.end());
    return shapeOf(sizes);
}

} // namespace bubblescope
