#pragma once

#include "base/json.h"
#include "base/progress.h"
#include "scenario/patch.h"

#include <string_view>

namespace bubblescope {

/// Reads PyTorch's out-of-memory message into `measured`. False if the text holds no whole one.
bool addFailedMemory(std::string_view message, Patch& patch);

bool isPickle(std::string_view firstBytes);

/// The peaks of a PyTorch memory snapshot on its fullest device, as settings under `measured`.
Json snapshotSettings(std::string_view bytes, const Progress& progress = {});

} // namespace bubblescope
