#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bubblescope {

struct TracePaths {
    std::vector<std::filesystem::path> files;
    bool isPrimusDump = false;
};

/// The files of one run. A folder stands for the traces in and below it, and any file of a Primus dump for them all.
TracePaths tracePathsOf(std::span<const std::filesystem::path> paths);

/// A Chrome trace, plain or gzipped, a Primus dump, or a folder, which can only be one of those.
/// `firstBytes` is the file's start as it is on disk; 64 KiB are enough.
bool isTrace(const std::filesystem::path& path, std::string_view firstBytes);

/// A checksum of a trace's files or folder. It looks at sizes and beginnings only, as a trace may take minutes to read.
std::string digestOfTrace(const std::filesystem::path& path);

} // namespace bubblescope
