#pragma once

#include "scenario/scenario.h"
#include "schedule/schedules.h"

#include <memory>

namespace bubblescope {

/// A scenario's sizes with every default filled in.
struct Layout {
    const Schedule* schedule = nullptr;
    PipelineShape shape;
    std::optional<int> groupSize;
    std::shared_ptr<const Order> customOrder; ///< Only for the custom schedule.
    int dp = 1;
    int tp = 1;
    int cp = 1;
    int ep = 1;
    int expertTp = 1;
    int runs = 1;             ///< How often the pipeline fills and drains in a step.
    bool pairsPasses = false; ///< As in OrderRequest, where the schedule can.

    [[nodiscard]] const Placement& placement() const { return shape.placement; }
    [[nodiscard]] int pp() const { return shape.placement.ranks(); }
    [[nodiscard]] int vpp() const { return shape.placement.chunks(); }
    [[nodiscard]] int devices() const { return dp * tp * cp * pp(); }
    [[nodiscard]] bool fusesBlocks() const;
    /// Of one run.
    [[nodiscard]] OrderRequest request() const {
        return {{shape.placement, shape.microbatches / runs, shape.seqSplits, shape.forwardOnly},
                groupSize,
                pairsPasses && schedule->canPair(shape)};
    }
};

/// The schedule that the scenario names or implies. Only the second refuses.
std::string scheduleNameOf(const Scenario& scenario);
const Schedule& scheduleOf(const Scenario& scenario);

/// Needs no batch sizes, so it also serves an incomplete scenario.
Placement placementOf(const Scenario& scenario);

/// Refuses sizes that are missing, that contradict each other or that pass a limit.
Layout resolveLayout(const Scenario& scenario);

} // namespace bubblescope
