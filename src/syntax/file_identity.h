#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace bubblescope {

/// How a scenario in memory names a source: absolute, and without a slash at its end.
std::string sourceName(const std::filesystem::path& path);

std::string digestOfText(std::string_view text);

} // namespace bubblescope
