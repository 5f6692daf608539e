#include "charts/timeline/folds.h"

#include "charts/timeline/block_painter.h"
#include "charts/timeline/gantt_chart.h"

namespace bubblescope::charts {
namespace {

constexpr double leastHiddenShare = 0.4;

std::vector<Interval> alsoRepeatedIn(const Track& track, const std::vector<Interval>& stretches) {
    std::vector<Interval> common;
    for (const Interval& stretch : stretches) {
        for (const SteadyState& steady : track.steadyStates()) {
            const Interval both{std::max(stretch.start, steady.repeats().start),
                                std::min(stretch.end, steady.repeats().end)};
            if (both.length() > 0) {
                common.push_back(both);
            }
        }
    }
    return common;
}

void drawBreakThrough(QPainter& painter, const Scene& scene, const QRectF& area) {
    const Palette& palette = scene.palette;
    painter.fillRect(area.adjusted(0, 0, 0, 1), palette.background);
    painter.save();
    painter.setPen(QPen(palette.mutedText, 1, Qt::DashLine));
    double top = area.top();
    const auto dashDownTo = [&](double bottom) {
        if (bottom > top) {
            painter.drawLines({QLineF(area.left() + 2, top, area.left() + 2, bottom),
                               QLineF(area.right() - 3, top, area.right() - 3, bottom)});
        }
    };
    for (const GanttRow& row : scene.frame.rows) {
        if (row.rank == GanttRow::heading && row.bounds.bottom() > top && row.bounds.top() < area.bottom()) {
            dashDownTo(row.bounds.top()); // The lines would cross the heading's text.
            top = row.bounds.bottom();
        }
    }
    dashDownTo(area.bottom());
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(palette.mutedText, 1.25));
    const double x = area.center().x();
    const double y = area.bottom();
    painter.drawPolyline(QPolygonF(
        {{area.left(), y}, {x - 9, y}, {x - 5, y - 5}, {x, y + 5}, {x + 5, y - 5}, {x + 9, y}, {area.right(), y}}));
    painter.restore();
}

void drawPeriod(QPainter& painter, const Scene& scene, int track, const Interval& fold, const QRectF& gap) {
    const QRectF rows = rowsRect(scene, track);
    if (rows.isEmpty()) {
        return;
    }
    const Palette& palette = scene.palette;
    const SteadyState& steady = steadyStateIn(scene.tracks[track], fold);
    const double left = scene.surface.snapped(scene.frame.time.clampedPixel(fold.start - steady.period));
    painter.fillRect(QRectF(left, rows.top() - 4, gap.left() - left, 2), palette.text);
    for (const double x : {left, gap.left() - 1}) {
        painter.fillRect(QRectF(x, rows.top() - 4, 1, rows.height() + 4), withAlpha(palette.text, 0.55));
    }
    const QString count = QStringLiteral("\u00d7 %1").arg(steady.periods);
    const QRectF label(gap.left() + 1, rows.center().y() - 11, gap.width() - 2, 22);
    painter.fillRect(label, palette.background);
    drawLabel(painter, label, count,
              chartFont(count.size() > 6   ? 9
                        : count.size() > 5 ? 11
                                           : 13,
                        QFont::DemiBold),
              palette.text, Qt::AlignHCenter);
}

} // namespace

std::vector<Interval> foldsFor(const Scene& scene, double width) {
    const Interval whole = scene.extent();
    const auto unreadable = [&](const Track& track) {
        return track.contents().meanBlock * width / whole.length() < leastLabelledWidth(track);
    };
    if (!scene.view.folded || !scene.view.showTimeline || std::ranges::none_of(scene.tracks, unreadable)) {
        return {};
    }
    std::vector<Interval> folds{whole};
    for (const Track& track : scene.tracks) {
        folds = folds.empty() ? folds : alsoRepeatedIn(track, folds);
    }
    const Interval range = scene.visibleRange();
    const auto isLookedInto = [&](const Interval& fold) {
        const double margin = fold.length() * 1e-9;
        const auto holds = [&](double time) { return time > fold.start + margin && time < fold.end - margin; };
        return holds(range.start) || holds(range.end) ||
               (holds((range.start + range.end) / 2) && range.length() < fold.length() + 2 * margin);
    };
    const bool worthIt = shownTime(folds, whole.end) <= (1 - leastHiddenShare) * whole.end &&
                         width > 3 * Scale::breakWidth * static_cast<double>(folds.size());
    return worthIt && std::ranges::none_of(folds, isLookedInto) ? folds : std::vector<Interval>();
}

const SteadyState& steadyStateIn(const Track& track, const Interval& fold) {
    return *std::ranges::find_if(track.steadyStates(),
                                 [&](const SteadyState& each) { return each.repeats().end >= fold.end; });
}

QRectF breakRect(const Scene& scene, int index) {
    const Scale& time = scene.frame.time;
    return scene.pieceRect({{}, time.pixel(time.hidden[index].start), time.pixel(time.hidden[index].end)},
                           scene.frame.gantt);
}

void drawBreaks(QPainter& painter, const Scene& scene) {
    const Frame& frame = scene.frame;
    for (int index = 0; index < std::ssize(frame.time.hidden); ++index) {
        const QRectF gap = breakRect(scene, index);
        drawBreakThrough(painter, scene, gap);
        if (!frame.memory.isEmpty()) {
            drawBreakThrough(painter, scene, {gap.left(), frame.memory.top(), gap.width(), frame.memory.height()});
        }
        // While blocks are dragged, what is hidden may no longer repeat.
        for (int track = 0; track < std::ssize(scene.tracks) && !scene.drag; ++track) {
            drawPeriod(painter, scene, track, frame.time.hidden[index], gap);
        }
    }
}

} // namespace bubblescope::charts
