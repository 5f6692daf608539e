#pragma once

#include "base/json.h"

namespace bubblescope {

/// The JSON Schema (draft 2020-12) of a project file.
Json projectSchema();

} // namespace bubblescope
