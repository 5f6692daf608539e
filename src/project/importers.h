#pragma once

#include "scenario/importer.h"

namespace bubblescope {

/// Told by content. Refuses a file of no known format.
const Importer& importerOf(const Source& source);

} // namespace bubblescope
