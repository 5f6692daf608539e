#pragma once

#include "charts/plots/scatter_plot.h"
#include "evaluate/robustness.h"
#include "optimize/scale/scaling.h"

#include <QPainter>

namespace bubblescope {

/// Throughput against the ideal and efficiency; with a budget also days, and cost or device-hours. A point's id is its
/// run's index.
std::vector<PlotData> plotsOf(const Scaling& scaling);

/// A bar for each mishap.
void drawRobustness(QPainter& painter, const QRectF& area, const std::vector<Mishap>& mishaps, const Palette& palette);

} // namespace bubblescope
