#pragma once

#include "frameworks/framework.h"

namespace bubblescope {

/// The framework that SAPP plans for.
const Framework& sappTarget();

} // namespace bubblescope
