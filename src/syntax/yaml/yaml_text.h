#pragma once

#include "syntax/document_builder.h"

#include <string_view>

namespace bubblescope {

/// The only document, with aliases and merge keys expanded. Refuses with the line, and past the limits.
ParsedText parseYamlDocument(std::string_view text);

/// An unquoted word as YAML and Python read it: null, a truth value, a number, or else text.
Json plainScalar(std::string_view word);

} // namespace bubblescope
