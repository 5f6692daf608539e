#pragma once

#include "charts/timeline/scene.h"

namespace bubblescope::charts {

/// Draws a row one pixel column at a time, each shaded by how busy it is. Where a column holds several blocks, it
/// shows their kinds as bands: a mean of their colours would look like one kind.
void drawMergedRow(QPainter& painter, const Scene& scene, const GanttRow& row);

/// Shades the lane by how much of each pixel column the spans cover. Any that is touched is at least `faintest`.
void drawCoverage(QPainter& painter, const Scene& scene, const QRectF& lane, const Coverage& spans,
                  const QColor& colour, double faintest = 0);

/// The whole extent of all tracks in small, shaded by how busy each rank is.
QImage overviewImage(const Scene& scene);

} // namespace bubblescope::charts
