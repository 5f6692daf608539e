#pragma once

#include "trace/traced_steps.h"

#include <filesystem>
#include <span>

namespace bubblescope {

/// The steps of the chosen replica, and a summary of every replica.
struct TracedRun {
    std::string dialect;
    int replica = 0;
    std::vector<TracedReplica> replicas;
    std::vector<TracedStep> steps;
    int warmupSteps = 0;
    Diagnostics notes;
    bool hasLastRank = false;  ///< The files name the size of the job, and its last rank is among them.
    bool mayLackRanks = false; ///< They name it, and that rank is not.

    [[nodiscard]] std::span<const TracedStep> countedSteps() const { return std::span(steps).subspan(warmupSteps); }
};

TracedRun readTracedRun(std::span<const std::filesystem::path> paths, const Scenario& context,
                        const Progress& progress);

} // namespace bubblescope
