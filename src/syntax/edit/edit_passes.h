#pragma once

#include "syntax/edit/assignment.h"

#include <string>
#include <string_view>

namespace bubblescope {

/// Writes each setting that the document lacks, and reads it again until all hold.
std::string editedUntilItHolds(std::string_view original, Assignments settings, Json (*parse)(std::string_view),
                               void (*write)(std::string& text, const Assignment&));

/// In the quotes of the value that it replaces, where those are single ones.
std::string quotedLike(std::string_view old, const Json& text);

} // namespace bubblescope
