#pragma once

#include <filesystem>
#include <optional>

namespace bubblescope {

/// The file that another names, often from a working folder that is not known. It is looked for beside the naming file,
/// then by ever shorter ends of its path in the folders above.
std::optional<std::filesystem::path> findNearby(const std::filesystem::path& namingFile,
                                                const std::filesystem::path& name);

} // namespace bubblescope
