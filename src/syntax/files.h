#pragma once

#include "base/limits.h"

#include <filesystem>
#include <string>
#include <string_view>

namespace bubblescope {

/// At most the first `count` bytes. Refuses, naming the file, one that cannot be read.
std::string readFileStart(const std::filesystem::path& path, std::int64_t count);

/// A file in UTF-8 or UTF-16 as UTF-8, without a byte order mark and with "\n" for every line end. Refuses, naming the
/// file, one that is unreadable, binary or past the limit.
std::string readTextFile(const std::filesystem::path& path, std::int64_t mostBytes = limits::configBytes);

/// The text, whose lines end in "\n", with the encoding and the line ends of the bytes that it was edited from.
std::string withLineEndsOf(std::string_view original, std::string_view text);

} // namespace bubblescope
