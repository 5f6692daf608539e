#include "syntax/unpacked_file.h"

#include "base/diagnostic.h"

#include <zlib.h>

#include <algorithm>

namespace bubblescope {

UnpackedFile::UnpackedFile(std::filesystem::path path)
    : m_path(std::move(path)), m_file(gzopen(m_path.string().c_str(), "rb"), gzclose), m_block(1 << 18) {
    if (!m_file) {
        refuse("", "{}: cannot be opened. Check the path and its permissions.", m_path.string());
    }
}

std::string_view UnpackedFile::next() {
    const std::span<char> block = nextToChange();
    return {block.data(), block.size()};
}

std::span<char> UnpackedFile::nextToChange() {
    const int count = gzread(m_file.get(), m_block.data(), static_cast<unsigned>(m_block.size()));
    if (count < 0) {
        refuse("", "{}: cannot be read or unpacked; it is damaged. Copy the file again.", m_path.string());
    }
    return {m_block.data(), static_cast<std::size_t>(count)};
}

std::uintmax_t UnpackedFile::bytesRead() const {
    return gzoffset(m_file.get());
}

double UnpackedFile::shareRead() const {
    std::error_code unreadable;
    const auto size = static_cast<double>(std::filesystem::file_size(m_path, unreadable));
    return std::min(1.0, static_cast<double>(bytesRead()) / (size + 1));
}

} // namespace bubblescope
