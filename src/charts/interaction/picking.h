#pragma once

#include "charts/timeline/scene.h"

namespace bubblescope::charts {

Target targetAt(const Scene& scene, QPointF position);

/// What a rank does at a time: a block, a span that holds it, or a gap.
Target targetAtTime(const Scene& scene, int trackIndex, int rank, double time);

/// An action in CSV notation ("3B7", "3SEND_F7") or a rank ("rank 12", "12"), in the selected track first.
Target targetNamed(const Scene& scene, const QString& name);

/// The block that a gap waited for; nothing for any other target.
std::optional<BlockRef> causeOfGap(const Scene& scene, const Target& target);

/// The block or gap after (1) or before (-1) the selection on its rank. With no selection, the first block in view.
Target targetAlongRank(const Scene& scene, int direction);
/// What is at the selection's time on the rank below (1) or above (-1).
Target targetAcrossRanks(const Scene& scene, int direction);
/// The block that takes the selection's result (1), or that gives its input (-1).
Target targetAlongFlow(const Scene& scene, int direction);

} // namespace bubblescope::charts
