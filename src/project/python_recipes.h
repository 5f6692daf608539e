#pragma once

#include "syntax/source.h"

namespace bubblescope {

/// Python is never run or parsed. Refuses such a file, and says which file to bring in its place.
void refusePython(const Source& source);

} // namespace bubblescope
