#pragma once

#include "charts/export/pictures.h"
#include "optimize/compare/compare.h"

namespace bubblescope {

/// Time against memory or, for a sweep, time, bubble and memory against the key. A point's id is its variant's index.
std::vector<PlotData> plotsOf(const Comparison& comparison);

/// The plots under the comparison's title.
Picture comparisonPicture(const Comparison& comparison, const Palette& palette);

} // namespace bubblescope
