#pragma once

#include "charts/timeline/scene.h"

namespace bubblescope::charts {

/// What resources/report/timeline.js needs to zoom and describe an arranged timeline, as JSON that is safe inside a
/// script element. Nothing for a scene with no Gantt chart, or with more blocks than a page should carry.
std::optional<QString> timelineData(const Scene& scene);

} // namespace bubblescope::charts
