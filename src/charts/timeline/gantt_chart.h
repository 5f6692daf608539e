#pragma once

#include "charts/timeline/scene.h"

namespace bubblescope::charts {

/// Lanes, blocks, traffic, the critical path and a deadlock's cycle.
void drawGantt(QPainter& painter, const Scene& scene);

/// Whether the track's blocks are too narrow, or for a vector file too many, to draw one by one.
bool isMerged(const Scene& scene, const Track& track);

/// Fades a track's rows, so that what is drawn next stands out.
void fadeTrack(QPainter& painter, const Scene& scene, int track, double strength);

/// Around the rows of a track that are in view.
QRectF rowsRect(const Scene& scene, int track);

/// The lane that the track's transfers are drawn in.
QRectF transferLane(const Scene& scene, const GanttRow& row);

/// Where an action of the deadlock's cycle stands; empty when that is out of view.
QRectF stuckRect(const Scene& scene, int track, int index);

QColor workColour(const Palette& palette, Work work);
/// Step 0 is no slack, which stands apart from the least.
QColor slackColour(const Palette& palette, int step, int steps);
double largestSlack(const Scene& scene);

} // namespace bubblescope::charts
