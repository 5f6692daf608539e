#pragma once

#include "scenario/scenario.h"
#include "simulate/timeline.h"

#include <vector>

namespace bubblescope {

/// Null when the scenario keeps none.
const KeptTrace* keptTraceOf(const Scenario& scenario);

/// First forward to last backward.
double pipelineTimeOf(const Timeline& timeline);

/// The mean time of one micro-batch in a cell's blocks of each kind; zero for a kind that it never runs.
struct CellMeans {
    double forward = 0;
    double backward = 0;
    double backwardInput = 0;
    double backwardWeight = 0;
    double fused = 0;
    double recompute = 0; ///< Left out of the others.

    [[nodiscard]] double wholeBackward() const { return backward > 0 ? backward : backwardInput + backwardWeight; }
    [[nodiscard]] double total() const { return forward + wholeBackward() + recompute; }
    /// The member that a block counts toward.
    [[nodiscard]] static double CellMeans::*memberFor(Action action);
};

std::vector<CellMeans> meansByCell(const Timeline& timeline);

/// Each cell's time for a micro-batch over the usual cell's. It goes by median blocks, so one slow block does not
/// count.
std::vector<double> slownessByCell(const Timeline& timeline);

/// Each rank's time in blocks.
std::vector<double> busyByRank(const Timeline& timeline);

} // namespace bubblescope
