#pragma once

#include <span>
#include <string>
#include <string_view>

namespace bubblescope {

/// The options that set a scenario key, as the frameworks spell them. They are the `finds` of resources/options.
std::span<const std::string> optionNamesOf(std::string_view key);

} // namespace bubblescope
