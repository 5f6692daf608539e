#pragma once

#include "charts/timeline/scene.h"

namespace bubblescope::charts {

/// Where a mark runs, in times and heights. A note's line has no length.
struct MarkLine {
    MarkKind kind = MarkKind::Note;
    double from = 0;
    double to = 0;
    double fromY = 0;
    double toY = 0;
    QString text;
};

/// Nothing if one of its rows is out of view.
std::optional<MarkLine> markLineOf(const Scene& scene, int track, const PlacedMark& placed);

/// The mark whose label lies here.
Target markAt(const Scene& scene, QPointF position);

const Mark& markOf(const Scene& scene, const Target& target);

/// Notes, arrows and measured spans. Their labels keep clear of one another.
void drawMarks(QPainter& painter, const Scene& scene);

/// How much sooner or later each track ends than the top one.
void drawDifferences(QPainter& painter, const Scene& scene);

/// "−2 s (−6.1%)".
QString changeText(double before, double after, Units units);

} // namespace bubblescope::charts
