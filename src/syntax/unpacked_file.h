#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

struct gzFile_s;

namespace bubblescope {

/// A file's bytes in order, unpacked if it is gzip.
class UnpackedFile {
public:
    /// Refuses, naming the file, one that cannot be opened.
    explicit UnpackedFile(std::filesystem::path path);

    /// Empty at the end. Refuses a damaged file; one that is cut off just ends.
    std::string_view next();
    /// As next(), for a reader that changes the bytes in place.
    std::span<char> nextToChange();
    /// How much of the file on the disk has been read.
    [[nodiscard]] std::uintmax_t bytesRead() const;
    /// The share of the file on the disk that has been read.
    [[nodiscard]] double shareRead() const;

private:
    std::filesystem::path m_path;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> m_file;
    std::vector<char> m_block;
};

} // namespace bubblescope
