#include "charts/common/captions.h"

#include "charts/timeline/folds.h"
#include "charts/timeline/legend.h"
#include "charts/timeline/marks.h"
#include "report/verdict.h"

#include <QObject>

namespace bubblescope::charts {
namespace {

/// Flows the header down from the rectangle's top, drawing it if there is a painter. Returns its height.
double flowHeader(QPainter* painter, const Scene& scene, const QRectF& rect) {
    const Palette& palette = scene.palette;
    const Evaluation& evaluation = scene.tracks[scene.subject()].evaluation();
    const Annotations& annotations = evaluation.scenario.annotations;
    double y = rect.top();
    const auto paragraph = [&](std::string_view text, const QFont& font, const QColor& colour, double after) {
        const WrappedText wrapped(oneLine(text), font, rect.width());
        if (painter != nullptr) {
            wrapped.draw(*painter, {rect.left(), y}, colour);
        }
        y += wrapped.height() + after;
    };
    const auto paragraphIfAny = [&](const std::string& text, const QFont& font, double after) {
        if (!text.empty()) {
            paragraph(text, font, palette.text, after);
        }
    };
    if (!scene.titled) {
        // A report has its own place for both.
        if (!scene.surface.document && scene.view.showTimeline) {
            paragraphIfAny(annotations.title, chartFont(15, QFont::DemiBold), 2);
            paragraphIfAny(annotations.caption, chartFont(12), 4);
        }
        return y - rect.top();
    }
    const QFont titleFont = chartFont(20, QFont::DemiBold);
    if (&scene.tracks.back().evaluation() != &evaluation) {
        paragraph(annotations.title.empty() ? "Timelines compared" : annotations.title, titleFont, palette.text, 8);
    } else {
        paragraph(figureTitleOf(evaluation), titleFont, palette.text, 1);
        paragraph(setupLine(evaluation), chartFont(12), palette.mutedText, 13);
        y += flowFigures(painter, headlineFigures(evaluation), {rect.left(), y, rect.width(), 0}, palette);
    }
    // The user's own words take the place of the verdict, unless that is bad news.
    if (&scene.tracks.back().evaluation() == &evaluation &&
        (annotations.caption.empty() || !evaluation.analysis.fits || evaluation.deadlock)) {
        paragraph(verdictOf(evaluation), chartFont(13), evaluation.deadlock ? palette.danger : palette.text, 14);
    }
    paragraphIfAny(annotations.caption, chartFont(13), 14);
    return y - rect.top();
}

void drawDisclosure(QPainter& painter, const Scene& scene, const GanttRow& row) {
    const QPointF centre = disclosureRect(scene, row).center();
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(scene.palette.mutedText, 1.25, Qt::SolidLine, Qt::RoundCap));
    painter.translate(centre);
    painter.rotate(scene.view.openedRanks.contains(row.rank) ? 90 : 0);
    painter.drawPolyline(QPolygonF({{-1.5, -3}, {1.5, 0}, {-1.5, 3}}));
    painter.restore();
}

void drawTrackHeading(QPainter& painter, const Scene& scene, const GanttRow& row) {
    const Track& track = scene.tracks[row.track];
    const QString figures = oneLine(figuresInBrief(track.simulation()));
    const QFont bold = chartFont(12, QFont::DemiBold);
    const QRectF rows = scene.frame.gantt.isEmpty() ? scene.frame.bars : scene.frame.gantt;
    QRectF rest(rows.left(), row.bounds.top() + 3, rows.width() - (row.track > 0 ? 140 : 0), row.bounds.height() - 3);
    const double width = std::min(textWidth(track.title(), bold),
                                  std::max(rest.width() - textWidth(figures, chartFont(11)) - 10, rest.width() / 2));
    drawLabel(painter, {rest.topLeft(), QSizeF(width, rest.height())}, track.title(), bold, scene.palette.text);
    rest.setLeft(rest.left() + width + 10);
    drawLabel(painter, rest, figures, chartFont(11),
              track.finished() && track.analysis().fits ? scene.palette.mutedText : scene.palette.danger);
}

void drawRankLabels(QPainter& painter, const Scene& scene) {
    const Frame& frame = scene.frame;
    const Palette& palette = scene.palette;
    int every = frame.rankStride;
    while (frame.rowHeight * every < 11.0 * frame.rankStride) {
        every *= 2;
    }
    const QFont font = chartFont(frame.rowHeight < 16 ? 10 : 11);
    double freeFrom = 0;
    for (const GanttRow& row : frame.rows) {
        if (row.rank == GanttRow::heading) {
            drawTrackHeading(painter, scene, row);
            continue;
        }
        const Track& track = scene.tracks[row.track];
        const bool fits = !track.finished() || track.analysis().ranks[row.rank].fits;
        const QRectF rect = rankLabelRect(scene, row);
        if (row.pinned || !fits) {
            painter.fillRect(QRectF(rect.right() + 2, rect.top(), 2, rect.height()),
                             fits ? palette.accent : palette.danger);
        }
        if ((row.pinned || row.rank % every == 0) && rect.center().y() >= freeFrom) {
            const QColor colour = row.pinned ? palette.accent : fits ? palette.mutedText : palette.danger;
            drawLabel(painter, rect.adjusted(-4, 0, -1, 0), QObject::tr("rank %1").arg(row.rank), font, colour,
                      Qt::AlignRight);
            freeFrom = rect.center().y() + 10;
            if (!disclosureRect(scene, row).isEmpty()) {
                drawDisclosure(painter, scene, row);
            }
        }
    }
}

} // namespace

