#pragma once

#include "charts/timeline/scene.h"

namespace bubblescope::charts {

/// The stretches to hide in a timeline of this width: those in which every track only repeats itself. None if the
/// blocks can be read without that, if little would be gained, or if the view looks into one of them.
std::vector<Interval> foldsFor(const Scene& scene, double width);

/// The steady state that a track is in during a fold.
const SteadyState& steadyStateIn(const Track& track, const Interval& fold);

/// The n-th break of the time axis, over the rows and the axis.
QRectF breakRect(const Scene& scene, int index);

/// Each break, and for each track its period and how often that runs.
void drawBreaks(QPainter& painter, const Scene& scene);

} // namespace bubblescope::charts
