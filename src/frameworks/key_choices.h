#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bubblescope {

/// The words that a key takes, from the registries or its schema. Empty for a key that takes anything else.
std::vector<std::string> choicesOfKey(std::string_view key);

} // namespace bubblescope
