#include "trace/trace_archives.h"

#include "base/limits.h"
#include "base/text.h"
#include "syntax/unpacked_file.h"

#include <archive.h>
#include <archive_entry.h>

#include <cstdlib>
#include <fstream>

namespace bubblescope {
namespace {

constexpr int mostArchiveMembers = 100'000;

std::shared_ptr<const std::filesystem::path> temporaryFolder() {
    std::error_code error;
    std::string name = (std::filesystem::temp_directory_path(error) / "bubblescope-XXXXXX").string();
    if (error || mkdtemp(name.data()) == nullptr) {
        refuse("", "there is no temporary folder to unpack the archive into. Set TMPDIR, or unpack it yourself.");
    }
    return {new std::filesystem::path(name), [](const std::filesystem::path* folder) {
                std::error_code ignored;
                std::filesystem::remove_all(*folder, ignored);
                delete folder;
            }};
}

/// Where a member goes: only its last three names count, and none may lead out of the folder. Empty to leave it out.
std::filesystem::path placeOfMember(archive_entry* member) {
    const char* name = archive_entry_pathname(member);
    std::vector<std::string_view> parts = splitAt(name == nullptr ? "" : name, "/\\");
    const std::string file = lowerCase(parts.back());
    const bool isTrace = file.ends_with(".json") || file.ends_with(".json.gz") || file.ends_with(".sqlite");
    if (!isTrace || file.starts_with('.') || archive_entry_filetype(member) != AE_IFREG) {
        return {};
    }
    std::erase_if(parts, [](std::string_view part) { return part.empty() || part.starts_with('.'); });
    std::filesystem::path place;
    for (const std::string_view part : std::span(parts).last(std::min<std::size_t>(parts.size(), 3))) {
        place /= part;
    }
    return place;
}

void unpackTraces(const std::filesystem::path& path, const std::filesystem::path& folder, std::int64_t& bytes,
                  const Progress& progress) {
    const std::unique_ptr<archive, int (*)(archive*)> reader(archive_read_new(), archive_read_free);
    const auto require = [&](bool succeeded) {
        if (!succeeded) {
            refuse("",
                   "{}: cannot be unpacked; it is damaged, or the temporary folder is full. Copy it again, or unpack "
                   "it yourself.",
                   path.string());
        }
    };
    archive_read_support_filter_gzip(reader.get());
    archive_read_support_format_tar(reader.get());
    archive_read_support_format_zip(reader.get());
    std::vector<char> buffer(1 << 18);
    require(archive_read_open_filename(reader.get(), path.string().c_str(), buffer.size()) == ARCHIVE_OK);
    archive_entry* member = nullptr;
    int members = 0;
    for (int status = 0; (status = archive_read_next_header(reader.get(), &member)) != ARCHIVE_EOF;) {
        require(status >= ARCHIVE_WARN);
        const std::filesystem::path place = placeOfMember(member);
        std::ofstream file;
        if (std::error_code ignored; !place.empty()) {
            std::filesystem::create_directories((folder / place).parent_path(), ignored);
            file.open(folder / place, std::ios::binary);
        }
        ++members;
        for (la_ssize_t count = 1; count > 0; bytes += count) {
            progress.throwIfCancelled();
            if (bytes > limits::traceBytes || members > mostArchiveMembers) {
                refuse("", "{}: is past the limit of 4 GiB unpacked, or of {} files. Trace fewer steps or ranks.",
                       path.string(), mostArchiveMembers);
            }
            count = archive_read_data(reader.get(), buffer.data(), buffer.size());
            require(count >= 0 && (place.empty() || file.write(buffer.data(), count).flush()));
        }
    }
}

} // namespace

bool isArchive(std::string_view firstBytes) {
    constexpr std::size_t tarMark = 257;
    return firstBytes.starts_with("PK\x03\x04") ||
           firstBytes.substr(std::min(firstBytes.size(), tarMark)).starts_with("ustar");
}

bool isArchiveFile(const std::filesystem::path& path) {
    std::error_code unreadable;
    return std::filesystem::is_regular_file(path, unreadable) && isArchive(UnpackedFile(path).next());
}

UnpackedArchives::UnpackedArchives(std::span<const std::filesystem::path> paths, const Progress& progress)
    : m_paths(paths.begin(), paths.end()) {
    std::int64_t bytes = 0;
    for (std::filesystem::path& path : m_paths) {
        if (isArchiveFile(path)) {
            progress.report(0, "Unpacking " + path.filename().string());
            const auto& folder = *m_folders.emplace_back(temporaryFolder(), path).first;
            unpackTraces(path, folder, bytes, progress);
            path = folder;
        }
    }
}

Diagnostic UnpackedArchives::withOwnNames(Diagnostic diagnostic) const {
    for (const auto& [folder, original] : m_folders) {
        const std::string temporary = folder->string();
        for (std::size_t at = 0; (at = diagnostic.message.find(temporary, at)) != std::string::npos;
             at += original.string().size()) {
            diagnostic.message.replace(at, temporary.size(), original.string());
        }
    }
    return diagnostic;
}

} // namespace bubblescope
