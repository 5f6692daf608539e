#include "syntax/file_identity.h"

#include "base/text.h"

#include <fmt/format.h>
#include <zlib.h>

namespace bubblescope {

std::string sourceName(const std::filesystem::path& path) {
    const std::filesystem::path whole = std::filesystem::absolute(path).lexically_normal();
    return validUtf8((whole.has_filename() ? whole : whole.parent_path()).string());
}

std::string digestOfText(std::string_view text) {
    return fmt::format("{:08x}", crc32_z(0, reinterpret_cast<const Bytef*>(text.data()), text.size()));
}

} // namespace bubblescope
