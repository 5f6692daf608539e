#pragma once

#include "base/json.h"

#include <string>
#include <string_view>
#include <vector>

namespace bubblescope {

/// The JSON Schema (draft 2020-12) of a scenario.
const Json& scenarioSchema();

/// The schema of one dotted key, or null for an unknown key. It has "description" and, as they apply,
/// "type", "enum", "default", "defaultInWords", "minimum" and "maximum".
const Json& schemaOf(std::string_view key);

/// Refuses a dotted key that no scenario can have, with the nearest that it can.
void requireKnownKey(std::string_view key);

/// The words of a key's "enum", if it has one.
std::vector<std::string> choicesIn(const Json& schema);

} // namespace bubblescope
