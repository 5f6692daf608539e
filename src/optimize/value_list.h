#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bubblescope {

/// The trimmed words of a typed list, between commas, semicolons or any of `furtherSeparators`.
/// Refuses, naming the key, a list whose commas look like part of its numbers, as in "0,5; 1,5" or "1,024".
std::vector<std::string_view> listedWords(std::string_view text, const std::string& key,
                                          std::string_view furtherSeparators = {});

} // namespace bubblescope
