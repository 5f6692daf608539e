#include "cli/option_checks.h"

#include "base/text.h"

namespace bubblescope {

CLI::Validator numberWithin(double least, double most) {
    return {[=](const std::string& text) {
                const auto number = parseNumber(text);
                return number && *number >= least && *number <= most
                           ? std::string()
                           : fmt::format("must be a number from {} to {}, with a point for decimals, not '{}'.", least,
                                         most, excerpt(text));
            },
            fmt::format("{} to {}", least, most)};
}

} // namespace bubblescope
