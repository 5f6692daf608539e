#pragma once

#include "charts/timeline/scene.h"

namespace bubblescope::charts {

struct BarSegment {
    Loss loss;
    QRectF rect;
};

/// The scale that fits every rank's bar and its figure into the column.
Scale lossScale(const Scene& scene, const Interval& column);

/// Losses stack to the right of zero, and negative ones to its left.
std::vector<BarSegment> barSegments(const Scene& scene, const GanttRow& row);

/// Whether any bar reaches left of zero far enough to need a mark for its net loss.
bool hasNetMarks(const Scene& scene);

/// Where a row's bar lies in a column beside the timeline.
QRectF barLane(const QRectF& column, const GanttRow& row);

/// For the figure beside a row's bar; nothing when the rows are too low for one.
std::optional<QFont> rowFigureFont(const Scene& scene);

void drawBubbleBars(QPainter& painter, const Scene& scene);

} // namespace bubblescope::charts
