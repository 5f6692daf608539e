#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace bubblescope {

// Mappings in braces, as JSON has them, and YAML and TOML may.

struct FlowStyle {
    std::string_view separator = ": ";
    bool quotesKeys = false;
};

/// The place after the blanks, line ends and comments that start here.
std::size_t afterGap(std::string_view text, std::size_t at);

/// The end of the value that starts here and runs to a comment or one of the enders, outside quotes and brackets.
std::size_t endOfValue(std::string_view text, std::size_t at, std::string_view enders);

/// Sets the member at a dotted key of the mapping that opens here, or with no value takes it out.
void assignInFlow(std::string& text, std::size_t open, std::string_view key, const std::optional<std::string>& value,
                  FlowStyle style);

} // namespace bubblescope
