#pragma once

#include "charts/timeline/scene.h"

namespace bubblescope::charts {

/// What follows the pointer and the selection. It has a layer of its own, so the charts are not redrawn for it.
void drawHighlights(QPainter& painter, const Scene& scene);

/// The overview strip with the visible range marked on it.
void drawOverview(QPainter& painter, const Scene& scene, const QImage& image);
Scale overviewScale(const Scene& scene);

} // namespace bubblescope::charts
