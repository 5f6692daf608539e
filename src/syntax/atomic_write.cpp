#include "syntax/atomic_write.h"

#include "base/diagnostic.h"
#include "syntax/open_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <random>
#include <vector>

namespace bubblescope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view temporaryPrefix = ".bubblescope-";

void writeAll(std::FILE* file, std::string_view content) {
    if (std::fwrite(content.data(), 1, content.size(), file) != content.size() || std::fflush(file) != 0) {
        throwLastError();
    }
}

/// Unlike canonical(), this also follows a link to a file that does not exist yet.
fs::path linkTarget(fs::path path) {
    while (fs::is_symlink(path)) {
        path = path.parent_path() / fs::read_symlink(path);
    }
    return path;
}

template <class Work>
void refusingFailure(const fs::path& path, const Work& work) {
    try {
        work();
    } catch (const std::system_error& error) {
        refuse("", "{}: cannot be written: {}. Choose another place, or put that right and try again.", path.string(),
               error.code().message());
    }
}

/// A writer locks its temporary file before the first byte, so one with content and no lock is a killed writer's.
void removeAbandonedTemporaries(const fs::path& folder) {
    std::error_code error;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        const fs::path& path = entry->path();
        std::error_code ignored;
        if (!path.filename().string().starts_with(temporaryPrefix) || path.extension() != ".tmp" ||
            !entry->is_regular_file(ignored)) {
            continue;
        }
        const bool isOld = entry->last_write_time(ignored) < fs::file_time_type::clock::now() - std::chrono::minutes(1);
        const OpenFile file(isOld || entry->file_size(ignored) > 0 ? std::fopen(path.c_str(), "r+b") : nullptr);
        if (file && flock(fileno(file.get()), LOCK_EX | LOCK_NB) == 0) {
            fs::remove(path, ignored);
        }
    }
}

/// A file's new content, which waits beside it until commit() and is otherwise removed.
class StagedFile {
public:
    StagedFile() = default;
    StagedFile(const StagedFile&) = delete;
    StagedFile(StagedFile&&) = delete;
    StagedFile& operator=(const StagedFile&) = delete;
    StagedFile& operator=(StagedFile&&) = delete;
    ~StagedFile() {
        if (std::error_code ignored; m_isNamed) {
            fs::remove(m_temporary, ignored);
        }
    }

    void stage(const fs::path& path, std::string_view content) {
        const fs::file_status old = fs::status(path); // Throws on a loop of links.
        m_content = content;
        if (fs::exists(old) && !fs::is_regular_file(old)) {
            m_file = openFile(path, "wb"); // A pipe or a terminal cannot be replaced.
            return;
        }
        if (fs::exists(old)) {
            openFile(path, "ab"); // Renaming would replace a file that the user may not write.
        }
        m_target = fs::weakly_canonical(fs::absolute(linkTarget(path)));
        removeAbandonedTemporaries(m_target.parent_path());
        openTemporary();
        if (fs::exists(old)) {
            std::error_code unsupported; // Some mounted drives have no permissions to keep.
            fs::permissions(descriptorPath(), old.permissions(), unsupported);
        }
        writeAll(m_file.get(), content);
        if (fsync(fileno(m_file.get())) != 0 && errno != EINVAL) { // EINVAL: this file system has nothing to sync.
            throwLastError();
        }
    }

    void commit() {
        if (m_target.empty()) {
            writeAll(m_file.get(), m_content);
            return;
        }
        if (!m_isNamed &&
            linkat(AT_FDCWD, descriptorPath().c_str(), AT_FDCWD, m_temporary.c_str(), AT_SYMLINK_FOLLOW) != 0) {
            throwLastError();
        }
        m_isNamed = true;
        fs::rename(m_temporary, m_target);
    }

    [[nodiscard]] bool sharesTargetWith(const StagedFile& other) const {
        return !m_target.empty() && m_target == other.m_target;
    }

private:
    /// A file without a name goes with a killed process. Network file systems, where clusters keep homes, have none.
    void openTemporary() {
        const fs::path folder = m_target.parent_path();
        m_temporary = folder / fmt::format("{}{:08x}.tmp", temporaryPrefix, std::random_device()());
        m_file.reset(fdopen(open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666), "wb"));
        if (!m_file) {
            m_file = openFile(m_temporary, "wbx");
            m_isNamed = true;
        }
        flock(fileno(m_file.get()), LOCK_EX | LOCK_NB);
    }

    [[nodiscard]] fs::path descriptorPath() const { return fmt::format("/proc/self/fd/{}", fileno(m_file.get())); }

    fs::path m_target; ///< Empty for a stream.
    fs::path m_temporary;
    OpenFile m_file;
    bool m_isNamed = false;
    std::string_view m_content;
};

} // namespace

void writeFileAtomically(const fs::path& path, std::string_view content) {
    refusingFailure(path, [&] {
        StagedFile file;
        file.stage(path, content);
        file.commit();
    });
}

void writeFilesAtomically(std::span<const std::pair<fs::path, std::string>> files) {
    std::vector<StagedFile> staged(files.size());
    for (std::size_t index = 0; index < files.size(); ++index) {
        refusingFailure(files[index].first, [&] { staged[index].stage(files[index].first, files[index].second); });
        for (const StagedFile& earlier : std::span(staged).first(index)) {
            if (earlier.sharesTargetWith(staged[index])) {
                refuse("", "{}: is named for two outputs. Give each a file of its own.", files[index].first.string());
            }
        }
    }
    for (std::size_t index = 0; index < files.size(); ++index) {
        refusingFailure(files[index].first, [&] { staged[index].commit(); });
    }
}

} // namespace bubblescope
