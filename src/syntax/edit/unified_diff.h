#pragma once

#include <string>
#include <string_view>

namespace bubblescope {

/// The patch that `git apply` takes, from one file's bytes to another's. Empty where they are the same.
std::string unifiedDiff(std::string_view path, std::string_view before, std::string_view after);

} // namespace bubblescope
