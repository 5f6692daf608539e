#pragma once

#include "syntax/document_builder.h"

#include <string_view>

namespace bubblescope {

/// Refuses with the line. Dates and times become null.
ParsedText parseTomlDocument(std::string_view text);

} // namespace bubblescope
