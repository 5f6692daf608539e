#include "simulate/timeline.h"

#include "schedule/notation.h"

#include <functional>
#include <numeric>

namespace bubblescope {

void RankLanes::add(LaneKind kind, const Span& span) {
    const auto lane = std::ranges::lower_bound(others, kind, {}, &Lane::kind);
    (lane != others.end() && lane->kind == kind ? lane : others.insert(lane, {kind}))->spans.push_back(span);
}

std::vector<Interval> RankLanes::spansIn(LaneRole role) const {
    std::vector<Interval> spans;
    for (const Lane& lane : others) {
        if (descriptorOf(lane.kind).role == role) {
            spans.insert(spans.end(), lane.spans.begin(), lane.spans.end());
        }
    }
    return spans;
}

double RankLanes::timeIn(LaneRole role) const {
    const std::vector<Interval> spans = spansIn(role);
    return std::transform_reduce(spans.begin(), spans.end(), 0.0, std::plus(), std::mem_fn(&Interval::length));
}

double RankLanes::heldUntil() const {
    const std::vector<Interval> spans = spansIn(LaneRole::Hold);
    return spans.empty() ? 0 : std::ranges::max(spans, {}, &Interval::end).end;
}

std::string blockName(const Timeline& timeline, BlockRef block) {
    const Block& named = timeline.at(block);
    return named.action.fused ? fusedName(named.action, timeline.ranks[block.rank].fusedBackwards[named.partner])
                              : actionName(named.action, timeline.shape.seqSplits);
}

Order orderOf(const Timeline& timeline) {
    Order order{timeline.shape};
    for (const RankLanes& lanes : timeline.ranks) {
        Row& row = order.rows.emplace_back();
        const auto onTransfer = [&](const Transfer& transfer) {
            row.push_back(transfer.action);
            order.listsTransfers = true;
        };
        walkInTimeOrder(timeline, lanes, onTransfer, [&](const Block& block) {
            forEachAction(lanes, block, [&](Action action) { row.push_back(action); });
        });
    }
    return order;
}

} // namespace bubblescope
