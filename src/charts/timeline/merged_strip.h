#pragma once

#include "charts/timeline/scene.h"

namespace bubblescope::charts {

/// Whether a pixel column holds several blocks, so that it has one calm colour instead of theirs.
bool isMixed(const Scene& scene, const Track& track);
QColor mergedColour(const Palette& palette, const QColor& mean);

/// Draws a row one pixel column at a time. A column fades by the square of its busy share, so small bubbles show.
void drawMergedRow(QPainter& painter, const Scene& scene, const GanttRow& row);

/// Shades the lane by how much of each pixel column the spans cover. Any that is touched is at least `faintest`.
void drawCoverage(QPainter& painter, const Scene& scene, const QRectF& lane, const Coverage& spans,
                  const QColor& colour, double faintest = 0);

/// The whole extent of all tracks in small, shaded by how busy each rank is.
QImage overviewImage(const Scene& scene);

} // namespace bubblescope::charts
