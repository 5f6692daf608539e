#pragma once

#include "charts/timeline/scene.h"
#include "report/figures.h"

namespace bubblescope::charts {

/// Flows figures across the rectangle from its top, drawing them if there is a painter. Returns their height.
double flowFigures(QPainter* painter, const Figures& figures, const QRectF& rect, const Palette& palette);

/// Of what stands above the charts: the title and the caption, and in an export the headline figures and the verdict.
double headerHeight(const Scene& scene, double width);

/// The header, the legends, the names of tracks and ranks, differences and breaks.
void drawCaptions(QPainter& painter, const Scene& scene);

/// Left of the row, where its rank is named.
QRectF rankLabelRect(const Scene& scene, const GanttRow& row);
/// Left of that, where a click opens the rank; empty where there is no such place.
QRectF disclosureRect(const Scene& scene, const GanttRow& row);

} // namespace bubblescope::charts
