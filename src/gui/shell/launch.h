#pragma once

#include "project/loader.h"

namespace bubblescope {

/// Opens the window on the request's files and returns its exit code.
int runWindow(const LoadRequest& request);

} // namespace bubblescope
