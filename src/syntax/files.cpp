#include "syntax/files.h"

#include "base/diagnostic.h"
#include "base/text.h"
#include "syntax/open_file.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <span>

namespace bubblescope {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";

std::string withUnixLineEnds(std::string_view text) {
    std::string result;
    result.reserve(text.size());
    char previous = 0;
    for (const char character : text) {
        if (character != '\n' || previous != '\r') {
            result += character == '\r' ? '\n' : character;
        }
        previous = character;
    }
    return result;
}

} // namespace

std::string readFileStart(const fs::path& path, std::int64_t count) {
    std::string bytes;
    try {
        const OpenFile file = openFile(path, "rb");
        std::array<char, 1 << 14> block{};
        while (std::ssize(bytes) < count && std::feof(file.get()) == 0) {
            const auto wanted = std::min<std::int64_t>(std::ssize(block), count - std::ssize(bytes));
            bytes.append(block.data(), std::fread(block.data(), 1, wanted, file.get()));
            if (std::ferror(file.get()) != 0) {
                throwLastError();
            }
        }
    } catch (const std::system_error& error) {
        refuse("", "{}: cannot be read: {}. Check the path.", path.string(), error.code().message());
    }
    return bytes;
}

std::string readTextFile(const fs::path& path, std::int64_t mostBytes) {
    const std::string bytes = readFileStart(path, mostBytes + 1);
    if (std::ssize(bytes) > mostBytes) {
        refuse("", "{}: is past the size limit of {} MiB. Keep only the settings; of a log, the first lines.",
               path.string(), mostBytes >> 20);
    }
    if (bytes.find('\0') != std::string::npos) {
        refuse("", "{}: is UTF-16 or binary, not UTF-8 text. Save it as text with the encoding UTF-8.", path.string());
    }
    return withUnixLineEnds(
        std::string_view(bytes).substr(bytes.starts_with(byteOrderMark) ? byteOrderMark.size() : 0));
}

std::string withLineEndsOf(std::string_view original, std::string_view text) {
    std::string result(original.starts_with(byteOrderMark) ? byteOrderMark : "");
    original.remove_prefix(result.size());
    const bool endsOpen = !original.ends_with('\n') && !original.ends_with('\r');
    std::map<std::string_view, std::deque<std::string_view>> endsOfLines;
    std::map<std::string_view, int> uses{{"\n", 0}};
    for (auto at = original.find_first_of("\r\n"); at != std::string_view::npos; at = original.find_first_of("\r\n")) {
        const std::string_view end = original.substr(at, original.substr(at, 2) == "\r\n" ? 2 : 1);
        endsOfLines[original.substr(0, at)].push_back(end);
        ++uses[end];
        original.remove_prefix(at + end.size());
    }
    const std::string_view usual = std::ranges::max_element(uses, {}, &decltype(uses)::value_type::second)->first;
    const auto lines = splitAt(text.substr(0, text.size() - (endsOpen && text.ends_with('\n') ? 1 : 0)), "\n");
    for (const std::string_view line : std::span(lines).first(lines.size() - 1)) {
        std::deque<std::string_view>& ends = endsOfLines[line];
        result.append(line).append(ends.empty() ? usual : ends.front());
        if (!ends.empty()) {
            ends.pop_front();
        }
    }
    return result.append(lines.back());
}

} // namespace bubblescope
