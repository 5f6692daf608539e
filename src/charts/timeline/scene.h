#pragma once

#include "charts/common/drawing.h"
#include "charts/common/losses.h"

namespace bubblescope::charts {

/// Something in a chart that can be pointed at.
struct Target {
    enum class Kind { None, Block, Gap, Transfer, Span, Stuck, Segment, Rank, Memory };

    Kind kind = Kind::None;
    int track = 0;
    int rank = 0;
    int index = 0;   ///< In its lane or the deadlock's cycle; of the block after a gap; a segment's Loss.
    LaneKind lane{}; ///< Of a span.

    [[nodiscard]] BlockRef block() const { return {rank, index}; }
    bool operator==(const Target&) const = default;
};

/// A rank as it is laid out, or the heading of a track.
struct GanttRow {
    static constexpr int heading = -1;

    int track = 0;
    int rank = heading;
    bool pinned = false;
    QRectF bounds;
    QRectF compute;
    QRectF traffic; ///< The communication lane; empty when there is none.
};

/// Where everything is. The rectangle of a part that is left out is empty.
struct Frame {
    QRectF all;
    QRectF header;
    QRectF overview;
    QRectF ganttLegend;
    QRectF gantt;
    QRectF barsLegend;
    QRectF bars;
    QRectF memoryLegend;
    QRectF memory;
    QRectF peaksLegend;
    QRectF peaks;

    Scale time;
    Scale loss;
    Scale allocated;

    std::vector<GanttRow> rows;
    double rowHeight = 0;
    int rankStride = 1;   ///< A document with too many ranks for its height shows every n-th.
    int firstRow = 0;     ///< Among the rows that scroll.
    int lastFirstRow = 0; ///< The furthest that they scroll.
    int scrollingRows = 0;
    QRectF rowPeaks; ///< Each rank's peak on its row, in a view too low for the memory charts.
    Scale rowPeak;

    [[nodiscard]] const GanttRow* rowOf(int track, int rank) const;
    [[nodiscard]] const GanttRow* rowAt(double y) const;
};

/// All that the charts draw from.
struct Scene {
    static constexpr double deepestZoom = 1e-9; ///< The least share of the extent that is shown.

    std::vector<Track> tracks;
    ViewState view;
    Palette palette = Palette::of(Theme::Light);
    Surface surface;
    bool titled = false; ///< It starts with the title and the headline figures.
    bool dimmed = false;
    Frame frame;

    Target hovered;
    Target selected;
    Coverage marked;                 ///< The places of a selected segment.
    std::optional<Interval> measure; ///< A dragged range.
    std::optional<double> pointerTime;

    /// The time that the charts can show.
    [[nodiscard]] Interval extent() const;
    /// The view's range, kept inside the extent.
    [[nodiscard]] Interval visibleRange() const;
    /// The user's own, unless every track is in seconds.
    [[nodiscard]] Units units() const;
    /// The first simulated track.
    [[nodiscard]] int memoryTrack() const { return tracks.front().isMeasured() ? 1 : 0; }
    /// A loss as the bars show it: a time, or a share of the track's step.
    [[nodiscard]] double barValue(const Track& track, double time) const;
    /// The span in the lane, cut to the visible time and at least a pixel wide.
    [[nodiscard]] QRectF spanRect(const Interval& span, const QRectF& lane) const;
    /// When the target is, if it is at some time.
    [[nodiscard]] std::optional<Interval> spanOf(const Target& target) const;
};

} // namespace bubblescope::charts
