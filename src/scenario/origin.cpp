#include "scenario/origin.h"

#include <algorithm>
#include <array>

namespace bubblescope {

Origin Origin::read(std::string_view text) {
    constexpr auto optimizers =
        std::to_array<std::string_view>({"balance", "comparison", "export", "search", "synthesis"});
    if (text == "user" || text == "default") {
        return text == "user" ? user() : Origin();
    }
    const std::size_t colon = text.rfind(": ");
    if (colon == std::string_view::npos) {
        return {std::ranges::count(optimizers, text) > 0 ? Kind::Optimizer : Kind::File, std::string(text)};
    }
    Origin origin = file(std::string(text.substr(0, colon)));
    text.remove_prefix(colon + 2);
    const std::size_t bracket = text.ends_with(')') ? text.find(" (default") : std::string_view::npos;
    origin.spelling = text.substr(0, bracket);
    if (bracket != std::string_view::npos) {
        origin.fallback = text.substr(bracket + 2, text.size() - bracket - 3);
    }
    return origin;
}

bool Origin::isFrom(std::string_view fileName) const {
    // A saved name that holds a colon reads back as a name and a spelling.
    return (kind == Kind::File && source == fileName) || text() == fileName;
}

std::string Origin::text() const {
    if (kind == Kind::Default || kind == Kind::User) {
        return isUser() ? "user" : "default";
    }
    return source + (spelling.empty() ? "" : ": " + spelling) + (fallback.empty() ? "" : " (" + fallback + ')');
}

} // namespace bubblescope
