#pragma once

#include "charts/timeline/scene.h"
#include "report/figures.h"

namespace bubblescope::charts {

/// Flows figures across the rectangle from its top, drawing them if there is a painter. Returns their height.
double flowFigures(QPainter* painter, const Figures& figures, const QRectF& rect, const Palette& palette);

/// Of the title, the headline figures and the verdict above an exported chart.
double headerHeight(const Scene& scene, double width);

/// The header, the legends, and the names of tracks and ranks.
void drawCaptions(QPainter& painter, const Scene& scene);

/// Left of the row, where its rank is named.
QRectF rankLabelRect(const Scene& scene, const GanttRow& row);

} // namespace bubblescope::charts
