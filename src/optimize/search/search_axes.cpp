#include "base/text.h"
#include "optimize/search/search.h"
#include "optimize/value_list.h"
#include "scenario/layering.h"
#include "scenario/schema.h"

#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

void appendRange(Json& list, const std::string& key, std::string_view text, std::size_t dots) {
    const auto first = parseInteger(text.substr(0, dots));
    const auto last = parseInteger(text.substr(dots + 2));
    constexpr std::int64_t longest = 65'536;
    if (!first || !last || *first < 0 || *last < *first || *last - *first >= longest) {
        refuse(key, "'{}' is not a range. Write two ascending whole numbers less than {} apart, as in 2..16.",
               excerpt(text), longest);
    }
    for (std::int64_t offset = 0; offset <= *last - *first; ++offset) {
        list.push_back(*first + offset);
    }
}

} // namespace

std::vector<std::string> searchAxes() {
    std::vector<std::string> axes;
    for (const auto& key : schemaOf("search").at("properties").items()) {
        if (key.value().at("type") == "array") {
            axes.push_back(key.key());
        }
    }
    return axes;
}

Scenario withSearchValues(const Scenario& scenario, std::string_view axis, std::string_view values) {
    const auto axes = searchAxes();
    if (std::ranges::find(axes, axis) == axes.end()) {
        refuse("search", "there is no axis '{}'. {}", excerpt(axis), suggestion(axis, axes));
    }
    const std::string key = fmt::format("search.{}", axis);
    Json list;
    for (const std::string_view text : listedWords(values, key, " ")) {
        const std::string word = lowerCase(text);
        if (const std::size_t dots = word.find(".."); dots != std::string::npos) {
            appendRange(list, key, word, dots);
        } else if (const auto number = parseInteger(word)) {
            list.push_back(*number);
        } else {
            list.push_back(word == "true" || word == "false" ? Json(word == "true") : Json(word));
        }
    }
    return withSetting(scenario, key, list);
}

} // namespace bubblescope
