#pragma once

#include "charts/timeline/scene.h"

namespace bubblescope::charts {

/// A rank's lanes, stacked from a height of 0. None unless it is opened.
std::vector<DetailLane> detailLanesOf(const Scene& scene, int track, int rank);

/// Whether a block is wide enough to show its layers and operators.
bool showsContents(const Scene& scene, const Block& block);

/// The lanes of the opened ranks, with their names.
void drawOpenedRanks(QPainter& painter, const Scene& scene);

} // namespace bubblescope::charts
