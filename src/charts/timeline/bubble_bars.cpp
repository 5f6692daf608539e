#include "charts/timeline/bubble_bars.h"

namespace bubblescope::charts {
namespace {

constexpr double figureWidth = 50;

/// A negative part too small to see needs no mark that explains it.
bool reachesLeftOfZero(const Scene& scene, double left) {
    return scene.surface.snapped(scene.frame.loss.pixel(0)) - scene.surface.snapped(left) >= 2;
}

void drawNetMark(QPainter& painter, const Palette& palette, QPointF centre, double radius) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(palette.text);
    const QPointF across(radius, 0);
    const QPointF down(0, radius);
    painter.drawPolygon(QPolygonF({centre - across, centre - down, centre + across, centre + down}));
    painter.restore();
}

} // namespace

bool hasNetMarks(const Scene& scene) {
    return reachesLeftOfZero(scene, scene.frame.loss.from);
}

QRectF barLane(const QRectF& column, const GanttRow& row) {
    const double inset = row.compute.height() > 24 ? std::floor((row.compute.height() - 24) / 2) : 0;
    return {column.left(), row.compute.top() + inset, column.width(), row.compute.height() - 2 * inset};
}

std::optional<QFont> rowFigureFont(const Scene& scene) {
    const double height = scene.frame.rowHeight;
    return height < 9 ? std::nullopt : std::optional(chartFont(height < 12 ? 9 : height < 16 ? 10 : 11));
}

Scale lossScale(const Scene& scene, const Interval& column) {
    Interval reach;
    const std::vector<Loss> losses = lossesOf(scene.view.breakdown);
    for (const Track& track : scene.tracks) {
        for (const RankAnalysis& rank : track.analysis().ranks) {
            Interval bar;
            for (const Loss loss : losses) {
                const double value = scene.barValue(track, amountOf(loss, rank));
                (value < 0 ? bar.start : bar.end) += value;
            }
            reach = {std::min(reach.start, bar.start), std::max(reach.end, bar.end)};
        }
    }
    if (reach.length() <= 0) {
        reach.end = scene.view.percent ? 1 : scene.extent().end;
    }
    const double width = std::max(column.length(), 2 * figureWidth);
    reach.end = reach.start + reach.length() * width / (width - figureWidth);
    return {reach, column.start, column.start + width};
}

std::vector<BarSegment> barSegments(const Scene& scene, const GanttRow& row) {
    const Track& track = scene.tracks[row.track];
    if (row.rank == GanttRow::heading || !track.finished()) {
        return {};
    }
    const QRectF lane = barLane(scene.frame.bars, row);
    std::vector<BarSegment> segments;
    Interval bar;
    for (const Loss loss : lossesOf(scene.view.breakdown)) {
        const double value = scene.barValue(track, amountOf(loss, track.analysis().ranks[row.rank]));
        double& edge = value < 0 ? bar.start : bar.end;
        const double from = scene.surface.snapped(scene.frame.loss.pixel(edge));
        edge += value;
        const double to = scene.surface.snapped(scene.frame.loss.pixel(edge));
        if (value != 0) {
            segments.push_back({loss, {std::min(from, to), lane.top(), std::abs(to - from), lane.height()}});
        }
    }
    return segments;
}

void drawBubbleBars(QPainter& painter, const Scene& scene) {
    const Frame& frame = scene.frame;
    RectBatch rects(painter, scene.surface);
    for (const GanttRow& row : frame.rows) {
        for (const BarSegment& segment : barSegments(scene, row)) {
            rects.fill(segment.rect, colourOf(segment.loss, scene.palette));
        }
    }
    rects.flush();
    const double zero = scene.surface.snapped(frame.loss.pixel(0));
    const std::optional<QFont> font = rowFigureFont(scene);
    for (const GanttRow& row : frame.rows) {
        const Track& track = scene.tracks[row.track];
        if (row.rank == GanttRow::heading || !track.finished()) {
            continue;
        }
        rects.fill({zero, row.bounds.top(), scene.surface.hairline(), row.bounds.height()}, scene.palette.mutedText);
        const double net = scene.barValue(track, track.analysis().ranks[row.rank].lost.total());
        QRectF rest = barLane(scene.frame.bars, row);
        bool negative = false;
        rest.setLeft(zero);
        for (const BarSegment& segment : barSegments(scene, row)) {
            rest.setLeft(std::max(rest.left(), segment.rect.right()));
            negative = negative || reachesLeftOfZero(scene, segment.rect.left());
        }
        if (negative) {
            drawNetMark(painter, scene.palette, {frame.loss.pixel(net), rest.center().y()},
                        std::min(4.0, frame.rowHeight / 2));
        }
        if (font) {
            drawLabel(painter, rest.adjusted(negative ? 7 : 5, 0, 8, 0),
                      scene.view.percent ? percentText(net) : timeText(net, track.timeline().units), *font,
                      scene.palette.mutedText);
        }
    }
}

} // namespace bubblescope::charts
