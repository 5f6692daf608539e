#include "charts/plots/measured_plots.h"

#include "charts/common/drawing.h"
#include "trace/measured_statistics.h"

#include <cmath>

namespace bubblescope::charts {
namespace {

constexpr double waterfallRow = 22;

QRectF heatCellsIn(const QRectF& area, std::size_t ranks) {
    constexpr double tallestCell = 36;
    QRectF cells = area.adjusted(52, 20, -4, -18);
    cells.setHeight(std::min(cells.height(), tallestCell * static_cast<double>(ranks)));
    return cells;
}

std::size_t ranksOfHeatMap(const KeptTrace& trace) {
    return trace.busy.empty() ? 0 : std::ranges::min(trace.busy, {}, &std::vector<double>::size).size();
}

double usualBusyOf(const KeptTrace& trace) {
    std::vector<double> all;
    for (const std::vector<double>& step : trace.busy) {
        all.insert(all.end(), step.begin(), step.end());
    }
    return std::max(1e-30, usualOf(all));
}

/// The map holds the last of the trace's steps.
int stepOfColumn(const KeptTrace& trace, std::size_t column) {
    const std::size_t fromEnd = trace.busy.size() - column;
    return fromEnd <= trace.steps.size() ? trace.steps[trace.steps.size() - fromEnd] : static_cast<int>(column);
}

} // namespace

double waterfallHeight(const Waterfall& waterfall) {
    return waterfallRow * static_cast<double>(waterfall.parts.size() + 2);
}

void drawWaterfall(QPainter& painter, const QRectF& area, const Waterfall& waterfall, const Palette& palette) {
    double level = waterfall.from;
    double lowest = std::min(waterfall.from, waterfall.to);
    double highest = std::max(waterfall.from, waterfall.to);
    for (const WaterfallPart& part : waterfall.parts) {
        level += part.change();
        lowest = std::min(lowest, level);
        highest = std::max(highest, level);
    }
    // The axis is cut where the parts would be too small to see; the two totals then fade out to the left.
    const double left = std::max(0.0, lowest - 0.5 * std::max(highest - lowest, 0.01 * highest));
    const double names = std::min(210.0, 0.4 * area.width());
    const QRectF bars = area.adjusted(names, 0, -80, 0);
    const auto xOf = [&](double time) { return bars.left() + bars.width() * (time - left) / (highest - left); };
    const double pitch = std::min(waterfallRow, area.height() / static_cast<double>(waterfall.parts.size() + 2));
    double top = area.top();
    const auto addRow = [&](const std::string& name, double from, double to, const QBrush& brush, const QString& figure,
                            QFont::Weight weight) {
        const QFont font = chartFont(pitch < 16 ? 10 : 12, weight);
        drawLabel(painter, {area.left(), top, names - 8, pitch}, oneLine(name), font, palette.text, Qt::AlignRight);
        painter.fillRect(
            QRectF(xOf(std::min(from, to)), top + 2, std::max(1.0, std::abs(xOf(to) - xOf(from))), pitch - 4), brush);
        drawLabel(painter, {xOf(std::max(from, to)) + 6, top, 74, pitch}, figure, font, palette.text);
        if (top + 1.5 * pitch < area.top() + pitch * static_cast<double>(waterfall.parts.size() + 2)) {
            painter.fillRect(QRectF(xOf(to) - 0.5, top + pitch - 2, 1, 4), palette.mutedText);
        }
        top += pitch;
    };
    QLinearGradient total(bars.left(), 0, bars.left() + 24, 0);
    total.setStops({{0, left > 0 ? palette.background : palette.mutedText}, {1, palette.mutedText}});
    addRow(waterfall.fromName, left, waterfall.from, total, timeText(waterfall.from, Units::Physical), QFont::DemiBold);
    level = waterfall.from;
    for (const WaterfallPart& part : waterfall.parts) {
        const bool isLoss = part.change() >= 0;
        addRow(part.name, level, level + part.change(), isLoss ? palette.danger : palette.accent,
               (isLoss ? "+" : "-") + timeText(std::abs(part.change()), Units::Physical), QFont::Normal);
        level += part.change();
    }
    addRow(waterfall.toName, left, waterfall.to, total, timeText(waterfall.to, Units::Physical), QFont::DemiBold);
}

void drawHeatMap(QPainter& painter, const QRectF& area, const KeptTrace& trace, const Palette& palette) {
    const std::size_t ranks = ranksOfHeatMap(trace);
    if (ranks == 0) {
        return;
    }
    const double usual = usualBusyOf(trace);
    double most = 0.2; // A steady run should look steady.
    for (const std::vector<double>& step : trace.busy) {
        most = std::max(most, std::ranges::max(step) / usual - 1);
    }
    const QRectF cells = heatCellsIn(area, ranks);
    const QSizeF cell(cells.width() / static_cast<double>(trace.busy.size()),
                      cells.height() / static_cast<double>(ranks));
    const double gap = std::min(cell.width(), cell.height()) > 6 ? 1 : 0;
    const QFont font = chartFont(11);
    const auto labelEvery = static_cast<std::size_t>(std::ceil(14 / std::max(cell.height(), 1e-3)));
    for (std::size_t rank = 0; rank < ranks; ++rank) {
        const double top = cells.top() + static_cast<double>(rank) * cell.height();
        if (rank % labelEvery == 0) {
            drawLabel(painter, {area.left(), top, cells.left() - area.left() - 5, std::max(14.0, cell.height())},
                      QObject::tr("Rank %1").arg(rank), font, palette.mutedText, Qt::AlignRight);
        }
        for (std::size_t step = 0; step < trace.busy.size(); ++step) {
            painter.fillRect(
                QRectF(cells.left() + static_cast<double>(step) * cell.width(), top, cell.width() - gap,
                       cell.height() - gap),
                blend(palette.grid, palette.danger, std::clamp((trace.busy[step][rank] / usual - 1) / most, 0.0, 1.0)));
        }
    }
    drawLabel(painter, {area.left(), area.top(), area.width(), 18},
              QObject::tr("Time at work: full red is %1 over the usual").arg(percentText(most)), font,
              palette.mutedText);
    const QRectF axis(cells.left(), cells.bottom() + 2, cells.width(), 15);
    drawLabel(painter, axis, QObject::tr("Step %1").arg(stepOfColumn(trace, 0)), font, palette.mutedText);
    drawLabel(painter, axis, QString::number(stepOfColumn(trace, trace.busy.size() - 1)), font, palette.mutedText,
              Qt::AlignRight);
}

QString heatMapTextAt(const QRectF& area, const KeptTrace& trace, const QPointF& point) {
    const std::size_t ranks = ranksOfHeatMap(trace);
    const QRectF cells = heatCellsIn(area, ranks);
    if (ranks == 0 || !cells.isValid() || !cells.contains(point)) {
        return {};
    }
    const auto indexAt = [](double share, std::size_t count) {
        return std::min(count - 1, static_cast<std::size_t>(share * static_cast<double>(count)));
    };
    const std::size_t step = indexAt((point.x() - cells.left()) / cells.width(), trace.busy.size());
    const std::size_t rank = indexAt((point.y() - cells.top()) / cells.height(), ranks);
    return QObject::tr("In step %1, rank %2 worked %3 times as long as is usual.")
        .arg(stepOfColumn(trace, step))
        .arg(rank)
        .arg(trace.busy[step][rank] / usualBusyOf(trace), 0, 'f', 2);
}

} // namespace bubblescope::charts
