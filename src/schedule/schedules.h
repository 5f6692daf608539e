#pragma once

#include "base/diagnostic.h"
#include "schedule/order.h"

#include <optional>
#include <span>
#include <string_view>

namespace bubblescope {

/// What a generator is asked for.
struct OrderRequest {
    PipelineShape shape;
    std::optional<int> groupSize;
    bool pairsPasses = false; ///< One more warm-up forward, and then each forward is fused with the next backward.

    [[nodiscard]] int ranks() const { return shape.placement.ranks(); }
    [[nodiscard]] int chunks() const { return shape.placement.chunks(); }
    [[nodiscard]] int microbatches() const { return shape.microbatches; }
};

enum class OrderSource { Generated, Synthesised, Custom };

struct Schedule {
    std::string_view name;
    std::string_view summary;
    PlacementKind placement = PlacementKind::Loop;
    int chunks = 0; ///< The chunks a rank must hold; 0 for any number.
    bool splitsBackward = false;
    OrderSource source = OrderSource::Generated;
    Row (*row)(const OrderRequest&, int rank) = nullptr;
    /// The rule that a size breaks, in words; empty when it runs.
    std::string (*brokenRule)(const OrderRequest&) = nullptr;
    bool fusesBlocks = false;

    /// Whether Megatron-LM can pair the passes of this schedule.
    [[nodiscard]] bool canPair(const PipelineShape& shape) const;
};

std::span<const Schedule> schedules();
std::vector<std::string> scheduleNames();
/// In any letter case. Refuses an unknown name.
const Schedule& scheduleNamed(std::string_view name);

bool canRun(const Schedule& schedule, const OrderRequest& request);
/// Refuses a size that the schedule cannot run, with its rule and the nearest sizes that work.
void requireRunnable(const Schedule& schedule, const OrderRequest& request);

/// The compute-only order of a generated schedule. Refuses as requireRunnable() does.
Order generateOrder(const Schedule& schedule, const OrderRequest& request);

} // namespace bubblescope
