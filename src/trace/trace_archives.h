#pragma once

#include "base/diagnostic.h"
#include "base/progress.h"

#include <filesystem>
#include <memory>
#include <span>

namespace bubblescope {

/// Whether a file that starts so, once it is unzipped, is a tar or zip archive.
bool isArchive(std::string_view firstBytes);
bool isArchiveFile(const std::filesystem::path& path);

/// The traces inside archives, in a temporary folder that goes with the object.
class UnpackedArchives {
public:
    /// Refuses a damaged archive, and one past the limit of a trace.
    UnpackedArchives(std::span<const std::filesystem::path> paths, const Progress& progress);

    /// The given paths, with a folder in place of each archive.
    [[nodiscard]] const std::vector<std::filesystem::path>& paths() const { return m_paths; }
    /// The message with the archives' names in place of the temporary ones.
    [[nodiscard]] Diagnostic withOwnNames(Diagnostic diagnostic) const;

private:
    std::vector<std::filesystem::path> m_paths;
    std::vector<std::pair<std::shared_ptr<const std::filesystem::path>, std::filesystem::path>>
        m_folders; ///< With its archive.
};

} // namespace bubblescope
