#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bubblescope {

std::string withoutColours(std::string_view line);

/// The text with the digits of dates and times masked, so that one rank's prefixes are all equal.
std::string withTimesMasked(std::string_view prefix);

/// A printed value without the output of another process that follows it. Nothing where the value's end cannot be told.
std::optional<std::string_view> withoutGluedOutput(std::string_view value);

/// The number that the text starts with, such as 12.5, 1,024 or 1.2K.
std::optional<double> leadingNumber(std::string_view text);

} // namespace bubblescope
