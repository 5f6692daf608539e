#include "simulate/waits.h"

#include "schedule/dependency.h"
#include "schedule/notation.h"
#include "simulate/engine.h"

#include <fmt/format.h>

#include <utility>

namespace bubblescope {

/// The timeline's own times laid over the program of its order.
struct Waits::Graph {
    struct Node : Interval {
        std::uint32_t previous = 0; ///< On the same rank.
        std::uint32_t input = 0;
        double latency = 0;
        double latestEnd = 0;
        BlockRef block{-1, 0}; ///< Rank -1 for a transfer, or for the wait before a fused block.
    };

    const Timeline& timeline;
    PassTable<BlockRef> passes;
    PassTable<BlockRef> weights;
    std::vector<Node> nodes;
    std::vector<std::vector<std::uint32_t>> nodeOfBlock;
    std::vector<std::uint32_t> lastNode;
    std::vector<BlockRef> criticalPath;
    int lastRank = 0;

    explicit Graph(const Timeline& of)
        : timeline(of), passes(of.shape, {-1, 0}), weights(of.shape, {-1, 0}), nodeOfBlock(of.ranks.size()),
          lastNode(of.ranks.size()) {
        indexBlocks();
        linkNodes();
        findSlack();
        for (auto node = blockNodeFrom(lastNode[lastRank]); node != 0; node = blockNodeFrom(binding(node))) {
            criticalPath.push_back(nodes[node].block);
        }
        std::ranges::reverse(criticalPath);
    }

    [[nodiscard]] std::vector<Action> actionsOf(BlockRef block) const {
        const Block& held = timeline.at(block);
        return held.action.fused ? std::vector{held.action, timeline.ranks[block.rank].fusedBackwards[held.partner]}
                                 : std::vector{held.action};
    }

    void indexBlocks() {
        for (int rank = 0; rank < std::ssize(timeline.ranks); ++rank) {
            const RankLanes& lanes = timeline.ranks[rank];
            for (int index = 0; index < std::ssize(lanes.blocks); ++index) {
                const Block& block = lanes.blocks[index];
                (block.action.kind == ActionKind::BackwardWeight ? weights : passes)[block.action] = {rank, index};
                if (block.action.fused) {
                    passes[lanes.fusedBackwards[block.partner]] = {rank, index};
                }
            }
        }
    }

    void linkNodes() {
        const Order order = orderOf(timeline);
        Program program = compile(order, timeline.transferMode);
        if (program.deadlocks && program.blocking) {
            // Among blocks and transfers that all take no time, the timeline does not tell which came first.
            program = compile(order, TransferMode::Async);
        }
        nodes.resize(program.steps.size());
        std::vector<std::size_t> transfersSeen(timeline.ranks.size());
        for (std::uint32_t index = 1; index < nodes.size(); ++index) {
            const Slot& slot = program.slotTable[program.steps[index].slot];
            const int rank = timeline.shape.placement.rankOfCell(slot.cell);
            Node& node = nodes[index];
            node.previous = std::exchange(lastNode[rank], index);
            node.input = program.steps[index].input;
            node.latency = program.blocking ? 0 : transferTimeOf(slot, timeline.shape, timeline.transferTimes);
            Interval& interval = node;
            if (slot.role == Slot::Role::FusedWait) {
                node.start = node.end = std::max(nodes[node.previous].end, arrival(node));
            } else if (isTransfer(slot.kind)) {
                interval = timeline.ranks[rank].transfers[transfersSeen[rank]++];
                node.start = slot.role == Slot::Role::TransferFollow ? node.end : node.start;
            } else {
                node.block = {rank, static_cast<int>(nodeOfBlock[rank].size())};
                interval = timeline.at(node.block);
                nodeOfBlock[rank].push_back(index);
            }
        }
    }

    [[nodiscard]] double doneAt(int rank) const {
        return std::max(nodes[lastNode[rank]].end, timeline.ranks[rank].heldUntil());
    }

    void findSlack() {
        for (int rank = 0; rank < std::ssize(lastNode); ++rank) {
            lastRank = doneAt(rank) > doneAt(lastRank) ? rank : lastRank;
        }
        for (const double done = doneAt(lastRank); Node & node : nodes) {
            node.latestEnd = done;
        }
        for (std::size_t rank = 0; rank < lastNode.size(); ++rank) {
            nodes[lastNode[rank]].latestEnd -= timeline.ranks[rank].timeIn(LaneRole::Hold);
        }
        for (std::size_t index = nodes.size(); index-- > 1;) {
            const Node& node = nodes[index];
            const double latestStart = node.latestEnd - node.length();
            nodes[node.previous].latestEnd = std::min(nodes[node.previous].latestEnd, latestStart);
            nodes[node.input].latestEnd = std::min(nodes[node.input].latestEnd, latestStart - node.latency);
        }
    }

    [[nodiscard]] double arrival(const Node& node) const {
        return node.input == 0 ? 0 : nodes[node.input].end + node.latency;
    }

    [[nodiscard]] std::uint32_t binding(std::uint32_t index) const {
        const Node& node = nodes[index];
        return node.previous == 0 || arrival(node) > nodes[node.previous].end ? node.input : node.previous;
    }

