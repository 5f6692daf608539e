#include "trace/rank_clocks.h"

#include "schedule/dependency.h"
#include "trace/measured_rows.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace bubblescope {
namespace {

/// The least time from a producer's end to its consumer, each way between two neighbouring ranks.
struct Leads {
    double onward = std::numeric_limits<double>::infinity();
    double back = std::numeric_limits<double>::infinity();

    /// A clock's offset adds to one and takes from the other, as in NTP; nothing if no offset makes both positive.
    [[nodiscard]] std::optional<double> shift() const {
        if (onward >= 0 && back >= 0) {
            return 0;
        }
        return std::isfinite(back) && std::isfinite(onward) && onward + back >= 0 ? std::optional((back - onward) / 2)
                                                                                  : std::nullopt;
    }
};

} // namespace

std::vector<RemoteInput> remoteInputsOf(const Timeline& timeline) {
    const auto forEachPass = [&](const auto& visit) {
        BlockRef block;
        const std::function<void(Action)> visitPass = [&](Action action) {
            if (action.kind != ActionKind::BackwardWeight) {
                visit(action, block);
            }
        };
        for (; block.rank < std::ssize(timeline.ranks); ++block.rank) {
            for (block.index = 0; block.index < std::ssize(timeline.ranks[block.rank].blocks); ++block.index) {
                forEachAction(timeline.ranks[block.rank], timeline.at(block), visitPass);
            }
        }
    };
    PassTable<BlockRef> blocks(timeline.shape);
    forEachPass([&](Action action, BlockRef block) { blocks[action] = block; });
    std::vector<RemoteInput> inputs;
    forEachPass([&](Action action, BlockRef block) {
        if (const auto input = inputOf(action, timeline.shape); input && blocks[*input].rank != block.rank) {
            inputs.push_back({block, blocks[*input]});
        }
    });
    return inputs;
}

std::optional<std::vector<double>> reconcileClocks(Timeline& timeline, const std::vector<RemoteInput>& inputs) {
    std::vector<Leads> toStart(timeline.ranks.size());
    std::vector<Leads> toEnd(timeline.ranks.size());
    for (const auto& [consumer, producer] : inputs) {
        if (std::abs(consumer.rank - producer.rank) == 1) {
            const int later = std::max(consumer.rank, producer.rank);
            const auto way = consumer.rank == later ? &Leads::onward : &Leads::back;
            const double ready = timeline.at(producer).end;
            toStart[later].*way = std::min(toStart[later].*way, timeline.at(consumer).start - ready);
            toEnd[later].*way = std::min(toEnd[later].*way, timeline.at(consumer).end - ready);
        }
    }
    std::vector<double> shifts(timeline.ranks.size());
    for (std::size_t rank = 1; rank < shifts.size(); ++rank) {
        shifts[rank] = shifts[rank - 1] + toStart[rank].shift().value_or(toEnd[rank].shift().value_or(0));
        for (Block& block : timeline.ranks[rank].blocks) {
            block.start += shifts[rank];
            block.end += shifts[rank];
        }
    }
    std::size_t impossible = 0;
    for (const auto& [consumer, producer] : inputs) {
        Block& block = timeline.ranks[consumer.rank].blocks[consumer.index];
        const double ready = timeline.at(producer).end;
        if (block.end - ready < 0.02 * block.length()) {
            ++impossible;
        } else {
            block.start = std::max(block.start, ready);
        }
    }
    return impossible * 20 > inputs.size() ? std::nullopt : std::optional(shifts);
}

} // namespace bubblescope
