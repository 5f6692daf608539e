#pragma once

#include <string>

namespace bubblescope {

/// Text that was copied from a web page or a chat often has no-break spaces in place of plain ones.
void makeSpacesPlain(std::string& text);

} // namespace bubblescope