double flowFigures(QPainter* painter, const Figures& figures, const QRectF& rect, const Palette& palette) {
    constexpr double figureHeight = 66;
    const QFont small = chartFont(11);
    const QFont large = chartFont(21, QFont::DemiBold);
    double x = rect.left();
    double y = rect.top();
    for (const Figure& figure : figures.tiles) {
        const QString label = oneLine(figure.label);
        const QString value = oneLine(figure.value);
        const QString note = oneLine(figure.note);
        const double width =
            std::ceil(std::max({textWidth(label, small), textWidth(value, large), textWidth(note, small)}));
        if (x > rect.left() && x + width + 12 > rect.right()) {
            x = rect.left();
            y += figureHeight;
        }
        if (painter != nullptr) {
            painter->fillRect(QRectF(x, y, 2, 54), figure.alarming ? palette.danger : palette.grid);
            drawLabel(*painter, {x + 11, y, width, 14}, label, small, palette.mutedText);
            drawLabel(*painter, {x + 11, y + 14, width, 26}, value, large,
                      figure.alarming ? palette.danger : palette.text);
            drawLabel(*painter, {x + 11, y + 40, width, 14}, note, small,
                      figure.alarming ? palette.danger : palette.mutedText);
        }
        x += width + 40;
    }
    return y + figureHeight - rect.top();
}

double headerHeight(const Scene& scene, double width) {
    return flowHeader(nullptr, scene, {0, 0, width, 0});
}

void drawCaptions(QPainter& painter, const Scene& scene) {
    const Frame& frame = scene.frame;
    if (!frame.header.isEmpty()) {
        flowHeader(&painter, scene, frame.header);
    }
    for (const auto& [rect, legendOf] : {std::pair{frame.ganttLegend, &ganttLegend},
                                         {frame.barsLegend, &barsLegend},
                                         {frame.memoryLegend, &memoryLegend},
                                         {frame.peaksLegend, &peaksLegend}}) {
        if (!rect.isEmpty()) {
            legendOf(scene).draw(painter, rect, scene.palette);
        }
    }
    drawBreaks(painter, scene);
    if (!frame.rows.empty()) {
        drawRankLabels(painter, scene);
    }
    drawDifferences(painter, scene);
    const auto lastPinned = std::find_if(frame.rows.rbegin(), frame.rows.rend(), std::mem_fn(&GanttRow::pinned));
    if (lastPinned != frame.rows.rend()) {
        const double left = rankLabelRect(scene, *lastPinned).left();
        const double right = frame.gantt.united(frame.bars).right();
        painter.fillRect(QRectF(left, lastPinned->bounds.bottom() - 1, right - left, 1),
                         withAlpha(scene.palette.accent, 0.6));
    }
}

QRectF rankLabelRect(const Scene& scene, const GanttRow& row) {
    const double right = (scene.frame.gantt.isEmpty() ? scene.frame.bars : scene.frame.gantt).left() - 6;
    return {right - 52, row.compute.top(), 52, row.compute.height()};
}

QRectF disclosureRect(const Scene& scene, const GanttRow& row) {
    const bool offered = !scene.surface.document && !scene.frame.gantt.isEmpty() && scene.frame.rowHeight >= 11;
    return offered ? QRectF(0, row.compute.top(), 16, row.compute.height()) : QRectF();
}

} // namespace bubblescope::charts
