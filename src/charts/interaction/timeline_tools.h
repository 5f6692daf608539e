#pragma once

#include "charts/interaction/mark_editor.h"
#include "charts/interaction/order_editor.h"
#include "charts/interaction/playhead.h"
#include "charts/interaction/rank_editor.h"

namespace bubblescope::charts {

/// What the mouse and the commands work with, beside the controller.
struct TimelineTools {
    explicit TimelineTools(TimelineController& controller)
        : order(controller), marks(controller), playhead(controller), ranks(controller) {}

    OrderEditor order;
    MarkEditor marks;
    Playhead playhead;
    RankEditor ranks;
};

} // namespace bubblescope::charts
