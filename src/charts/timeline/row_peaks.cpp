#include "charts/timeline/row_peaks.h"

#include "charts/plots/memory_charts.h"
#include "charts/timeline/bubble_bars.h"

namespace bubblescope::charts {
namespace {

constexpr double peakFigureWidth = 58;

void drawRowPeak(QPainter& painter, const Scene& scene, const GanttRow& row) {
    const Evaluation& evaluation = scene.tracks[row.track].evaluation();
    const RankAnalysis& rank = evaluation.analysis.ranks[row.rank];
    const Palette& palette = scene.palette;
    const Scale& scale = scene.frame.rowPeak;
    const auto xOf = [&](double memory) { return scene.surface.snapped(scale.clampedPixel(memory)); };
    const auto between = [&](double from, double to, const QRectF& lane) {
        return QRectF(xOf(from), lane.top(), xOf(to) - xOf(from), lane.height());
    };
    const QRectF lane = barLane(scene.frame.rowPeaks, row);
    const std::optional<double> limit = evaluation.costs.memoryLimit;
    const bool limitShows = limit && *limit <= scale.values.end;
    RectBatch rects(painter, scene.surface);
    if (limitShows) {
        rects.fill(between(*evaluation.costs.allocatable(), *limit, row.bounds), reserveColour(palette));
    }
    const auto amounts = memoryPartsOf(evaluation, row.rank);
    double sum = 0;
    for (std::size_t part = 0; part < memoryPartCount; ++part) {
        rects.fill(between(sum, sum + amounts[part], lane), memoryPartColour(palette, part));
        sum += amounts[part];
    }
    if (!rank.fits) {
        rects.frame(between(*evaluation.costs.allocatable(), sum, lane), lane.height() >= 12 ? 2 : 1, palette.danger);
    }
    if (limitShows) {
        rects.fill({xOf(*limit), row.bounds.top(), 1, row.bounds.height()}, palette.danger);
    }
    if (const auto font = rowFigureFont(scene)) {
        drawLabel(painter, {lane.right() - peakFigureWidth, lane.top(), peakFigureWidth, lane.height()},
                  memoryText(rank.peak.total, evaluation.costs.units), *font,
                  rank.fits ? palette.mutedText : palette.danger, Qt::AlignRight);
    }
}

} // namespace

Scale rowPeakScale(const Scene& scene, const Interval& column) {
    double most = 0;
    for (const Track& track : scene.tracks) {
        const double peak = track.evaluation().analysis.peakMemory();
        const double limit = track.evaluation().costs.memoryLimit.value_or(0);
        most = std::max({most, peak, limit < 4 * peak ? limit : 0});
    }
    return {{0, most}, column.start, column.end - peakFigureWidth - 4};
}

void drawRowPeaks(QPainter& painter, const Scene& scene) {
    for (const GanttRow& row : scene.frame.rows) {
        const Track& track = scene.tracks[row.track];
        if (row.rank != GanttRow::heading && track.finished() && !track.isMeasured()) {
            drawRowPeak(painter, scene, row);
        }
    }
}

} // namespace bubblescope::charts
