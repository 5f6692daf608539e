#pragma once

#include "charts/timeline/scene.h"

namespace bubblescope::charts {

/// Weights, gradients, optimiser state, other static memory and activations.
inline constexpr std::size_t memoryPartCount = 5;

std::array<double, memoryPartCount> memoryPartsOf(const Evaluation& evaluation, int rank);
QString memoryPartName(const Evaluation& evaluation, std::size_t part);
QColor memoryPartColour(const Palette& palette, std::size_t part);
QColor rankColour(const Palette& palette, int rank, int ranks);
QColor reserveColour(const Palette& palette);

/// From zero to above the peak, and above the limit unless that would flatten the curves.
Interval memoryRange(const Track& track);
/// More curves than a chart can tell apart are thinned to every n-th.
int curveStride(int ranks);
std::vector<int> ranksWithCurves(const Track& track);
MemoryPoint memoryAt(const Track& track, int rank, double time);

void drawMemoryCurves(QPainter& painter, const Scene& scene);
void drawMemoryCurve(QPainter& painter, const Scene& scene, int rank, const QPen& pen);
/// One rank's memory as an area, from nothing to its peak.
void drawMemoryLane(QPainter& painter, const Scene& scene, const GanttRow& row, const QRectF& lane);

void drawPeakBars(QPainter& painter, const Scene& scene);
QRectF peakBarRect(const Scene& scene, int rank);
/// The rank whose bar stands here: of several that share a bar, the fullest.
int peakRankAt(const Scene& scene, double x);

} // namespace bubblescope::charts
