#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace bubblescope {

/// The digits of an integer expression's value, or an unknownResult() when it lacks a variable, overflows or is
/// malformed. `valueOf` gives a variable's text.
std::string shellArithmetic(std::string_view expression, const std::function<std::string(std::string_view)>& valueOf);

} // namespace bubblescope
