#pragma once

#include "base/json.h"
#include "base/progress.h"

#include <string_view>

namespace bubblescope {

bool isPickle(std::string_view firstBytes);

/// The peaks of a PyTorch memory snapshot on its fullest device, as settings under `measured`.
Json snapshotSettings(std::string_view bytes, const Progress& progress = {});

} // namespace bubblescope
