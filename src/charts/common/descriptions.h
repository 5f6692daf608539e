#pragma once

#include "charts/timeline/scene.h"

namespace bubblescope::charts {

/// Tooltips are brief. Details add slack and links to related blocks.
enum class Depth { Tooltip, Details };

/// Escaped rich text; empty for no target.
QString describe(const Scene& scene, const Target& target, Depth depth);

/// A measured range: its length, and how busy the ranks are in it.
QString describeRange(const Scene& scene, const Interval& range);

/// For the ranks in view: what each runs at a time, what it holds, and what is being sent.
QString describeMoment(const Scene& scene, double time);

} // namespace bubblescope::charts
