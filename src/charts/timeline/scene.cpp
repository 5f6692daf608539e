#include "charts/timeline/scene.h"

namespace bubblescope::charts {

const GanttRow* Frame::rowOf(int track, int rank) const {
    const auto row =
        std::ranges::find_if(rows, [&](const GanttRow& each) { return each.rank == rank && each.track == track; });
    return row == rows.end() ? nullptr : &*row;
}

const GanttRow* Frame::rowAt(double y) const {
    const auto row = std::ranges::find_if(
        rows, [&](const GanttRow& each) { return y >= each.bounds.top() && y < each.bounds.bottom(); });
    return row == rows.end() || row->rank == GanttRow::heading ? nullptr : &*row;
}

Interval Scene::extent() const {
    double end = 0;
    for (const Track& track : tracks) {
        // The actions that can never start stand after what ran.
        end = std::max(end, track.contents().end * (track.finished() ? 1 : 1.6));
    }
    return {0, end > 1e-200 ? end : 1};
}

Interval Scene::visibleRange() const {
    const Interval whole = extent();
    if (!view.range) {
        return whole;
    }
    const double length = std::clamp(view.range->length(), whole.end * deepestZoom, whole.end);
    const double start = std::clamp(view.range->start, 0.0, whole.end - length);
    return {start, start + length};
}

int Scene::subject() const {
    return static_cast<int>(std::ranges::find(tracks, Track::Role::Simulated, &Track::role) - tracks.begin());
}

std::vector<int> Scene::selectedBlocks() const {
    if (selected.kind != Target::Kind::Block) {
        return {};
    }
    std::vector blocks{selected.index};
    blocks.insert(blocks.end(), alsoSelected.begin(), alsoSelected.end());
    return blocks;
}

Units Scene::units() const {
    const auto physical = [](const Track& track) { return track.timeline().units == Units::Physical; };
    return std::ranges::all_of(tracks, physical) ? Units::Physical : Units::UsersOwn;
}

double Scene::barValue(const Track& track, double time) const {
    const double step = track.analysis().stepTime;
    return view.percent && step > 0 ? time / step : time;
}

QRectF Scene::spanRect(const Interval& span, const QRectF& lane) const {
    const double thinnest = 1 / surface.pixelRatio;
    const double left = std::min(surface.snapped(frame.time.clampedPixel(span.start)), frame.time.to - thinnest);
    const double right = surface.snapped(frame.time.clampedPixel(span.end));
    return {left, lane.top(), std::max(right - left, thinnest), lane.height()};
}

std::optional<Interval> Scene::spanOf(const Target& target) const {
    if (target.kind == Target::Kind::None) {
        return std::nullopt;
    }
    const Track& track = tracks[target.track];
    const RankLanes& lanes = track.lanes(target.rank);
    switch (target.kind) {
    case Target::Kind::Block:
        return lanes.blocks[target.index];
    case Target::Kind::Gap:
        return track.gapBefore(target.block());
    case Target::Kind::Transfer:
        return lanes.transfers[target.index];
    case Target::Kind::Span:
        return lanes.spansOf(target.lane)[target.index];
    case Target::Kind::Layer:
    case Target::Kind::Operator: {
        const Block& block = lanes.blocks[target.index];
        const Slice& slice = sliceOf(target);
        return Interval{block.start + slice.start, block.start + slice.end};
    }
    default:
        return std::nullopt;
    }
}

const Slice& Scene::sliceOf(const Target& target) const {
    const Track& track = tracks[target.track];
    const BlockContents& contents = track.detail(target.rank).contentsOf(track.timeline().at(target.block()));
    return (target.kind == Target::Kind::Layer ? contents.layers : contents.operators)[target.slice];
}

QRectF Scene::pieceRect(const Scale& piece, const QRectF& lane) const {
    return {QPointF(surface.snapped(piece.from), lane.top()), QPointF(surface.snapped(piece.to), lane.bottom())};
}

std::pair<int, int> Scene::blocksIn(const GanttRow& row, const Interval& range) const {
    const std::vector<Block>& blocks = tracks[row.track].lanes(row.rank).blocks;
    const auto first = std::ranges::partition_point(blocks, [&](const Block& each) { return each.end <= range.start; });
    const auto end = std::ranges::partition_point(blocks, [&](const Block& each) { return each.start < range.end; });
    return {static_cast<int>(first - blocks.begin()), static_cast<int>(end - blocks.begin())};
}

} // namespace bubblescope::charts
