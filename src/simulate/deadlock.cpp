#include "simulate/deadlock.h"

#include "schedule/dependency.h"
#include "schedule/notation.h"

#include <fmt/format.h>

#include <algorithm>

namespace bubblescope {
namespace {

constexpr int nobody = -1;

/// What a stuck rank's next action waits for.
struct Awaited {
    int rank = nobody;
    Action action;
};

/// Each stuck rank waits for exactly one rank, so following those links visits every rank once.
std::vector<int> shortestCycle(const std::vector<Awaited>& waits) {
    std::vector<int> walkOf(waits.size(), nobody);
    std::vector<int> shortest;
    for (int start = 0; start < std::ssize(waits); ++start) {
        std::vector<int> walk;
        int rank = start;
        for (; rank != nobody && walkOf[rank] == nobody; rank = waits[rank].rank) {
            walkOf[rank] = start;
            walk.push_back(rank);
        }
        walk.erase(walk.begin(), std::ranges::find(walk, rank));
        if (!walk.empty() && (shortest.empty() || walk.size() < shortest.size())) {
            shortest = std::move(walk);
        }
    }
    return shortest;
}

} // namespace

std::string Deadlock::description() const {
    std::string text = "the order deadlocks:";
    for (std::size_t index = 0; index < cycle.size(); ++index) {
        const StuckAction& from = cycle[index];
        const StuckAction& to = cycle[(index + 1) % cycle.size()];
        text += index == 0 ? fmt::format(" {} on rank {}", from.name, from.rank) : ", which";
        text += from.next ? fmt::format(" waits for {} on rank {}", to.name, to.rank)
                          : fmt::format(" stands behind {}", to.name);
    }
    return text + ". Move one of these ahead of the action that it stands behind.";
}

Deadlock findDeadlock(const Order& order, const Program& program) {
    std::vector<Awaited> waits(order.rows.size());
    for (std::size_t rank = 0; rank < waits.size(); ++rank) {
        if (program.reached[rank] < order.rows[rank].size()) {
            const Action next = order.rows[rank][program.reached[rank]];
            const Action needed = isTransfer(next.kind) ? counterpartOf(next) : *inputOf(next, order.shape);
            waits[rank] = {order.shape.rankOf(needed.stage, needed.microbatch), needed};
        }
    }
    const auto stuckAt = [&](int rank, std::size_t index, bool next) {
        return StuckAction{rank, order.rows[rank][index], cellName(order.rows[rank], index, order.shape.seqSplits),
                           next};
    };
    Deadlock deadlock;
    for (const int rank : shortestCycle(waits)) {
        deadlock.cycle.push_back(stuckAt(rank, program.reached[rank], true));
        const Awaited& wait = waits[rank];
        const Row& row = order.rows[wait.rank];
        const auto found = std::ranges::find(row, wait.action, [](Action action) {
            return withKind(action, action.kind == ActionKind::BackwardInput ? ActionKind::Backward : action.kind);
        });
        const std::size_t head = program.reached[wait.rank];
        const auto index = static_cast<std::size_t>(found - row.begin());
        if (found != row.end() && index > head + (row[head].fused ? 1 : 0)) {
            deadlock.cycle.push_back(stuckAt(wait.rank, index, false));
        }
    }
    return deadlock;
}

} // namespace bubblescope
