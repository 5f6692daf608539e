#pragma once

#include <string>
#include <string_view>
#include <vector>

// A value that cannot be known without running the script is a mark within the text. It names the variable that the
// user could give, and travels through concatenation like any other text.
namespace bubblescope {

/// Stands for a variable that is not set, which a default or a test takes as empty.
std::string unsetMark(std::string_view variable);
/// Stands for a result that is not empty but is not known, for want of these variables.
std::string unknownResult(const std::vector<std::string>& variables = {});

/// The variables that the text's marks name, each once. A result of a command has an empty name.
std::vector<std::string> markedVariables(std::string_view text);
/// Whether the word is an unknownResult() and nothing else.
bool isUnknownResult(std::string_view word);
std::string withoutMarks(std::string_view text);

} // namespace bubblescope
