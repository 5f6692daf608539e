#pragma once

#include <string>
#include <string_view>

namespace bubblescope {

/// Text that was copied from a web page or a chat often has no-break spaces in place of plain ones.
std::string withPlainSpaces(std::string_view text);

} // namespace bubblescope
