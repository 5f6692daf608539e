#pragma once

#include "scenario/scenario.h"
#include "trace/recording.h"

namespace bubblescope {

/// One worker for each pipeline rank, by data-parallel replica. Of a tensor-parallel group the first is taken.
/// What the trace does not say of its ranks comes from the context's layout.
std::map<int, std::map<int, Worker>> pipelinesOf(Recording& recording, const Scenario& context);

/// The workers in rank order. Refuses a pipeline that lacks a rank.
std::vector<Worker> wholePipeline(std::map<int, Worker>&& byRank, std::optional<int> expectedRanks);

} // namespace bubblescope
