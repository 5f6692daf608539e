#pragma once

#include "graph/shape.h"

#include <vector>

namespace bubblescope {

/// The pieces between separators that stand outside any parentheses, trimmed.
std::vector<std::string_view> splitOutsideBrackets(std::string_view text, char separator);

/// The shape that a Python subscript leaves. It is written as Python prints it, "(slice(None, 4, None), 0)", or as
/// one types it, ":4, 0". Refuses without a key.
Shape subscriptedShape(const Shape& input, std::string_view subscript);

} // namespace bubblescope
