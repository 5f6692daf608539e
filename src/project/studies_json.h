#pragma once

#include "project/project.h"
#include "syntax/config_value.h"

namespace bubblescope {

/// An object with the project file's keys `search` and `comparison`, where there is one.
Json writeStudies(const Studies& studies);
Studies readStudies(const ConfigValue& project);

} // namespace bubblescope
