#include "charts/common/losses.h"

#include "report/figures.h"

#include <QObject>
#include <fmt/format.h>

namespace bubblescope::charts {
namespace {

struct LossKind {
    const char* name;
    std::string meaning;
    QColor Palette::*colour;
};

const LossKind& kindOf(Loss loss) {
    static const std::array<LossKind, 9> kinds{{
        {"Warm-up", "Idle before the rank's first block.", &Palette::warmup},
        {"Steady", "Idle between the rank's blocks.", &Palette::steady},
        {"Cool-down", "Idle after the rank's last block.", &Palette::cooldown},
        {"Communication", "The rank is held by transfers or collectives.", &Palette::communication},
        {"Schedule", fmt::format("The ideal bubble: {}", idealBubbleMeaning), &Palette::ideal},
        {"Imbalance", fmt::format("Waiting for heavier stages. It {}", imbalanceSignMeaning), &Palette::imbalance},
        {"Communication", "How much shorter the step would be without any communication.", &Palette::communication},
        {"Recompute", "Forward work that the rank repeats to save memory.", &Palette::recompute},
        {"Unexplained", "The measured time that the replay does not account for.", &Palette::unexplained},
    }};
    return kinds[static_cast<std::size_t>(loss)];
}

/// The spans in which transfers or collectives hold the rank.
std::vector<Interval> heldSpans(const Track& track, int rank) {
    const RankLanes& lanes = track.lanes(rank);
    std::vector<Interval> spans = lanes.spansIn(LaneRole::Hold);
    if (track.transfersBlock()) {
        spans.insert(spans.end(), lanes.transfers.begin(), lanes.transfers.end());
    }
    for (const Block& block : lanes.blocks) {
        spans.push_back({block.end - track.timeline().partsOf(block).communication, block.end});
    }
    return spans;
}

/// The idle spans before the blocks first to last.
std::vector<Interval> idleSpans(const Track& track, int rank, int first, int last) {
    const RankLanes& lanes = track.lanes(rank);
    std::vector<Interval> busy;
    if (track.transfersBlock()) {
        busy.assign(lanes.transfers.begin(), lanes.transfers.end());
    }
    for (const LaneRole role : {LaneRole::Hold, LaneRole::Work}) {
        std::ranges::copy(lanes.spansIn(role), std::back_inserter(busy));
    }
    std::vector<Interval> spans;
    auto next = busy.begin();
    for (int block = first; block <= last; ++block) {
        Interval gap = track.gapBefore({rank, block});
        for (; next != busy.end() && next->start < gap.end; ++next) {
            spans.push_back({gap.start, next->start});
            gap.start = std::max(gap.start, next->end);
        }
        spans.push_back(gap);
    }
    return spans;
}

std::vector<Interval> spansOf(Loss loss, const Track& track, int rank) {
    const std::vector<Block>& blocks = track.lanes(rank).blocks;
    const auto count = static_cast<int>(blocks.size());
    std::vector<Interval> spans;
    switch (loss) {
    case Loss::Warmup:
        return idleSpans(track, rank, 0, 0);
    case Loss::Steady:
        return idleSpans(track, rank, 1, count - 1);
    case Loss::Cooldown:
        return idleSpans(track, rank, count, count);
    case Loss::Held:
        return heldSpans(track, rank);
    case Loss::Communication:
        spans = heldSpans(track, rank);
        spans.insert(spans.end(), track.lanes(rank).transfers.begin(), track.lanes(rank).transfers.end());
        return spans;
    case Loss::Recompute:
        for (const Block& block : blocks) {
            spans.push_back({block.start, block.start + track.timeline().partsOf(block).recompute});
        }
        return spans;
    default:
        if (amountOf(loss, track.analysis().ranks[rank]) < 0) {
            return {blocks.begin(), blocks.end()};
        }
        return idleSpans(track, rank, 0, count);
    }
}

} // namespace

std::vector<Loss> lossesOf(Breakdown breakdown) {
    if (breakdown == Breakdown::When) {
        return {Loss::Warmup, Loss::Steady, Loss::Cooldown, Loss::Held, Loss::Recompute};
    }
    return {Loss::Ideal, Loss::Communication, Loss::Recompute, Loss::Imbalance, Loss::Unexplained};
}

QString nameOf(Loss loss) {
    return QObject::tr(kindOf(loss).name);
}

QString meaningOf(Loss loss) {
    return QString::fromStdString(kindOf(loss).meaning);
}

QColor colourOf(Loss loss, const Palette& palette) {
    return palette.*kindOf(loss).colour;
}

double amountOf(Loss loss, const RankAnalysis& rank) {
    const std::array amounts{rank.idle.warmup,        rank.idle.steady, rank.idle.cooldown,
                             rank.communication,      rank.lost.ideal,  rank.lost.imbalance,
                             rank.lost.communication, rank.recompute,   rank.lost.unexplained};
    const double amount = amounts[static_cast<std::size_t>(loss)];
    // What is left of a difference of equal sums is rounding.
    return std::abs(amount) > 1e-9 * rank.compute ? amount : 0;
}

Coverage placesOf(Loss loss, const Track& track, int rank) {
    std::vector<Interval> spans = spansOf(loss, track, rank);
    std::erase_if(spans, [](const Interval& span) { return span.length() <= 0; });
    std::ranges::sort(spans, {}, &Interval::start);
    Coverage places;
    for (const Interval& span : spans) {
        places.add(span);
    }
    return places;
}

} // namespace bubblescope::charts
