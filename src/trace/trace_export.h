#pragma once

#include "simulate/timeline.h"

#include <string>
#include <string_view>

namespace bubblescope {

/// The timeline as a Chrome trace for Perfetto, with an arrow for each dependency between ranks. One of the user's
/// own time units shows as a millisecond. Importing the text gives the same timeline. Refuses one too
/// large to open.
std::string chromeTraceText(const Timeline& timeline, std::string_view title);

} // namespace bubblescope
