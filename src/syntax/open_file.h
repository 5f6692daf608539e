#pragma once

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>

namespace bubblescope {

struct FileCloser {
    void operator()(std::FILE* file) const { static_cast<void>(std::fclose(file)); }
};
using OpenFile = std::unique_ptr<std::FILE, FileCloser>;

[[noreturn]] inline void throwLastError() {
    throw std::system_error(errno, std::generic_category());
}

/// Throws std::system_error.
inline OpenFile openFile(const std::filesystem::path& path, const char* mode) {
    OpenFile file(std::fopen(path.c_str(), mode));
    if (!file) {
        throwLastError();
    }
    return file;
}

} // namespace bubblescope
