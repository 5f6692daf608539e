#include "charts/timeline/arrangement.h"

#include "charts/common/captions.h"
#include "charts/plots/memory_charts.h"
#include "charts/timeline/bubble_bars.h"
#include "charts/timeline/folds.h"
#include "charts/timeline/legend.h"
#include "charts/timeline/opened_ranks.h"

namespace bubblescope::charts {
namespace {

constexpr double axisHeight = 26;
constexpr double memoryHeight = 170;
constexpr double legendGap = 6;
constexpr double overviewHeight = 16;
constexpr double labelsWidth = 64;
constexpr double trackHeadingHeight = 24;
constexpr double scrolledRowHeight = 16;
constexpr int mostDocumentRows = 128;

struct RankKey {
    int track;
    int rank;
};

std::vector<RankKey> ranksOf(const Scene& scene, bool pinned, int stride) {
    std::vector<RankKey> keys;
    for (int track = 0; track < std::ssize(scene.tracks); ++track) {
        for (int rank = 0; rank < scene.tracks[track].ranks(); ++rank) {
            if (scene.view.pinnedRanks.contains(rank) == pinned && (pinned || rank % stride == 0)) {
                keys.push_back({track, rank});
            }
        }
    }
    return keys;
}

double headingHeight(const Scene& scene) {
    return scene.tracks.size() > 1 ? trackHeadingHeight : 0;
}

double allHeadingsHeight(const Scene& scene) {
    return headingHeight(scene) * static_cast<double>(scene.tracks.size()) * (scene.view.pinnedRanks.empty() ? 1 : 2);
}

int allRanks(const Scene& scene) {
    int ranks = 0;
    for (const Track& track : scene.tracks) {
        ranks += track.ranks();
    }
    return ranks;
}

double detailsHeight(const Scene& scene, RankKey key) {
    const std::vector<DetailLane> lanes = detailLanesOf(scene, key.track, key.rank);
    return lanes.empty() ? 0 : lanes.back().rect.bottom() + 6;
}

double allDetailsHeight(const Scene& scene) {
    double height = 0;
    for (int track = 0; track < std::ssize(scene.tracks); ++track) {
        for (const int rank : scene.view.openedRanks) {
            height += rank < scene.tracks[track].ranks() ? detailsHeight(scene, {track, rank}) : 0;
        }
    }
    return height;
}

GanttRow rankRow(const Scene& scene, RankKey key, bool pinned, const QRectF& bounds) {
    const double height = bounds.height();
    const double gap = height < 8 ? scene.surface.snapped(0.75) : std::min(std::floor(height / 8), 6.0);
    GanttRow row{key.track, key.rank, pinned, bounds, bounds.adjusted(0, 0, 0, -gap)};
    if (scene.tracks[key.track].hasTrafficLane() && height >= 10) {
        const double lane = std::clamp(std::floor(height / 7), 2.0, 7.0);
        row.traffic = {bounds.left(), row.compute.bottom() - lane, bounds.width(), lane};
        row.compute.setBottom(row.traffic.top() - (height >= 20 ? 1 : 0));
    }
    row.details = detailLanesOf(scene, key.track, key.rank);
    for (DetailLane& lane : row.details) {
        lane.rect = {bounds.left(), bounds.bottom() + lane.rect.top(), bounds.width(), lane.rect.height()};
    }
    row.bounds.setHeight(height + detailsHeight(scene, key));
    return row;
}

/// Appends as many rows as fit above `bottom`, with a heading wherever the track changes. Returns how many.
int appendRows(Scene& scene, std::span<const RankKey> keys, bool pinned, QRectF& next, double bottom) {
    int count = 0;
    for (const RankKey key : keys) {
        const double heading = count == 0 || keys[count - 1].track != key.track ? headingHeight(scene) : 0;
        if (next.bottom() + heading + (count > 0 ? detailsHeight(scene, key) : 0) > bottom + 0.01) {
            break;
        }
        if (heading > 0) {
            scene.frame.rows.push_back({.track = key.track, .bounds = {next.topLeft(), QSizeF(next.width(), heading)}});
        }
        next.translate(0, heading);
        scene.frame.rows.push_back(rankRow(scene, key, pinned, next));
        next.translate(0, scene.frame.rows.back().bounds.height());
        ++count;
    }
    return count;
}

/// The first of the rows that fill `height` from the end.
int lastPageStart(const Scene& scene, const std::vector<RankKey>& keys, double height) {
    auto first = static_cast<int>(keys.size());
    for (; first > 0; --first) {
        const bool newTrack = first == std::ssize(keys) || keys[first - 1].track != keys[first].track;
        height -= scene.frame.rowHeight + detailsHeight(scene, keys[first - 1]) + (newTrack ? headingHeight(scene) : 0);
        if (height < -0.01) {
            break;
        }
    }
    return std::min(first, std::max(0, static_cast<int>(keys.size()) - 1));
}

/// Fills the area with rows, and returns the height that they take.
double arrangeRows(Scene& scene, const QRectF& area) {
    Frame& frame = scene.frame;
    const Surface& surface = scene.surface;
    const double room = std::max(area.height() - allHeadingsHeight(scene) - allDetailsHeight(scene), 1.0);
    if (surface.document) {
        const double most = std::clamp<double>(room / ViewState::shortestRow, 1, mostDocumentRows);
        frame.rankStride = static_cast<int>(std::ceil(allRanks(scene) / most));
    }
    const std::vector<RankKey> pinned = ranksOf(scene, true, 1);
    const std::vector<RankKey> others = ranksOf(scene, false, frame.rankStride);
    const double fitting =
        std::floor(room / static_cast<double>(pinned.size() + others.size()) * surface.pixelRatio) / surface.pixelRatio;
    if (!surface.document && scene.view.rowHeight > 0) {
        frame.rowHeight = std::max(scene.view.rowHeight, ViewState::shortestRow);
    } else if (surface.document || fitting >= (scene.view.openedRanks.empty() ? ViewState::shortestRow : 10)) {
        frame.rowHeight = std::clamp<double>(fitting, 2, ViewState::tallestRow);
    } else {
        frame.rowHeight = scrolledRowHeight;
    }
    QRectF next(area.topLeft(), QSizeF(area.width(), frame.rowHeight));
    const bool allFit = frame.rowHeight <= fitting || others.empty();
    appendRows(scene, pinned, true, next, area.top() + area.height() * (allFit ? 1 : 0.6));
    frame.lastFirstRow = lastPageStart(scene, others, area.bottom() - next.top());
    frame.firstRow = surface.document ? 0 : std::clamp(scene.view.firstRow, 0, frame.lastFirstRow);
    frame.scrollingRows = appendRows(scene, std::span(others).subspan(frame.firstRow), false, next, area.bottom());
    // While the rows scroll, the charts below them stay put.
    return frame.lastFirstRow > 0 ? area.height() : std::ceil(next.top() - area.top());
}

/// The horizontal extents of the charts over time and of those beside them.
struct Columns {
    Interval main;
    Interval side;

