#include "charts/plots/planning_plots.h"

#include "charts/common/drawing.h"

namespace bubblescope {
namespace {

PlotData plotOverDevices(const Scaling& scaling, const PlotAxis& y,
                         const std::function<double(const ScaledRun&)>& figureOf) {
    PlotData plot{.x = {QObject::tr("Devices")}, .y = y, .line = PlotLine::ThroughAll};
    for (int index = 0; index < std::ssize(scaling.runs); ++index) {
        const ScaledRun& run = scaling.runs[index];
        const QString device = QString::fromStdString(run.device);
        if (!plot.series.contains(device)) {
            plot.series << device;
        }
        if (run.best) {
            plot.points.push_back({1.0 * run.devices, figureOf(run),
                                   QString::fromStdString(layoutInWords(run.best->scenario)), true, index,
                                   static_cast<int>(plot.series.indexOf(device))});
        }
    }
    return plot;
}

} // namespace

std::vector<PlotData> plotsOf(const Scaling& scaling) {
    const auto allHave = [&](const auto& has) {
        return std::ranges::all_of(scaling.runs, [&](const ScaledRun& run) { return !run.best || has(*run.best); });
    };
    std::vector<PlotData> plots;
    if (allHave([](const FoundLayout& plan) { return plan.throughput.has_value(); })) {
        PlotData& plot = plots.emplace_back(
            plotOverDevices(scaling, {QObject::tr("Million tokens a second")},
                            [](const ScaledRun& run) { return run.best->throughput->itemsPerSecond / 1e6; }));
        plot.guides.resize(plot.series.size());
        plot.guideName = QObject::tr("ideal");
        for (const PlotPoint& point : plot.points) {
            plot.guides[point.series].emplace_back(point.x, point.y / scaling.runs[point.id].efficiency);
        }
    }
    plots.push_back(plotOverDevices(scaling, {QObject::tr("Efficiency"), Quantity::Share},
                                    [](const ScaledRun& run) { return run.efficiency; }));
    if (allHave([](const FoundLayout& plan) { return plan.budget.has_value(); })) {
        plots.push_back(plotOverDevices(scaling, {QObject::tr("Days")},
                                        [](const ScaledRun& run) { return run.best->budget->days; }));
        const bool hasCost = allHave([](const FoundLayout& plan) { return plan.budget->cost.has_value(); });
        plots.push_back(plotOverDevices(
            scaling, {hasCost ? QObject::tr("Cost, in thousands") : QObject::tr("Thousand device-hours")},
            [hasCost](const ScaledRun& run) {
                return (hasCost ? *run.best->budget->cost : run.best->budget->deviceHours) / 1e3;
            }));
    }
    return plots;
}

void drawRobustness(QPainter& painter, const QRectF& area, const std::vector<Mishap>& mishaps, const Palette& palette) {
    double most = 0.25; // A steady plan should look steady.
    for (const Mishap& mishap : mishaps) {
        most = std::max(most, mishap.cost);
    }
    const double pitch = area.height() / static_cast<double>(std::max<std::size_t>(1, mishaps.size()));
    const QFont font = chartFont(11);
    for (double top = area.top(); const Mishap& mishap : mishaps) {
        const QRectF line(area.left(), top, area.width(), pitch - 6);
        charts::drawLabel(painter, line, QString::fromStdString(mishap.name), font, palette.mutedText);
        charts::drawLabel(painter, line, '+' + charts::percentText(mishap.cost), font, palette.text, Qt::AlignRight);
        painter.fillRect(QRectF(line.left(), line.bottom(), line.width(), 3), palette.grid);
        painter.fillRect(QRectF(line.left(), line.bottom(), line.width() * mishap.cost / most, 3), palette.danger);
        top += pitch;
    }
}

} // namespace bubblescope
