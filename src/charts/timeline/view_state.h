#pragma once

#include "base/json.h"
#include "simulate/timeline.h"

#include <set>

namespace bubblescope {

enum class Colouring { Kind, Microbatch, Slack };
enum class Breakdown { When, Why };

/// How the charts are looked at. It holds nothing of a result, so it outlives edits and is saved with a project.
struct ViewState {
    static constexpr int shortestRow = 4;
    static constexpr int tallestRow = 72;

    std::optional<Interval> range; ///< The visible time; the whole step when empty.
    Colouring colouring = Colouring::Kind;
    Breakdown breakdown = Breakdown::Why;
    bool percent = true; ///< Bubble bars as shares of the step instead of times.
    bool criticalPath = false;
    bool showTimeline = true;
    bool showBubbles = true;
    bool showMemory = true;
    int rowHeight = 0; ///< In pixels; 0 fits the rows to the space.
    int firstRow = 0;
    std::set<int> pinnedRanks;
    std::set<int> openedRanks; ///< Those that show their lanes.
    bool folded = true;        ///< A steady state shows as one period, where the blocks would be too narrow to read.

    bool operator==(const ViewState&) const = default;
};

Json writeViewState(const ViewState& state);

/// A view is no input to any figure, so whatever is missing or unusable takes its default.
ViewState readViewState(const Json& json);

} // namespace bubblescope
