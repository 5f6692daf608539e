#pragma once

#include "base/json.h"

#include <functional>
#include <string_view>

namespace bubblescope {

/// The value of a formula in the table of families. `valueOf` gives a name's value, or null.
///
/// A formula has numbers, 'texts', true, false, null, [lists], names and `list[index]`; `* / // %`, `+ -`, `a ?? b` (b
/// where a is null), comparisons and `in`, `not`, `and`, `or`, and `a if test else b`, in falling order of precedence;
/// and the functions len, min, max and ceil. `+` also joins texts. Arithmetic on null gives null, and so does a
/// division by zero, so a formula never fails on what a file holds.
Json formulaValue(std::string_view formula, const std::function<Json(std::string_view)>& valueOf);

/// False for null, false, 0 and what is empty.
bool isTruthy(const Json& value);

} // namespace bubblescope
