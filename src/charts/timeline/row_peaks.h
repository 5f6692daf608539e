#pragma once

#include "charts/timeline/scene.h"

namespace bubblescope::charts {

/// The scale that fits every rank's peak and its figure into the column, and the limit unless it is far above.
Scale rowPeakScale(const Scene& scene, const Interval& column);

/// Each simulated rank's peak memory, stacked along its row.
void drawRowPeaks(QPainter& painter, const Scene& scene);

} // namespace bubblescope::charts
