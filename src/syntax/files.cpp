#include "syntax/files.h"

#include "base/diagnostic.h"
#include "base/text.h"
#include "syntax/open_file.h"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <memory>
#include <optional>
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

/// The encoding that a byte order mark names; null for UTF-8.
const char* wideEncodingOf(std::string_view bytes) {
    return bytes.starts_with("\xFF\xFE") ? "UTF-16LE" : bytes.starts_with("\xFE\xFF") ? "UTF-16BE" : nullptr;
}

std::optional<std::string> recoded(std::string bytes, const char* from, const char* to) {
    const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open(to, from), iconv_close);
    std::string result(2 * bytes.size(), '\0');
    char* input = bytes.data();
    char* output = result.data();
    std::size_t inputLeft = bytes.size();
    std::size_t outputLeft = result.size();
    iconv(converter.get(), &input, &inputLeft, &output, &outputLeft);
    result.resize(result.size() - outputLeft);
    return inputLeft == 0 ? std::optional(result) : std::nullopt;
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
    std::string bytes = readFileStart(path, mostBytes + 1);
    if (std::ssize(bytes) > mostBytes) {
        refuse("", "{}: is past the size limit of {} MiB. Keep only the settings.", path.string(), mostBytes >> 20);
    }
    if (const char* encoding = wideEncodingOf(bytes)) {
        bytes = recoded(bytes, encoding, "UTF-8").value_or(bytes);
    }
    if (bytes.find('\0') != std::string::npos) {
        refuse("", "{}: is binary, or UTF-16 without its byte order mark. Save it as text with the encoding UTF-8.",
               path.string());
    }
    return withUnixLineEnds(
        std::string_view(bytes).substr(bytes.starts_with(byteOrderMark) ? byteOrderMark.size() : 0));
}

std::string withLineEndsOf(std::string_view original, std::string_view text) {
    if (const char* encoding = wideEncodingOf(original)) {
        const std::string narrow = recoded(std::string(original), encoding, "UTF-8").value_or("");
        return recoded(withLineEndsOf(narrow, text), "UTF-8", encoding).value_or(std::string(text));
    }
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
