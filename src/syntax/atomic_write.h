#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace bubblescope {

/// Leaves either the old file or the whole new one. Refuses with the system's reason.
/// The file keeps its permissions, and a symbolic link keeps pointing to it.
void writeFileAtomically(const std::filesystem::path& path, std::string_view content);

/// All the files or none: each is written beside its place before any is moved there. Refuses a path given twice.
void writeFilesAtomically(std::span<const std::pair<std::filesystem::path, std::string>> files);

} // namespace bubblescope