    static QRectF rect(const Interval& column, double top, double height) {
        return column.length() > 0 ? QRectF(column.start, top, column.length(), height) : QRectF();
    }
};

Columns columnsOf(const Scene& scene, const QRectF& inside, bool side) {
    const double left = inside.left() + labelsWidth;
    const double right = std::max(inside.right() - (scene.surface.document ? 8 : 3), left + 40);
    if (!scene.view.showTimeline && !scene.view.showMemory) {
        return {{}, {left, right}};
    }
    if (!side || inside.width() < 480) {
        return {{left, right - 8}, {}};
    }
    const double sideLeft =
        right -
        std::clamp(std::round(inside.width() * (scene.surface.document || !scene.view.showTimeline ? 0.21 : 0.15)),
                   172.0, 330.0);
    return {{left, sideLeft - 20}, {sideLeft, right}};
}

bool hasMemoryCharts(const Scene& scene) {
    constexpr double leastHeight = 330;
    const bool roomToSpare = !scene.surface.document &&
                             allRanks(scene) * 56 + allHeadingsHeight(scene) + leastHeight <= scene.frame.all.height();
    return (scene.view.showMemory || roomToSpare) && !scene.chartOnly &&
           scene.tracks[scene.subject()].analysis().peakMemory() > 0 &&
           (scene.surface.document || !scene.view.showTimeline || scene.frame.all.height() >= leastHeight);
}

void arrangeTime(Scene& scene, const Interval& column) {
    Frame& frame = scene.frame;
    frame.time = {scene.visibleRange(), column.start, std::max(column.end, column.start + 1)};
    frame.folds = foldsFor(scene, column.length());
    std::ranges::copy_if(frame.folds, std::back_inserter(frame.time.hidden), [&](const Interval& fold) {
        return frame.time.values.start < fold.start + fold.length() / 2 &&
               frame.time.values.end > fold.start + fold.length() / 2;
    });
}

/// Only the bars' scale follows the blocks that are dragged.
void keepArrangement(Scene& scene) {
    Frame& frame = scene.frame = scene.drag->frame;
    frame.loss = lossScale(scene, {frame.loss.from, frame.loss.to});
    if (!scene.tracks[scene.subject()].finished()) {
        frame.memory = frame.peaks = frame.memoryLegend = frame.peaksLegend = {};
    }
}

struct LegendPlace {
    Legend legend;
    QRectF* rect;
    double offset = 0; ///< Of what stands above it.
};

/// Places legends side by side with their last lines level, and returns the height that they take.
double placeLegends(const std::vector<LegendPlace>& places) {
    double height = 0;
    for (const auto& [legend, rect, offset] : places) {
        rect->setHeight(rect->width() > 0 ? legend.heightFor(rect->width()) : 0);
        height = std::max(height, rect->height() + offset);
    }
    for (const LegendPlace& place : places) {
        place.rect->translate(0, height - place.rect->height());
    }
    return height + legendGap;
}

} // namespace

void arrange(Scene& scene, const QSizeF& size) {
    if (scene.drag && scene.drag->frame.all.size() == size) {
        return keepArrangement(scene);
    }
    Frame& frame = scene.frame = {.all = {QPointF(), size}};
    if (scene.tracks.empty()) {
        return;
    }
    const ViewState& view = scene.view;
    const double margin = scene.titled ? 24 : 6;
    const QRectF inside = frame.all.adjusted(margin, margin, -margin, -margin / 2);
    const bool bars = view.showBubbles && !scene.chartOnly && std::ranges::any_of(scene.tracks, &Track::finished);
    const bool rows = view.showTimeline || bars;
    const bool memory = hasMemoryCharts(scene);
    const Columns columns = columnsOf(scene, inside, bars || memory);
    const Columns rowColumns{
        view.showTimeline ? columns.main : Interval(),
        !bars ? Interval()
              : Interval{view.showTimeline ? columns.side.start : inside.left() + labelsWidth, columns.side.end}};
    arrangeTime(scene, columns.main);
    frame.loss = lossScale(scene, rowColumns.side);

    double top = inside.top();
    frame.header = {inside.topLeft(), QSizeF(inside.width(), headerHeight(scene, inside.width()))};
    top = frame.header.bottom();
    double memoryLegends = 0;
    if (memory) {
        frame.allocated.values = memoryRange(scene.tracks[scene.subject()]);
        frame.memoryLegend = Columns::rect(columns.main, 0, 0);
        frame.peaksLegend = Columns::rect(columns.side, 0, 0);
        memoryLegends =
            placeLegends({{memoryLegend(scene), &frame.memoryLegend}, {peaksLegend(scene), &frame.peaksLegend}});
    }
    if (rows) {
        if (view.showTimeline && !scene.surface.document) {
            frame.overview = Columns::rect(columns.main, top, overviewHeight);
        }
        frame.ganttLegend = Columns::rect(rowColumns.main, top, 0);
        frame.barsLegend = Columns::rect(rowColumns.side, top, 0);
        top +=
            placeLegends({{ganttLegend(scene), &frame.ganttLegend, frame.overview.isEmpty() ? 0 : overviewHeight + 2},
                          {barsLegend(scene), &frame.barsLegend}});
        double room = inside.bottom() - top - axisHeight;
        if (memory) {
            room -= memoryLegends + axisHeight + legendGap;
            room -= std::clamp(std::round(room * (scene.surface.document ? 0.55 : 0.18)), 50.0, memoryHeight);
        }
        const double height =
            arrangeRows(scene, {frame.time.from, top, frame.time.to - frame.time.from, std::max(room, 20.0)});
        frame.gantt = Columns::rect(rowColumns.main, top, height);
        frame.bars = Columns::rect(rowColumns.side, top, height);

        top += height + axisHeight + legendGap;
    }
    if (memory) {
        frame.memoryLegend.translate(0, top);
        frame.peaksLegend.translate(0, top);
        top += memoryLegends;
        const double height = std::max(inside.bottom() - top - axisHeight, 20.0);
        frame.memory = Columns::rect(columns.main, top, height);
        frame.peaks = Columns::rect(columns.side, top, height);
        frame.allocated.from = top + height - 1;
        frame.allocated.to = top - 1;
    }
}

int naturalHeight(Scene& scene, int width) {
    const double ranks = std::min(allRanks(scene), mostDocumentRows);
    const double wanted =
        ranks * std::clamp(std::round(640 / ranks), 7.0, 44.0) + allHeadingsHeight(scene) + allDetailsHeight(scene);
    // A first pass, with room to spare, measures the text around the charts.
    arrange(scene, QSizeF(width, 100'000));
    const Frame& frame = scene.frame;
    const QRectF rows = frame.gantt.united(frame.bars);
    const double foot = axisHeight + (scene.titled ? 12 : 3);
    if (frame.memory.isEmpty()) {
        return static_cast<int>(std::ceil(std::max(rows.top(), frame.header.bottom()) + wanted + foot));
    }
    const double rowsHeight = rows.isEmpty() ? 100 : wanted;
    return static_cast<int>(std::ceil(frame.memory.top() - rows.height() + rowsHeight + memoryHeight + foot));
}

int scrollIndexOf(const Scene& scene, int track, int rank) {
    return static_cast<int>(std::ranges::count_if(ranksOf(scene, false, 1), [&](const RankKey& key) {
        return std::pair(key.track, key.rank) < std::pair(track, rank);
    }));
}

} // namespace bubblescope::charts