    [[nodiscard]] std::uint32_t blockNodeFrom(std::uint32_t index) const {
        while (index != 0 && nodes[index].block.rank < 0) {
            index = binding(index);
        }
        return index;
    }

    /// 0 for a block of a measured step whose inputs the trace lacks.
    [[nodiscard]] std::uint32_t nodeOf(BlockRef block) const {
        return block.index < std::ssize(nodeOfBlock[block.rank]) ? nodeOfBlock[block.rank][block.index] : 0;
    }
};

Waits::Waits(const Timeline& timeline) : m_graph(std::make_shared<const Graph>(timeline)) {}

std::optional<BlockRef> Waits::find(Action action) const {
    const PipelineShape& shape = m_graph->timeline.shape;
    if (isTransfer(action.kind) || action.stage < 0 || action.stage >= shape.placement.stages() ||
        action.microbatch < 0 || action.microbatch >= shape.microbatches ||
        static_cast<int>(action.part) >= shape.seqSplits) {
        return std::nullopt;
    }
    const BlockRef block = (action.kind == ActionKind::BackwardWeight ? m_graph->weights : m_graph->passes)[action];
    return block.rank < 0 ? std::nullopt : std::optional(block);
}

std::vector<BlockRef> Waits::inputsOf(BlockRef block) const {
    std::vector<BlockRef> inputs;
    for (const Action action : m_graph->actionsOf(block)) {
        const auto needed = inputOf(action, m_graph->timeline.shape);
        if (const auto found = needed ? find(*needed) : std::nullopt) {
            inputs.push_back(*found);
        }
    }
    return inputs;
}

std::vector<BlockRef> Waits::consumersOf(BlockRef block) const {
    std::vector<BlockRef> consumers;
    const auto add = [&](Action action) {
        if (const auto found = find(action)) {
            consumers.push_back(*found);
        }
    };
    for (const Action action : m_graph->actionsOf(block)) {
        if (action.kind == ActionKind::Forward) {
            const bool isLast = action.stage == m_graph->timeline.shape.placement.stages() - 1;
            add(isLast ? withKind(action, ActionKind::Backward) : withKind(action, ActionKind::Forward, 1));
        } else if (action.kind != ActionKind::BackwardWeight) {
            add(withKind(action, ActionKind::Backward, -1));
            add(withKind(action, ActionKind::BackwardWeight));
        }
    }
    return consumers;
}

std::optional<BlockRef> Waits::bindingPredecessor(BlockRef block) const {
    const std::uint32_t node = m_graph->blockNodeFrom(m_graph->binding(m_graph->nodeOf(block)));
    return node == 0 ? std::nullopt : std::optional(m_graph->nodes[node].block);
}

const std::vector<BlockRef>& Waits::criticalPath() const {
    return m_graph->criticalPath;
}

double Waits::slack(BlockRef block) const {
    const std::uint32_t index = m_graph->nodeOf(block);
    const double slack = m_graph->nodes[index].latestEnd - m_graph->nodes[index].end;
    return index == 0 || slack < 1e-10 * m_graph->timeline.stepTime ? 0 : slack;
}

std::string Waits::explainGapBefore(BlockRef block) const {
    const Timeline& timeline = m_graph->timeline;
    const auto time = [&](double value) { return formatTime(value, timeline.units); };
    const auto& blocks = timeline.ranks[block.rank].blocks;
    if (block.index >= std::ssize(blocks)) {
        const std::string done = fmt::format("Rank {} has run its last block", block.rank);
        if (block.rank == m_graph->lastRank) {
            return done + " and is the last to finish.";
        }
        return fmt::format("{} and waits for rank {}, which finishes {} later.", done, m_graph->lastRank,
                           time(m_graph->doneAt(m_graph->lastRank) - m_graph->doneAt(block.rank)));
    }
    const std::string name = blockName(timeline, block);
    const double start = blocks[block.index].start;
    const double gap = start - (block.index > 0 ? blocks[block.index - 1].end : 0);
    if (gap <= 0) {
        return fmt::format("{} did not wait: it started as soon as rank {} was free.", name, block.rank);
    }
    const std::string waited = fmt::format("Rank {} waited {} before {}", block.rank, time(gap), name);
    const auto cause = bindingPredecessor(block);
    const bool blocking = timeline.transferMode == TransferMode::Blocking;
    if (!cause || cause->rank == block.rank) {
        return waited + (blocking ? ", held by its transfers." : ", though its inputs were there.");
    }
    const auto inputs = inputsOf(block);
    const bool needsResult = std::ranges::find(inputs, *cause) != inputs.end();
    const double end = timeline.at(*cause).end;
    std::string text =
        fmt::format("{}: {} {} on rank {}, which ended at {}.", waited,
                    needsResult ? "it needs the result of" : "a blocking transfer could not start until after",
                    blockName(timeline, *cause), cause->rank, time(end));
    if (start - end > 1e-10 * timeline.stepTime) {
        text += fmt::format(" The hand-over then took {}.", time(start - end));
    }
    return text;
}

} // namespace bubblescope
