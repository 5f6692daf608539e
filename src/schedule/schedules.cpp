#include "schedule/schedules.h"

#include "base/limits.h"
#include "base/text.h"
#include "schedule/generators/alternating.h"
#include "schedule/generators/generators.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

namespace bubblescope {
namespace {

constexpr auto loopShape = PlacementKind::Loop;
constexpr auto vShape = PlacementKind::V;
constexpr bool wholeBackward = false;
constexpr bool splitBackward = true;
constexpr bool fused = true;
constexpr auto generated = OrderSource::Generated;

constexpr auto scheduleTable = std::to_array<Schedule>({
    {"gpipe", "All forwards, then all backwards.", loopShape, 1, wholeBackward, generated, gpipeRow},
    {"1f1b", "One forward and one backward in turn.", loopShape, 1, wholeBackward, generated, oneFOneBRow},
    {"interleaved", "1F1B over several chunks, grouped as in Megatron-LM.", loopShape, 0, wholeBackward, generated,
     megatronInterleavedRow, megatronInterleavedRule},
    {"interleaved-pytorch", "1F1B over several chunks, grouped as in PyTorch.", loopShape, 0, wholeBackward, generated,
     pytorchInterleavedRow, pytorchInterleavedRule},
    {"interleaved-mindspore", "1F1B over several chunks, grouped as in MindSpore.", loopShape, 0, wholeBackward,
     generated, mindsporeInterleavedRow, mindsporeInterleavedRule},
    {"interleaved-less-memory", "MindSpore's interleaving with a shorter warm-up.", loopShape, 0, wholeBackward,
     generated, lessMemoryInterleavedRow, mindsporeInterleavedRule},
    {"looped-bfs", "All forwards chunk by chunk, then the reverse.", loopShape, 0, wholeBackward, generated,
     loopedBfsRow},
    {"zb-h1", "Weight gradients fill bubbles, in 1F1B's peak memory.", loopShape, 1, splitBackward, generated,
     zeroBubbleH1Row},
    {"zb-h2", "Weight gradients fill bubbles, in twice 1F1B's memory.", loopShape, 1, splitBackward, generated,
     zeroBubbleH2Row},
    {"interleaved-zb", "PyTorch's interleaving with delayed weight gradients.", loopShape, 0, splitBackward, generated,
     interleavedZeroBubbleRow, pytorchInterleavedRule},
    {"zbv", "Zero bubble on a V, in 1F1B's peak memory.", vShape, 2, splitBackward, generated, zeroBubbleVRow},
    {"dualpipe", "Two opposed pipelines with fused blocks; weights are held twice.", PlacementKind::Bidirectional, 2,
     splitBackward, generated, dualPipeRow, dualPipeRule, fused},
    {"dualpipev", "DualPipe's fused blocks on a V.", vShape, 2, splitBackward, generated, dualPipeVRow, dualPipeVRule,
     fused},
    {"auto", "Synthesised for the stage times and the memory limit.", loopShape, 0, splitBackward,
     OrderSource::Synthesised},
    {"auto-v", "Synthesised on a V for the stage times and the memory limit.", vShape, 2, splitBackward,
     OrderSource::Synthesised},
    {"custom", "The order of a CSV file.", PlacementKind::Custom, 0, wholeBackward, OrderSource::Custom},
});

/// The nearest values on either side of `value` for which `runs` holds.
std::vector<int> nearestThatRun(int value, int reach, const auto& runs) {
    std::vector<int> found;
    for (const int direction : {-1, 1}) {
        for (int distance = 1; distance <= reach && value + direction * distance >= 1; ++distance) {
            if (runs(value + direction * distance)) {
                found.push_back(value + direction * distance);
                break;
            }
        }
    }
    return found;
}

} // namespace

std::span<const Schedule> schedules() {
    return scheduleTable;
}

std::vector<std::string> scheduleNames() {
    std::vector<std::string> names;
    for (const Schedule& schedule : schedules()) {
        names.emplace_back(schedule.name);
    }
    return names;
}

const Schedule& scheduleNamed(std::string_view name) {
    const auto* const found = std::ranges::find(scheduleTable, lowerCase(trimmed(name)), &Schedule::name);
    if (found == scheduleTable.end()) {
        refuse("parallel.schedule", "there is no schedule '{}'. {}", excerpt(name), suggestion(name, scheduleNames()));
    }
    return *found;
}

bool canRun(const Schedule& schedule, const OrderRequest& request) {
    return (schedule.chunks == 0 || schedule.chunks == request.chunks()) &&
           (schedule.brokenRule == nullptr || schedule.brokenRule(request).empty());
}

void requireRunnable(const Schedule& schedule, const OrderRequest& request) {
    const std::string rule = schedule.brokenRule != nullptr ? schedule.brokenRule(request) : "";
    if (rule.empty()) {
        return;
    }
    constexpr int reach = 2 * limits::pipelineRanks;
    OrderRequest changed = request;
    const auto microbatches = nearestThatRun(request.microbatches(), reach, [&](int count) {
        changed.shape.microbatches = count;
        return canRun(schedule, changed);
    });
    changed = request;
    const auto ranks = nearestThatRun(request.ranks(), std::min(request.ranks(), 64), [&](int count) {
        changed.shape.placement = Placement(schedule.placement, count, request.chunks());
        return count <= limits::pipelineRanks && canRun(schedule, changed);
    });
    std::vector<std::string> remedies;
    if (!microbatches.empty()) {
        remedies.push_back(fmt::format("{} micro-batches", fmt::join(microbatches, " or ")));
    }
    changed = {request.shape};
    const bool groupIsTheCause = request.groupSize && canRun(schedule, changed);
    if (groupIsTheCause) {
        remedies.push_back(fmt::format("group_size {}", request.ranks()));
    }
    if (!ranks.empty()) {
        remedies.push_back(fmt::format("pp {}", fmt::join(ranks, " or ")));
    }
    const char* sizeKey = microbatches.empty() ? "parallel.pp" : "parallel.microbatches";
    refuse(groupIsTheCause ? "parallel.group_size" : sizeKey, "{} cannot run {} on {}: it needs {}.{}", schedule.name,
           counted(request.microbatches(), "micro-batch", "micro-batches"), counted(request.ranks(), "rank"), rule,
           remedies.empty() ? "" : fmt::format(" Nearest sizes that work: {}.", fmt::join(remedies, "; ")));
}

bool Schedule::canPair(const PipelineShape& shape) const {
    const bool alternates = row == &megatronInterleavedRow || row == &oneFOneBRow;
    return alternates && shape.seqSplits == 1 && !shape.forwardOnly &&
           (shape.placement.chunks() > 1 || shape.placement.ranks() == 1);
}

Order generateOrder(const Schedule& schedule, const OrderRequest& request) {
    requireRunnable(schedule, request);
    Order order{request.shape};
    for (int rank = 0; rank < request.ranks(); ++rank) {
        order.rows.push_back(request.pairsPasses ? withPassesPaired(schedule.row(request, rank))
                                                 : schedule.row(request, rank));
    }
    if (request.shape.forwardOnly) {
        keepForwardsOnly(order);
    }
    return order;
}

} // namespace bubblescope
