#include "charts/plots/memory_charts.h"

#include <QObject>

namespace bubblescope::charts {
namespace {

constexpr int mostCurves = 64;

int fullestOfGroup(const Analysis& analysis, int first, int count) {
    const auto ranks =
        std::span(analysis.ranks).subspan(first, std::min<std::size_t>(count, analysis.ranks.size() - first));
    const auto fullest = std::ranges::max_element(ranks, {}, [](const RankAnalysis& rank) { return rank.peak.total; });
    return first + static_cast<int>(fullest - ranks.begin());
}

std::size_t pointAt(const MemoryIndex& index, double time) {
    const auto after = std::ranges::upper_bound(index.points, time, {}, &MemoryPoint::time);
    return std::max<std::ptrdiff_t>(after - index.points.begin() - 1, 0);
}

/// The steps of the visible curve. Where they are too close to tell apart it is their upper edge, so no peak is lost.
std::vector<QLineF> curveLines(const Track& track, int rank, const Scale& time, const Scale& allocated,
                               double resolution) {
    const MemoryIndex& index = track.memory(rank);
    const std::vector<MemoryPoint>& points = index.points;
    const double end = std::min(time.values.end, track.contents().end);
    if (points.empty() || end <= time.values.start) {
        return {};
    }
    std::vector<QLineF> lines;
    const double narrowest = resolution / time.pixelsPerUnit();
    std::size_t next = pointAt(index, time.values.start);
    for (double start = time.values.start; start < end;) {
        double highest = 0;
        const auto takesRun = [&] {
            return next % MemoryIndex::run == 0 && next + MemoryIndex::run <= points.size() &&
                   index.maxima[next / MemoryIndex::run].time < start + narrowest;
        };
        while (!takesRun()) {
            highest = std::max(highest, points[next++].memory);
            if (next == points.size() || points[next].time >= start + narrowest) {
                break;
            }
        }
        // A step that has reached whole runs ends with one, so a dense curve reads little else.
        for (; takesRun(); next += MemoryIndex::run) {
            highest = std::max(highest, index.maxima[next / MemoryIndex::run].memory);
        }
        double stop = next < points.size() ? std::min(points[next].time, end) : end;
        // A lower level that lasts gets a step of its own.
        if (stop > start + 2 * narrowest && points[next - 1].memory < highest) {
            stop = start + narrowest;
            --next;
        }
        const double y = allocated.pixel(highest);
        const QLineF level(time.pixel(start), y, time.pixel(stop), y);
        if (!lines.empty() && std::abs(lines.back().y2() - y) < 0.25) {
            lines.back().setP2({level.x2(), lines.back().y2()});
        } else {
            if (!lines.empty()) {
                lines.emplace_back(lines.back().p2(), level.p1());
            }
            lines.push_back(level);
        }
        start = stop;
    }
    return lines;
}

/// The real run's peak, or what it held when it ran out.
std::optional<double> measuredMemoryOf(const Evaluation& evaluation) {
    const std::optional<Measurement>& measured = evaluation.scenario.measured;
    if (!measured || evaluation.costs.units != Units::Physical) {
        return std::nullopt;
    }
    return measured->peakMemory ? measured->peakMemory : measured->failedMemory;
}

void drawMeasuredMemory(QPainter& painter, const Scene& scene, const QRectF& area) {
    const Evaluation& evaluation = scene.tracks[scene.subject()].evaluation();
    if (const auto memory = measuredMemoryOf(evaluation)) {
        const double y = scene.surface.snapped(scene.frame.allocated.clampedPixel(*memory));
        painter.fillRect(QRectF(area.left(), y - 1, area.width(), 2), scene.palette.text);
        if (area == scene.frame.memory) {
            const QString text = evaluation.scenario.measured->peakMemory ? QObject::tr("measured peak, %1")
                                                                          : QObject::tr("ran out at %1");
            drawLabel(painter, {area.left(), y + 2, area.width() - 4, 13},
                      text.arg(memoryText(*memory, Units::Physical)), chartFont(10), scene.palette.text,
                      Qt::AlignRight);
        }
    }
}

void drawLimit(QPainter& painter, const Scene& scene, const QRectF& area, bool line) {
    if (line) {
        drawMeasuredMemory(painter, scene, area);
    }
    const StageCosts& costs = scene.tracks[scene.subject()].evaluation().costs;
    const Scale& scale = scene.frame.allocated;
    if (!costs.memoryLimit || *costs.memoryLimit > scale.values.end) {
        return;
    }
    const double y = scene.surface.snapped(scale.pixel(*costs.memoryLimit));
    if (!line) {
        painter.fillRect(QRectF(area.left(), y, area.width(), scale.clampedPixel(*costs.allocatable()) - y),
                         reserveColour(scene.palette));
        return;
    }
    RectBatch dashes(painter, scene.surface);
    for (int dash = 0; dash * 7 + 4 <= area.width(); ++dash) {
        dashes.fill({area.left() + dash * 7, y, 4, 1}, scene.palette.danger);
    }
}

int ranksInPeakBar(const Scene& scene) {
    return static_cast<int>(std::ceil(scene.tracks[scene.subject()].ranks() * 2 / scene.frame.peaks.width()));
}

void strokeSteps(QPainter& painter, const Surface& surface, const std::vector<QLineF>& lines, const QPen& pen) {
    if (surface.vector && !lines.empty()) {
        QPolygonF corners{lines.front().p1()};
        std::ranges::transform(lines, std::back_inserter(corners), &QLineF::p2);
        painter.setPen(pen);
        painter.drawPolyline(corners);
        return;
    }
    // Every line is level or upright, and filling it is many times faster than stroking it.

    const double width = surface.snapped(pen.widthF());
    const QColor colour = pen.color();
    for (const QLineF& line : lines) {
        const auto corner = [&](double x, double y) {
            return QPointF(surface.snapped(x - width / 2), surface.snapped(y - width / 2));
        };
        painter.fillRect(QRectF(corner(line.x1(), std::min(line.y1(), line.y2())),
                                corner(line.x2(), std::max(line.y1(), line.y2())) + QPointF(width, width)),
                         colour);
    }
}

} // namespace

std::array<double, memoryPartCount> memoryPartsOf(const Evaluation& evaluation, int rank) {
    const StaticMemory& held = evaluation.costs.ranks[rank].staticMemory;
    return {held.weights, held.gradients, held.optimizer, held.other,
            std::max(0.0, evaluation.analysis.ranks[rank].peak.total - held.total())};
}

QString memoryPartName(const Evaluation& evaluation, std::size_t part) {
    const bool itemised = evaluation.costs.ranks.front().staticMemory.weights > 0;
    const std::array names{"Weights", "Gradients", "Optimiser", itemised ? "Other" : "Static", "Activations"};
    return QObject::tr(names[part]);
}

QColor memoryPartColour(const Palette& palette, std::size_t part) {
    return std::array{palette.weights, palette.gradients, palette.optimizerState, palette.otherMemory,
                      palette.activations}[part];
}

QColor rankColour(const Palette& palette, int rank, int ranks) {
    return palette.rank(rank / std::max(1.0, ranks - 1.0));
}

QColor reserveColour(const Palette& palette) {
    return blend(palette.background, palette.danger, palette.theme == Theme::Light ? 0.12 : 0.22);
}

Interval memoryRange(const Track& track) {
    const double peak = track.analysis().peakMemory();
    const double limit = track.evaluation().costs.memoryLimit.value_or(0);
    const double top = std::max(
        {peak * 1.14, limit < 4 * peak ? limit * 1.06 : 0, measuredMemoryOf(track.evaluation()).value_or(0) * 1.06});
    return {0, top > 1e-200 ? top : 1};
}

int curveStride(int ranks) {
    return (ranks + mostCurves - 1) / mostCurves;
}

std::vector<int> ranksWithCurves(const Track& track) {
    const int fullest = track.analysis().fullestRank();
    std::vector<int> ranks;
    for (int rank = track.ranks() - 1; rank >= 0; --rank) {
        if (rank % curveStride(track.ranks()) == 0 && rank != fullest) {
            ranks.push_back(rank);
        }
    }
    ranks.push_back(fullest);
    return ranks;
}

MemoryPoint memoryAt(const Track& track, int rank, double time) {
    const MemoryIndex& index = track.memory(rank);
    return index.points[pointAt(index, time)];
}

void drawMemoryCurves(QPainter& painter, const Scene& scene) {
    const Track& track = scene.tracks[scene.subject()];
    drawLimit(painter, scene, scene.frame.memory, false);
    for (const int rank : ranksWithCurves(track)) {
        drawMemoryCurve(painter, scene, rank,
                        QPen(rankColour(scene.palette, rank, track.ranks()), track.ranks() <= 4   ? 1.5
                                                                             : track.ranks() <= 8 ? 1.25
                                                                                                  : 1));
    }
    drawLimit(painter, scene, scene.frame.memory, true);
}

void drawMemoryCurve(QPainter& painter, const Scene& scene, int rank, const QPen& pen) {
    const Track& track = scene.tracks[scene.subject()];
    const double resolution = scene.surface.document ? 2 : std::clamp(track.ranks() / 10.0, 2.0, 6.0);
    for (const Scale& piece : scene.frame.time.pieces()) {
        strokeSteps(painter, scene.surface, curveLines(track, rank, piece, scene.frame.allocated, resolution), pen);
    }
}

void drawMemoryLane(QPainter& painter, const Scene& scene, const GanttRow& row, const QRectF& lane) {
    const Track& track = scene.tracks[row.track];
    const Evaluation& evaluation = track.evaluation();
    const Scale allocated{{0, evaluation.analysis.ranks[row.rank].peak.total}, lane.bottom(), lane.top()};
    const double floor = scene.surface.snapped(allocated.pixel(evaluation.costs.ranks[row.rank].staticMemory.total()));
    RectBatch rects(painter, scene.surface);
    rects.fill({QPointF(lane.left(), floor), lane.bottomRight()}, scene.palette.optimizerState);
    for (const Scale& piece : scene.frame.time.pieces()) {
        for (const QLineF& line : curveLines(track, row.rank, piece, allocated, 1)) {
            rects.fill({QPointF(scene.surface.snapped(line.x1()), scene.surface.snapped(line.y1())),
                        QPointF(scene.surface.snapped(line.x2()), floor)},
                       scene.palette.activations);
        }
    }
}

void drawPeakBars(QPainter& painter, const Scene& scene) {
    const Track& track = scene.tracks[scene.subject()];
    const Evaluation& evaluation = track.evaluation();
    const Scale& scale = scene.frame.allocated;
    const int group = ranksInPeakBar(scene);
    const DisplayUnit unit = memoryUnitFor(scale.values.end, evaluation.costs.units);
    drawLimit(painter, scene, scene.frame.peaks, false);
    RectBatch rects(painter, scene.surface);
    for (int first = 0; first < track.ranks(); first += group) {
        const int rank = fullestOfGroup(track.analysis(), first, group);
        QRectF piece = peakBarRect(scene, rank);
        const double top = piece.top();
        const auto amounts = memoryPartsOf(evaluation, rank);
        double sum = 0;
        for (std::size_t part = 0; part < memoryPartCount; ++part) {
            sum += amounts[part];
            piece.setTop(scene.surface.snapped(scale.pixel(sum)));
            rects.fill(piece, memoryPartColour(scene.palette, part));
            piece.setBottom(piece.top());
        }
        if (!track.analysis().ranks[rank].fits) {
            piece.setBottom(
                std::max(scene.surface.snapped(scale.clampedPixel(*evaluation.costs.allocatable())), top + 2));
            if (piece.width() >= 6) {
                rects.frame(piece, piece.width() >= 14 ? 2 : 1, scene.palette.danger, 1);
            } else {
                rects.fill({piece.topLeft(), QSizeF(piece.width(), std::min(piece.height(), 3.0))},
                           scene.palette.danger, 1);
            }
        }
    }
    rects.flush();
    drawLimit(painter, scene, scene.frame.peaks, true);
    const double slot = scene.frame.peaks.width() / track.ranks();
    for (int rank = 0; rank < track.ranks() && slot >= 28; ++rank) {
        const RankAnalysis& analysis = track.analysis().ranks[rank];
        const QRectF bar = peakBarRect(scene, rank);
        const QRectF label(bar.center().x() - slot / 2, bar.top() - 13, slot, 12);
        const double limit = scale.pixel(evaluation.costs.memoryLimit.value_or(-scale.values.end));
        const double lift = limit > label.top() && limit < label.bottom() + 1 ? label.bottom() - limit : 0;
        const double peak = analysis.peak.total / unit.size;

        // Rather than reach into the legend, the figure goes inside its bar.
        const bool inside = label.top() - lift < scene.frame.peaks.top() - 6;
        const QColor ink = inside ? QColor(Qt::white) : analysis.fits ? scene.palette.mutedText : scene.palette.danger;
        const double lowered =
            std::max(bar.top(), analysis.fits ? 0 : scale.clampedPixel(*evaluation.costs.allocatable())) + 1 -
            label.top();
        drawLabel(painter, label.translated(0, inside ? lowered : -lift),
                  QString::fromStdString(formatNumber(peak < 1 ? peak : std::round(peak * 10) / 10)), chartFont(10),
                  ink, Qt::AlignHCenter);
    }
}

QRectF peakBarRect(const Scene& scene, int rank) {
    const Track& track = scene.tracks[scene.subject()];
    const Frame& frame = scene.frame;
    const int group = ranksInPeakBar(scene);
    const int first = rank - rank % group;
    const double slot = frame.peaks.width() / track.ranks();
    const double inset = slot < 5 ? 0 : std::max({0.5, slot * 0.13, slot / 2 - 28});
    const auto edge = [&](int before, double offset) {
        return scene.surface.snapped(frame.peaks.left() + std::min(before, track.ranks()) * slot + offset);
    };
    const double top = scene.surface.snapped(frame.allocated.pixel(track.analysis().ranks[rank].peak.total));
    return {QPointF(edge(first, inset), top), QPointF(edge(first + group, -inset), frame.allocated.from)};
}

int peakRankAt(const Scene& scene, double x) {
    const Track& track = scene.tracks[scene.subject()];
    const QRectF& area = scene.frame.peaks;
    const int rank =
        std::clamp(static_cast<int>((x - area.left()) / area.width() * track.ranks()), 0, track.ranks() - 1);
    const int group = ranksInPeakBar(scene);
    return fullestOfGroup(track.analysis(), rank - rank % group, group);
}

} // namespace bubblescope::charts
