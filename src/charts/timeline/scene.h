#pragma once

#include "charts/common/drawing.h"
#include "charts/common/losses.h"

namespace bubblescope::charts {

/// Something in a chart that can be pointed at.
struct Target {
    enum class Kind { None, Block, Gap, Transfer, Span, Stuck, Segment, Rank, Memory, Layer, Operator, Mark, Break };

    Kind kind = Kind::None;
    int track = 0;
    int rank = 0;
    int index = 0;   ///< In its lane or the deadlock's cycle; of the block after a gap; a segment's Loss.
    LaneKind lane{}; ///< Of a span.
    int slice = 0;   ///< Of a layer or an operator, in the block at `index`.

    [[nodiscard]] BlockRef block() const { return {rank, index}; }
    bool operator==(const Target&) const = default;
};

/// A lane below the blocks of an opened rank.
struct DetailLane {
    enum class Kind { Layers, Operators, Traffic, Memory };

    Kind kind = Kind::Layers;
    Traffic traffic = Traffic::Tensor;
    QRectF rect;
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
    std::vector<DetailLane> details;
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
    std::vector<Interval> folds; ///< Of the whole step. `time` hides those in its range.

    [[nodiscard]] const GanttRow* rowOf(int track, int rank) const;
    [[nodiscard]] const GanttRow* rowAt(double y) const;
};

/// Blocks that are being dragged along their rank.
struct BlockDrag {
    Frame frame; ///< As it was at the start, so that nothing moves under the pointer.
    int rank = 0;
    std::vector<int> blocks;    ///< In the timeline that shows the outcome.
    std::vector<double> places; ///< The times in that timeline at which they can stand.
    QString outcome;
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
    bool chartOnly = false; ///< The timeline has all the room, whatever the view says.
    bool editable = false;  ///< The subject is the scenario as it stands, so its order and marks can be changed.
    Frame frame;

    Target hovered;
    Target selected;
    std::set<int> alsoSelected;      ///< Further blocks on the selected block's rank.
    Coverage marked;                 ///< The places of a selected segment.
    std::optional<Interval> measure; ///< A dragged range.
    std::optional<double> pointerTime;
    std::optional<double> playhead;
    std::optional<BlockDrag> drag;
    std::shared_ptr<const Evaluation> ghost; ///< Another plan, drawn faintly over the subject.

    std::optional<Target> arrowFrom; ///< The block that a new arrow starts at, until its other end is clicked.

    /// The time that the charts can show.
    [[nodiscard]] Interval extent() const;
    /// The view's range, kept inside the extent.
    [[nodiscard]] Interval visibleRange() const;
    /// Their places on the selection's rank, the main one first; none unless a block is selected.
    [[nodiscard]] std::vector<int> selectedBlocks() const;
    /// The user's own, unless every track is in seconds.
    [[nodiscard]] Units units() const;
    /// The first simulated track that is no "before". Memory and the headline are its own.
    [[nodiscard]] int subject() const;
    /// A loss as the bars show it: a time, or a share of the track's step.
    [[nodiscard]] double barValue(const Track& track, double time) const;
    /// The span in the lane, cut to the visible time and at least a pixel wide.
    [[nodiscard]] QRectF spanRect(const Interval& span, const QRectF& lane) const;
    /// The part of a lane that a piece of the time axis takes.
    [[nodiscard]] QRectF pieceRect(const Scale& piece, const QRectF& lane) const;
    /// The indices of a row's blocks in a range: the first, and one past the last.
    [[nodiscard]] std::pair<int, int> blocksIn(const GanttRow& row, const Interval& range) const;
    /// Of a layer or an operator.
    [[nodiscard]] const Slice& sliceOf(const Target& target) const;
    /// When the target is, if it is at some time.
    [[nodiscard]] std::optional<Interval> spanOf(const Target& target) const;
};

} // namespace bubblescope::charts
