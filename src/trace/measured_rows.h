#pragma once

#include "scenario/measurement.h"
#include "simulate/timeline.h"
#include "trace/measured_shape.h"

#include <functional>

// A timeline as named spans, which is how project files and exported traces hold it.
namespace bubblescope {

struct NamedSpan : Interval {
    std::string name;             ///< CSV notation, or a lane's trace name.
    std::optional<double> detail; ///< A block's index into Timeline::parts, or the bytes of a span beside it.
    bool isTransfer = false;
    std::optional<LaneKind> beside; ///< Its lane, if that runs beside the blocks.
};

void forEachSpan(const Timeline& timeline, int rank, const std::function<void(const NamedSpan&)>& visit);

/// Refuses a name that forEachSpan() never gives.
void addSpan(RankLanes& lanes, const NamedSpan& span);

/// Everything but the rows.
KeptStep keptHeaderOf(const Timeline& timeline);
KeptStep keptStepOf(const Timeline& timeline);

/// Refuses spans that are not one whole step.
Timeline timelineOf(const KeptStep& header, std::vector<RankLanes> ranks);
Timeline timelineOf(const KeptStep& step);

} // namespace bubblescope
