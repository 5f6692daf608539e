#include "charts/timeline/marks.h"

#include "charts/timeline/gantt_chart.h"

#include <QObject>

namespace bubblescope::charts {
namespace {

constexpr double widestMarkText = 220;
constexpr QMarginsF markPadding(6, 3, 6, 3);

struct MarkShape {
    Target target;
    MarkKind kind;
    QLineF line; ///< A note's has no length.
    QRectF label;
    QString text;
};

QFont markFont() {
    return chartFont(12, QFont::Medium);
}

/// The first place around the point that lies in the chart and covers no other label.
QRectF labelPlace(const Scene& scene, QPointF point, const QString& text, double lift,
                  const std::vector<MarkShape>& others) {
    const double width = std::min(std::ceil(textWidth(text, markFont())) + 1, widestMarkText);
    const QSizeF size = QSizeF(width, WrappedText(text, markFont(), width).height()).grownBy(markPadding);
    const QRectF& area = scene.frame.gantt;
    QRectF place;
    for (int attempt = 0; attempt < 12; ++attempt) {
        const int level = attempt / 2;
        const double away = lift + size.height() / 2 + level * (size.height() + 4);
        place = {QPointF(), size};
        place.moveCenter(point + QPointF(0, attempt % 2 == 0 ? -away : away));
        place.moveLeft(std::round(std::max(area.left(), std::min(place.left(), area.right() - size.width()))));
        place.moveTop(std::round(place.top()));
        if (place.top() >= area.top() && place.bottom() <= area.bottom() &&
            std::ranges::none_of(others, [&](const MarkShape& other) { return other.label.intersects(place); })) {
            return place;
        }
    }
    place.moveTop(std::round(point.y() - size.height() / 2));
    return place;
}

std::optional<MarkShape> shapeOf(const Scene& scene, int track, const PlacedMark& placed,
                                 const std::vector<MarkShape>& others) {
    const std::optional<MarkLine> line = markLineOf(scene, track, placed);
    const Scale& time = scene.frame.time;
    if (!line || !time.shows({std::min(line->from, line->to), std::max(line->from, line->to)})) {
        return std::nullopt;
    }
    MarkShape shape{{Target::Kind::Mark, track, placed.from.rank, placed.index},
                    line->kind,
                    {time.pixel(line->from), line->fromY, time.pixel(line->to), line->toY},
                    {},
                    line->text};
    const QPointF middle((time.clampedPixel(line->from) + time.clampedPixel(line->to)) / 2,
                         line->kind == MarkKind::Span ? line->fromY : shape.line.center().y());
    const double lift = line->kind == MarkKind::Note ? scene.frame.rowHeight / 2 + 6 : 5;
    // Even without words, it needs a handle.
    shape.label = shape.text.isEmpty() ? QRectF(middle - QPointF(6, 6), QSizeF(12, 12))
                                       : labelPlace(scene, middle, shape.text, lift, others);
    return shape;
}

std::vector<MarkShape> markShapes(const Scene& scene) {
    std::vector<MarkShape> shapes;
    for (int track = 0; track < std::ssize(scene.tracks) && !scene.frame.gantt.isEmpty(); ++track) {
        for (const PlacedMark& placed : scene.tracks[track].marks()) {
            if (auto shape = shapeOf(scene, track, placed, shapes)) {
                shapes.push_back(std::move(*shape));
            }
        }
    }
    return shapes;
}

void drawMeasureLine(QPainter& painter, const QRectF& area, double from, double to, double y, const QColor& colour) {
    const QPointF middle((std::clamp(from, area.left(), area.right()) + std::clamp(to, area.left(), area.right())) / 2,
                         y);
    drawArrow(painter, {middle, {from, y}}, area, colour, 1.25);
    drawArrow(painter, {middle, {to, y}}, area, colour, 1.25);
}

void drawMarkLines(QPainter& painter, const Scene& scene, const MarkShape& shape, const QColor& ink) {
    const QRectF& area = scene.frame.gantt;
    const QLineF& line = shape.line;
    painter.setPen(QPen(ink, 1.25));
    painter.setBrush(ink);
    if (shape.kind == MarkKind::Note) {
        const QPointF onLabel(std::clamp(line.x1(), shape.label.left(), shape.label.right()), shape.label.center().y());
        const QPointF onBlock =
            line.p1() + QPointF(0, scene.frame.rowHeight * (onLabel.y() < line.y1() ? -0.28 : 0.28));
        painter.drawLine(onBlock, onLabel);
        painter.drawEllipse(onBlock, 2, 2);
    } else if (shape.kind == MarkKind::Arrow) {
        drawArrow(painter, line, area, ink, 2);
    } else {
        for (const QPointF& end : {line.p1(), line.p2()}) {
            if (end.x() >= area.left() && end.x() <= area.right()) {
                painter.drawLine(
                    QLineF(end.x(), std::min(line.y1(), end.y()) - 8, end.x(), std::max(line.y1(), end.y()) + 8));
            }
        }
        drawMeasureLine(painter, area, line.x1(), line.x2(), line.y1(), ink);
    }
}

} // namespace

std::optional<MarkLine> markLineOf(const Scene& scene, int track, const PlacedMark& placed) {
    const Timeline& timeline = scene.tracks[track].timeline();
    const Mark& mark = scene.tracks[track].evaluation().scenario.annotations.marks[placed.index];
    const BlockRef last = *mark.kind == MarkKind::Note ? placed.from : placed.to;
    const GanttRow* fromRow = scene.frame.rowOf(track, placed.from.rank);
    const GanttRow* toRow = scene.frame.rowOf(track, last.rank);
    if (fromRow == nullptr || toRow == nullptr) {
        return std::nullopt;
    }
    const auto timeIn = [&](BlockRef where, BlockEdge edge) {
        const Block& block = timeline.at(where);
        return *mark.kind != MarkKind::Span ? (block.start + block.end) / 2
               : edge == BlockEdge::Start   ? block.start
                                            : block.end;
    };
    MarkLine line{*mark.kind,
                  timeIn(placed.from, *mark.blockEdge),
                  timeIn(last, *mark.toEdge),
                  fromRow->compute.center().y(),
                  toRow->compute.center().y(),
                  oneLine(mark.text)};
    if (line.kind == MarkKind::Span) {
        line.text += (line.text.isEmpty() ? "" : ": ") + timeText(std::abs(line.to - line.from), timeline.units);
    }
    return line;
}

Target markAt(const Scene& scene, QPointF position) {
    for (const MarkShape& shape : markShapes(scene)) {
        if (shape.label.contains(position)) {
            return shape.target;
        }
    }
    return {};
}

const Mark& markOf(const Scene& scene, const Target& target) {
    return scene.tracks[target.track].evaluation().scenario.annotations.marks[target.index];
}

void drawMarks(QPainter& painter, const Scene& scene) {
    const Palette& palette = scene.palette;
    const std::vector<MarkShape> shapes = markShapes(scene);
    const auto inkOf = [&](const MarkShape& shape) {
        return shape.target == scene.selected ? palette.accent : palette.text;
    };
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    for (const MarkShape& shape : shapes) {
        drawMarkLines(painter, scene, shape, inkOf(shape));
    }
    for (const MarkShape& shape : shapes) {
        if (!shape.text.isEmpty()) {
            painter.setPen(QPen(inkOf(shape), 1));
            painter.setBrush(palette.background);
            painter.drawRoundedRect(shape.label.adjusted(0.5, 0.5, -0.5, -0.5), 4, 4);
            const QRectF inside = shape.label.marginsRemoved(markPadding);
            WrappedText(shape.text, markFont(), inside.width()).draw(painter, inside.topLeft(), palette.text);
        }
    }
    painter.restore();
}

void drawDifferences(QPainter& painter, const Scene& scene) {
    const Frame& frame = scene.frame;
    for (const GanttRow& row : frame.rows) {
        const Track& first = scene.tracks.front();
        const Track& track = scene.tracks[row.track];
        if (row.rank != GanttRow::heading || row.track == 0 || frame.gantt.isEmpty() || !first.finished() ||
            !track.finished() || first.timeline().units != track.timeline().units) {
            continue;
        }
        const double before = first.analysis().stepTime;
        const double after = track.analysis().stepTime;
        const Interval between{std::min(before, after), std::max(before, after)};
        const QRectF rows = rowsRect(scene, row.track);
        if (between.length() > 1e-9 * before && frame.time.shows(between)) {
            const QRectF band = scene.spanRect(between, rows);
            painter.fillRect(band, withAlpha(scene.palette.accent, 0.14));
            for (const double x : {band.left(), band.right() - 1}) {
                painter.fillRect(QRectF(x, rows.top(), 1, rows.height()), scene.palette.accent);
            }
            drawMeasureLine(painter, frame.gantt, band.left(), band.right(), rows.center().y(), scene.palette.accent);
        }
        drawLabel(painter, row.bounds.adjusted(0, 3, 0, 0), changeText(before, after, track.timeline().units),
                  chartFont(12, QFont::DemiBold), scene.palette.accent, Qt::AlignRight);
    }
}

QString changeText(double before, double after, Units units) {
    const double change = std::abs(after - before);
    if (change <= 1e-9 * before || before <= 0) {
        return QObject::tr("no change");
    }
    return QStringLiteral("%1%2 (%1%3)")
        .arg(after < before ? "\u2212" : "+", timeText(change, units), percentText(change / before));
}

} // namespace bubblescope::charts
