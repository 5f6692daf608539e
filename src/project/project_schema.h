#pragma once

#include "base/json.h"

namespace bubblescope {

/// The JSON Schema (draft 2020-12) of a project file.
Json projectSchema();

/// The JSON Schema of a scenario file, which may name a preset in place of the model.
Json scenarioFileSchema();

} // namespace bubblescope
