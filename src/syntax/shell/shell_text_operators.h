#pragma once

#include "syntax/shell/shell_variables.h"

namespace bubblescope {

/// The value after the operation of ${NAME#x}, ${NAME%x}, ${NAME/x/y}, ${NAME^^}, ${NAME,,} or ${NAME:1:2}.
/// Nothing for another operation, for a wildcard in a replacement, or where an operand is unknown.
std::optional<std::string> withTextOperator(const std::string& value, std::string_view operation,
                                            ShellVariables& variables);

/// The start and length that "offset" or "offset:length" takes of a sequence, or nothing if they are unknown.
std::optional<std::pair<std::size_t, std::size_t>> shellRange(std::string_view range, std::size_t size,
                                                              ShellVariables& variables);

} // namespace bubblescope
