#pragma once

#include "charts/interaction/timeline_controller.h"

#include <QMenu>

namespace bubblescope::charts {

/// Fills the menu with the timeline's commands, and gives their shortcuts to the canvas.
void addTimelineCommands(QMenu& menu, TimelineController& controller);

} // namespace bubblescope::charts
