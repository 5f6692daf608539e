#include "trace/trace_paths.h"

#include "base/text.h"
#include "syntax/file_identity.h"
#include "syntax/files.h"
#include "syntax/unpacked_file.h"
#include "trace/dialects/nsight_export.h"
#include "trace/dialects/primus_dump.h"
#include "trace/trace_archives.h"

#include <algorithm>
#include <set>

namespace bubblescope {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t bytesThatTellATrace = 1 << 16;

enum class TraceContent { None, Chrome, Primus };

/// A log's first line may start with a bracket too.
bool opensAnObject(std::string_view text) {
    const std::size_t first = text.find_first_not_of(" \t\r\n");
    return first == std::string_view::npos || text[first] == '{' || text[first] == ']';
}

TraceContent traceContentOf(std::string_view start) {
    if (start.starts_with("\x1f\x8b") || isDatabase(start)) {
        return TraceContent::Chrome;
    }
    const std::size_t first = start.find_first_not_of("\xEF\xBB\xBF \t\r\n");
    const char bracket = first == std::string_view::npos ? '\0' : start[first];
    const auto holds = [&](std::string_view key) { return start.find(key) != std::string_view::npos; };
    if (bracket == '{' && (holds("\"fwd_start\"") || (holds("\"pp_size\"") && holds("\"num_mbs\"")))) {
        return TraceContent::Primus;
    }
    const bool isChrome = bracket == '{' ? holds("\"traceEvents\"") || holds("\"deviceProperties\"")
                                         : bracket == '[' && opensAnObject(start.substr(first + 1)) &&
                                               (holds("\"ph\"") || holds("\"ts\""));
    return isChrome ? TraceContent::Chrome : TraceContent::None;
}

void addTracesBelow(const fs::path& folder, std::set<fs::path>& files) {
    constexpr int deepest = 3;
    constexpr int mostEntries = 100'000;
    std::error_code error;
    int entries = 0;
    fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error);
    for (; !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
        const std::string name = lowerCase(entry->path().filename().string());
        if (++entries > mostEntries) {
            refuse("", "{}: holds more than {} files. Give the trace's own folder.", folder.string(), mostEntries);
        }
        if (entry.depth() == deepest || name.starts_with('.')) {
            entry.disable_recursion_pending();
        }
        std::error_code unreadable;
        const bool mayBeTrace = name.ends_with(".json") || name.ends_with(".json.gz") || name.ends_with(".sqlite");
        if (mayBeTrace && !name.starts_with('.') && entry->is_regular_file(unreadable) &&
            (primusRankOf(*entry) ||
             traceContentOf(readFileStart(*entry, bytesThatTellATrace)) == TraceContent::Chrome)) {
            files.insert(entry->path());
        }
    }
}

void addPrimusRanksBeside(const fs::path& file, std::set<fs::path>& files) {
    std::error_code error;
    for (fs::directory_iterator entry(file.parent_path(), error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
        if (primusRankOf(*entry)) {
            files.insert(entry->path());
        }
    }
}

} // namespace

bool isTrace(const fs::path& path, std::string_view firstBytes) {
    std::error_code unreadable;
    if (firstBytes.starts_with("\x1f\x8b")) {
        UnpackedFile file(path);
        const std::string_view start = file.next();
        const std::string_view text =
            start.substr(std::min(start.find_first_not_of("\xEF\xBB\xBF \t\r\n"), start.size()));
        return isArchive(start) || text.empty() || text.starts_with('{') ||
               (text.starts_with('[') && opensAnObject(text.substr(1)));
    }
    return fs::is_directory(path, unreadable) || isArchive(firstBytes) ||
           traceContentOf(firstBytes) != TraceContent::None;
}

TracePaths tracePathsOf(std::span<const fs::path> paths) {
    std::set<fs::path> files;
    for (const fs::path& given : paths) {
        const fs::path path = fs::absolute(given).lexically_normal();
        std::set<fs::path> found;
        if (std::error_code unreadable; fs::is_directory(path, unreadable)) {
            addTracesBelow(path, found);
        } else if (traceContentOf(readFileStart(path, bytesThatTellATrace)) == TraceContent::Primus) {
            addPrimusRanksBeside(path, found);
        } else {
            found.insert(path);
        }
        if (found.empty()) {
            refuse("",
                   "{}: found no trace there; expected Chrome traces (.json, .json.gz), Nsight's SQLite exports or "
                   "Primus's pp_rank_N.json.",
                   given.string());
        }
        files.merge(found);
    }
    // MindSpore's profiler writes each rank's events to both.
    if (std::ranges::any_of(files,
                            [](const fs::path& file) { return file.filename().string().starts_with("trace_view"); })) {
        std::erase_if(files, [](const fs::path& file) { return file.filename().string().starts_with("msprof"); });
    }
    const auto dump = std::ranges::find_if(files, [](const fs::path& file) { return primusRankOf(file).has_value(); });
    for (const fs::path& file : files) {
        if (dump != files.end() && (!primusRankOf(file) || file.parent_path() != dump->parent_path())) {
            refuse("", "found more than one run: {} and {}. Open one at a time.", dump->parent_path().string(),
                   file.string());
        }
    }
    return {{files.begin(), files.end()}, dump != files.end()};
}

std::string digestOfTrace(const std::filesystem::path& path) {
    std::string samples;
    for (const std::filesystem::path& file : tracePathsOf(std::span(&path, 1)).files) {
        std::error_code unreadable;
        samples += fmt::format("{} {} ", std::filesystem::file_size(file, unreadable),
                               digestOfText(readFileStart(file, bytesThatTellATrace)));
    }
    return digestOfText(samples);
}

} // namespace bubblescope
