#pragma once

#include "base/json.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bubblescope {

/// The text of a file in a folder of resources/, which is compiled into the binary.
std::optional<std::string_view> resource(std::string_view folder, std::string_view name,
                                         std::string_view extension = ".json");

/// A JSON file that is known to be there.
Json resourceJson(std::string_view folder, std::string_view name);

/// The names in a folder of resources/, sorted, without their extensions.
std::vector<std::string> resourceNames(std::string_view folder);

std::string_view productVersion();

} // namespace bubblescope
