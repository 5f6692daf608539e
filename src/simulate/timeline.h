#pragma once

#include "schedule/order.h"
#include "simulate/lanes.h"
#include "simulate/stage_costs.h"

#include <algorithm>
#include <compare>

namespace bubblescope {

struct Interval {
    double start = 0;
    double end = 0;

    [[nodiscard]] double length() const { return end - start; }
    bool operator==(const Interval&) const = default;
};

struct Block : Interval {
    Action action;            ///< Of a fused block, its forward.
    std::int32_t parts = -1;  ///< Index into Timeline::parts; -1 when the block is all compute.
    std::int32_t partner = 0; ///< Of a fused block, the index of its backward in RankLanes::fusedBackwards.

    bool operator==(const Block&) const = default;
};

/// One end of a transfer. Both ends have the same interval.
struct Transfer : Interval {
    Action action;

    bool operator==(const Transfer&) const = default;
};

struct Span : Interval {
    double bytes = 0;

    bool operator==(const Span&) const = default;
};

struct Lane {
    LaneKind kind{};
    std::vector<Span> spans; ///< In order, never overlapping.

    bool operator==(const Lane&) const = default;
};

struct RankLanes {
    std::vector<Block> blocks; ///< The compute lane: in order, never overlapping.
    std::vector<Action> fusedBackwards;
    std::vector<Transfer> transfers; ///< Sorted by start. Only blocking ones hold the rank; async ones may overlap.
    std::vector<Lane> others;        ///< In the order of their kinds. None is empty.

    void add(LaneKind kind, const Span& span);
    /// The rank must have this lane.
    [[nodiscard]] const std::vector<Span>& spansOf(LaneKind kind) const {
        return std::ranges::find(others, kind, &Lane::kind)->spans;
    }
    [[nodiscard]] std::vector<Interval> spansIn(LaneRole role) const;
    [[nodiscard]] double timeIn(LaneRole role) const;
    /// The end of the last span that holds the rank, or 0.
    [[nodiscard]] double heldUntil() const;
    bool operator==(const RankLanes&) const = default;
};

/// Names a block of a timeline.
struct BlockRef {
    int rank = 0;
    int index = 0;

    auto operator<=>(const BlockRef&) const = default;
};

/// One step, simulated or measured, starting at time 0.
struct Timeline {
    PipelineShape shape;
    Units units = Units::UsersOwn;
    TransferMode transferMode = TransferMode::Async;
    double stepTime = 0;
    std::vector<RankLanes> ranks;
    std::vector<BlockCost> parts;
    std::vector<double> transferTimes; ///< As in StageCosts; empty when unknown.

    [[nodiscard]] const Block& at(BlockRef block) const { return ranks[block.rank].blocks[block.index]; }
    [[nodiscard]] BlockCost partsOf(const Block& block) const {
        return block.parts < 0 ? BlockCost{block.length()} : parts[block.parts];
    }
    [[nodiscard]] int chunkOf(int rank, Action action) const {
        return shape.placement.chunkOfCell(shape.placement.cellOn(rank, action.stage));
    }
    bool operator==(const Timeline&) const = default;
};

/// Visits the block's action, and its backward if it is fused.
void forEachAction(const RankLanes& lanes, const Block& block, const auto& visit) {
    visit(block.action);
    if (block.action.fused) {
        visit(lanes.fusedBackwards[block.partner]);
    }
}

/// Visits a rank's blocks, and the transfers between them if those block.
void walkInTimeOrder(const Timeline& timeline, const RankLanes& lanes, const auto& onTransfer, const auto& onBlock) {
    auto transfer = timeline.transferMode == TransferMode::Blocking ? lanes.transfers.begin() : lanes.transfers.end();
    for (const Block& block : lanes.blocks) {
        for (; transfer != lanes.transfers.end() && transfer->end <= block.start; ++transfer) {
            onTransfer(*transfer);
        }
        onBlock(block);
    }
    std::for_each(transfer, lanes.transfers.end(), onTransfer);
}

/// The block in CSV notation.
std::string blockName(const Timeline& timeline, BlockRef block);

/// The order that the timeline ran in, with its transfers when they block.
Order orderOf(const Timeline& timeline);

} // namespace bubblescope
