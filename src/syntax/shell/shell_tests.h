#pragma once

#include <span>
#include <string>
#include <string_view>

namespace bubblescope {

/// The result of `test` or `[[` on these words, expanded and without the brackets. Files are taken to exist.
bool shellTest(std::span<const std::string> words);

/// Whether shellTest() only assumes that a file exists.
bool testsFiles(std::span<const std::string> words);

/// Whether shellTest() can tell the result: it cannot for a regular expression that might take too long.
bool isDecidableTest(std::span<const std::string> words);

/// The work of matching, which grows with both lengths.
std::size_t workOfMatching(std::string_view text, std::string_view pattern);

/// A match with the wildcards *, ? and [a-z].
bool matchesShellPattern(std::string_view text, std::string_view pattern);

/// Whether the test, whose words still have their marks, asks no more of this word than whether its value is empty.
bool asksOnlyWhetherEmpty(std::span<const std::string> words, std::size_t at);

} // namespace bubblescope
