#include "syntax/files_nearby.h"

#include <vector>

namespace bubblescope {

std::optional<std::filesystem::path> findNearby(const std::filesystem::path& namingFile,
                                                const std::filesystem::path& name) {
    namespace fs = std::filesystem;
    constexpr int mostLevelsUp = 6;
    constexpr std::size_t mostParts = 8;
    const auto isFile = [](const fs::path& path) {
        std::error_code unreadable;
        return fs::is_regular_file(path, unreadable);
    };
    const fs::path folder = namingFile.parent_path();
    if (isFile(folder / name)) {
        return folder / name;
    }
    const fs::path relative = name.lexically_normal().relative_path();
    const std::vector<fs::path> parts(relative.begin(), relative.end());
    // A name alone says too little to be looked for in other folders.
    for (std::size_t first = parts.size() - std::min(parts.size(), mostParts); first + 1 < parts.size(); ++first) {
        fs::path end;
        for (std::size_t index = first; index < parts.size(); ++index) {
            end /= parts[index];
        }
        fs::path above = fs::absolute(folder / ".").lexically_normal().parent_path();
        for (int level = 0; level <= mostLevelsUp && above != above.root_path(); ++level, above = above.parent_path()) {
            if (isFile(above / end)) {
                return (above / end).lexically_normal();
            }
        }
    }
    return isFile(folder / name.filename()) ? std::optional(folder / name.filename()) : std::nullopt;
}

} // namespace bubblescope
