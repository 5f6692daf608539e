#pragma once

#include "charts/interaction/timeline_tools.h"

#include <QMenu>

namespace bubblescope::charts {

/// Fills the menu with the timeline's commands, and gives their shortcuts to the canvas.
void addTimelineCommands(QMenu& menu, TimelineController& controller, TimelineTools& tools);
/// Only those that zoom and pan.
void addZoomCommands(QMenu& menu, TimelineController& controller);

/// What Enter and a double click do: look inside a block, free a stuck one, reword a mark, or zoom to anything else.
void openSelection(TimelineController& controller, TimelineTools& tools);

} // namespace bubblescope::charts
