#include "charts/interaction/picking.h"

#include "charts/common/captions.h"
#include "charts/plots/memory_charts.h"
#include "charts/timeline/bubble_bars.h"
#include "charts/timeline/folds.h"
#include "charts/timeline/gantt_chart.h"
#include "charts/timeline/marks.h"
#include "charts/timeline/opened_ranks.h"
#include "schedule/notation.h"

#include <QRegularExpression>

namespace bubblescope::charts {
namespace {

using Kind = Target::Kind;

bool spanHolds(const Interval& span, double time, double margin) {
    return span.length() > 0 && time >= span.start - margin && time < span.end + margin;
}

std::optional<int> transferAt(const Track& track, int rank, double time, double margin) {
    constexpr std::ptrdiff_t mostOverlapping = 64;
    const std::vector<Transfer>& transfers = track.lanes(rank).transfers;
    const auto after = std::ranges::upper_bound(transfers, time + margin, {}, &Transfer::start) - transfers.begin();
    for (auto index = after - 1; index >= std::max<std::ptrdiff_t>(0, after - mostOverlapping); --index) {
        if (spanHolds(transfers[index], time, margin) && track.shows(transfers[index])) {
            return static_cast<int>(index);
        }
    }
    return std::nullopt;
}

/// Among the lanes that run beside the blocks, or among the others.
std::optional<Target> laneSpanAt(const Scene& scene, int track, int rank, bool beside, double time, double margin) {
    for (const auto& [kind, spans] : scene.tracks[track].lanes(rank).others) {
        const auto span = std::ranges::find_if(spans, [&](const Span& each) { return spanHolds(each, time, margin); });
        if (runsBeside(kind) == beside && span != spans.end()) {
            return Target{Kind::Span, track, rank, static_cast<int>(span - spans.begin()), kind};
        }
    }
    return std::nullopt;
}

Target inDetailLane(const Scene& scene, const GanttRow& row, const DetailLane& lane, double time) {
    if (lane.kind == DetailLane::Kind::Memory) {
        return {Kind::Memory, row.track, row.rank};
    }
    const Track& track = scene.tracks[row.track];
    const double margin = 1 / scene.frame.time.pixelsPerUnit();
    const bool ofTraffic = lane.kind == DetailLane::Kind::Traffic;
    if (const auto transfer = transferAt(track, row.rank, time, margin);
        transfer && ofTraffic && lane.traffic == Traffic::Pipeline) {
        return {Kind::Transfer, row.track, row.rank, *transfer};
    }
    if (const auto span = laneSpanAt(scene, row.track, row.rank, true, time, margin);
        span && ofTraffic && lane.traffic == Traffic::Data) {
        return *span;
    }
    Target target = targetAtTime(scene, row.track, row.rank, time);
    if (target.kind != Kind::Block || !showsContents(scene, track.timeline().at(target.block()))) {
        return {};
    }
    const Block& block = track.timeline().at(target.block());
    const BlockContents& contents = track.detail(row.rank).contentsOf(block);
    const std::vector<Slice>& slices = lane.kind == DetailLane::Kind::Layers ? contents.layers : contents.operators;
    const auto slice = std::ranges::upper_bound(slices, time - block.start, {}, &Slice::end);
    if (slice == slices.end() ||
        (ofTraffic && (slice->kind != Slice::Kind::Traffic || slice->traffic != lane.traffic))) {
        return {};
    }
    target.kind = lane.kind == DetailLane::Kind::Layers ? Kind::Layer : Kind::Operator;
    target.slice = static_cast<int>(slice - slices.begin());
    return target;
}

Target inGanttRow(const Scene& scene, const GanttRow& row, QPointF position) {
    const Track& track = scene.tracks[row.track];
    const double time = scene.frame.time.value(position.x());
    const double margin = 1 / scene.frame.time.pixelsPerUnit();
    for (int index = 0; !track.finished() && index < std::ssize(track.simulation().deadlock->cycle); ++index) {
        if (stuckRect(scene, row.track, index).contains(position)) {
            return {Kind::Stuck, row.track, row.rank, index};
        }
    }
    for (const DetailLane& lane : row.details) {
        if (position.y() >= lane.rect.top() &&
            (position.y() < lane.rect.bottom() + 2 || &lane == &row.details.back())) {
            return inDetailLane(scene, row, lane, time);
        }
    }
    const bool inTraffic = !row.traffic.isEmpty() && position.y() >= row.traffic.top();
    if (const auto span = laneSpanAt(scene, row.track, row.rank, true, time, margin); span && inTraffic) {
        return *span;
    }
    const Target compute = targetAtTime(scene, row.track, row.rank, time);
    if (track.transfersBlock() ? compute.kind == Kind::Gap : inTraffic) {
        if (const auto transfer = transferAt(track, row.rank, time, inTraffic ? margin : 0)) {
            return {Kind::Transfer, row.track, row.rank, *transfer};
        }
    }
    return compute;
}

Target nearestCurve(const Scene& scene, QPointF position) {
    const Track& track = scene.tracks[scene.subject()];
    const double time = scene.frame.time.value(position.x());
    const int rank = std::ranges::min(ranksWithCurves(track), {}, [&](int each) {
        return std::abs(scene.frame.allocated.pixel(memoryAt(track, each, time).memory) - position.y());
    });
    return time < track.contents().end ? Target{Kind::Memory, scene.subject(), rank} : Target();
}

Target actionInTrack(const Scene& scene, int trackIndex, Action action) {
    const Track& track = scene.tracks[trackIndex];
    const PipelineShape& shape = track.timeline().shape;
    if (action.stage >= shape.placement.stages() || action.microbatch >= shape.microbatches ||
        action.part >= static_cast<unsigned>(shape.seqSplits)) {
        return {};
    }
    const int rank = shape.rankOf(action.stage, action.microbatch);
    if (isTransfer(action.kind)) {
        const std::vector<Transfer>& transfers = track.lanes(rank).transfers;
        const auto found = std::ranges::find(transfers, action, &Transfer::action);
        if (found != transfers.end()) {
            return {Kind::Transfer, trackIndex, rank, static_cast<int>(found - transfers.begin())};
        }
    } else if (const auto block = track.waits().find(action)) {
        return {Kind::Block, trackIndex, block->rank, block->index};
    }
    if (!track.finished()) {
        const std::vector<StuckAction>& cycle = track.simulation().deadlock->cycle;
        const auto found = std::ranges::find(cycle, action, &StuckAction::action);
        if (found != cycle.end()) {
            return {Kind::Stuck, trackIndex, rank, static_cast<int>(found - cycle.begin())};
        }
    }
    return {};
}

} // namespace

Target targetAt(const Scene& scene, QPointF position) {
    const Frame& frame = scene.frame;
    if (const Target mark = markAt(scene, position); mark.kind != Kind::None) {
        return mark;
    }
    for (int index = 0; index < std::ssize(frame.time.hidden); ++index) {
        if (breakRect(scene, index).adjusted(0, 0, 0, 8).contains(position)) {
            return {Kind::Break, 0, 0, index};
        }
    }
    if (frame.memory.contains(position)) {
        return nearestCurve(scene, position);
    }
    if (frame.peaks.contains(position)) {
        return {Kind::Rank, scene.subject(), peakRankAt(scene, position.x())};
    }
    const GanttRow* row = frame.rowAt(position.y());
    if (row == nullptr) {
        return {};
    }
    if (frame.gantt.contains(position)) {
        return inGanttRow(scene, *row, position);
    }
    if (frame.bars.contains(position)) {
        for (const BarSegment& segment : barSegments(scene, *row)) {
            if (position.x() >= segment.rect.left() && position.x() < segment.rect.right()) {
                return {Kind::Segment, row->track, row->rank, static_cast<int>(segment.loss)};
            }
        }
    }
    return position.x() <= rankLabelRect(scene, *row).right() ? Target{Kind::Rank, row->track, row->rank} : Target();
}

Target targetAtTime(const Scene& scene, int trackIndex, int rank, double time) {
    const Track& track = scene.tracks[trackIndex];
    const RankLanes& lanes = track.lanes(rank);
    const auto next = std::ranges::upper_bound(lanes.blocks, time, {}, &Block::end);
    const auto index = static_cast<int>(next - lanes.blocks.begin());
    if (next != lanes.blocks.end() && next->start <= time) {
        return {Kind::Block, trackIndex, rank, index};
    }
    const Target idle = time < track.contents().end ? Target{Kind::Gap, trackIndex, rank, index} : Target();
    return laneSpanAt(scene, trackIndex, rank, false, time, 0).value_or(idle);
}

Target targetNamed(const Scene& scene, const QString& name) {
    static const QRegularExpression rankPattern(QStringLiteral("^(?:rank|r)?([0-9]{1,6})$"),
                                                QRegularExpression::CaseInsensitiveOption);
    // A fused block goes by its first half.
    const QString compact = name.simplified().remove(' ').remove('(').section(';', 0, 0).section('+', 0, 0);
    const QRegularExpressionMatch rank = rankPattern.match(compact);
    const std::optional<Action> action = parseAction(compact.toStdString());
    const auto tracks = static_cast<int>(scene.tracks.size());
    for (int offset = 0; offset < tracks; ++offset) {
        const int track = (scene.selected.track + offset) % tracks;
        if (rank.hasMatch() && rank.captured(1).toInt() < scene.tracks[track].ranks()) {
            return {Kind::Rank, track, rank.captured(1).toInt()};
        }
        if (const Target target = action ? actionInTrack(scene, track, *action) : Target(); target.kind != Kind::None) {
            return target;
        }
    }
    return {};
}

std::optional<BlockRef> causeOfGap(const Scene& scene, const Target& target) {
    if (target.kind != Kind::Gap) {
        return std::nullopt;
    }
    const Track& track = scene.tracks[target.track];
    if (target.index < std::ssize(track.lanes(target.rank).blocks)) {
        return track.waits().bindingPredecessor(target.block());
    }
    if (!track.finished() || track.waits().criticalPath().empty()) {
        return std::nullopt;
    }
    return track.waits().criticalPath().back();
}

Target targetAlongRank(const Scene& scene, int direction) {
    if (scene.tracks.empty()) {
        return {};
    }
    const Target& from = scene.selected;
    const Track& track = scene.tracks[from.track];
    const auto count = static_cast<int>(track.lanes(from.rank).blocks.size());
    if (from.kind != Kind::Block && from.kind != Kind::Gap) {
        const int first = track.index(from.rank).blocks.firstEndingAfter(scene.frame.time.values.start);
        return count == 0 ? from : Target{Kind::Block, from.track, from.rank, std::min(first, count - 1)};
    }
    // Gaps have the even places along the rank, and blocks the odd ones.
    int place = 2 * from.index + (from.kind == Kind::Block ? 1 : 0) + direction;
    if (place % 2 == 0 && track.gapBefore({from.rank, place / 2}).length() <= 1e-9 * track.contents().end) {
        place += direction;
    }
    return place < 0 || place > 2 * count
               ? from
               : Target{place % 2 == 0 ? Kind::Gap : Kind::Block, from.track, from.rank, place / 2};
}

Target targetAcrossRanks(const Scene& scene, int direction) {
    Target target = scene.selected;
    if (target.kind == Kind::None) {
        return scene.tracks.empty() ? target : Target{Kind::Rank};
    }
    target.rank += direction;
    if (target.rank < 0 || target.rank >= scene.tracks[target.track].ranks()) {
        target.track += direction;
        if (target.track < 0 || target.track >= std::ssize(scene.tracks)) {
            return scene.selected;
        }
        target.rank = direction > 0 ? 0 : scene.tracks[target.track].ranks() - 1;
    }
    if (const auto span = scene.spanOf(scene.selected)) {
        const Target found = targetAtTime(scene, target.track, target.rank, (span->start + span->end) / 2);
        if (found.kind != Kind::None) {
            return found;
        }
    }
    return target.kind == Kind::Segment && scene.tracks[target.track].finished()
               ? target
               : Target{Kind::Rank, target.track, target.rank};
}

Target targetAlongFlow(const Scene& scene, int direction) {
    const Target& from = scene.selected;
    std::optional<BlockRef> found = direction < 0 ? causeOfGap(scene, from) : std::nullopt;
    if (from.kind == Kind::Block) {
        const Track& track = scene.tracks[from.track];
        const Timeline& timeline = track.timeline();
        const Action action = timeline.at(from.block()).action;
        const auto linked =
            direction < 0 ? track.waits().inputsOf(from.block()) : track.waits().consumersOf(from.block());
        if (!linked.empty()) {
            // The flow runs from stage to stage; a forward's own backward is only a last resort.
            found = std::ranges::max(linked, {}, [&](BlockRef each) {
                const Block& block = timeline.at(each);
                return std::pair(block.action.stage != action.stage, direction < 0 ? block.end : -block.start);
            });
        }
    }
    return found ? Target{Kind::Block, from.track, found->rank, found->index} : from;
}

} // namespace bubblescope::charts
