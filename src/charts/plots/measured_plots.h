#pragma once

#include "charts/common/palette.h"
#include "replay/waterfall.h"

#include <QPainter>

namespace bubblescope::charts {

/// One row for each step time and each part, with bars that run from the one to the other.
void drawWaterfall(QPainter& painter, const QRectF& area, const Waterfall& waterfall, const Palette& palette);
double waterfallHeight(const Waterfall& waterfall);

/// Ranks by steps. A cell is the darker, the longer the rank worked than the usual rank does.
void drawHeatMap(QPainter& painter, const QRectF& area, const KeptTrace& trace, const Palette& palette);
/// The step and the rank under a point of it, in words; empty outside the cells.
QString heatMapTextAt(const QRectF& area, const KeptTrace& trace, const QPointF& point);

} // namespace bubblescope::charts
