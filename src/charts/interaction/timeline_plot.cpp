#include "charts/interaction/timeline_plot.h"

#include "charts/common/captions.h"
#include "charts/plots/memory_charts.h"
#include "charts/timeline/arrangement.h"
#include "charts/timeline/bubble_bars.h"
#include "charts/timeline/gantt_chart.h"
#include "charts/timeline/highlights.h"
#include "charts/timeline/marks.h"
#include "charts/timeline/merged_strip.h"

namespace bubblescope::charts {

ScenePlottable::ScenePlottable(QCPAxisRect& area, const Scene& scene, Draw drawChart)
    : QCPAbstractPlottable(area.axis(QCPAxis::atBottom), area.axis(QCPAxis::atLeft)), m_scene(scene),
      m_draw(drawChart) {
    setAntialiased(false);
}

double ScenePlottable::selectTest(const QPointF& position, bool /*onlySelectable*/, QVariant* /*details*/) const {
    return keyAxis()->axisRect()->rect().contains(position.toPoint()) ? 0 : -1;
}

QCPRange ScenePlottable::getKeyRange(bool& found, QCP::SignDomain /*domain*/) const {
    found = true;
    return keyAxis()->range();
}

QCPRange ScenePlottable::getValueRange(bool& found, QCP::SignDomain /*domain*/, const QCPRange& /*keys*/) const {
    found = true;
    return valueAxis()->range();
}

void ScenePlottable::draw(QCPPainter* painter) {
    if (keyAxis()->axisRect()->visible()) {
        m_draw(*painter, m_scene);
    }
}

void drawDocument(QCPPainter& painter, Scene& scene) {
    drawWithWidgets(painter, [&scene](QCPPainter& axesPainter) {
        TimelinePlot plot;
        for (const char* name : {"main", "legend", "overlay"}) {
            plot.layer(name)->setVisible(false);
        }
        const QSize size = scene.frame.all.size().toSize();
        plot.setBackground(scene.palette.background);
        std::swap(plot.scene(), scene);
        plot.toPainter(&axesPainter, size.width(), size.height());
        std::swap(plot.scene(), scene);
    });
    const Frame& frame = scene.frame;
    for (const auto& [area, drawPart] : {std::pair{frame.gantt, &drawGantt},
                                         {frame.bars, &drawBubbleBars},
                                         {frame.memory, &drawMemoryCurves},
                                         {frame.peaks, &drawPeakBars},
                                         {frame.all, &drawCaptions},
                                         {frame.gantt, &drawMarks}}) {
        if (!area.isEmpty()) {
            painter.save();
            painter.setAntialiasing(false);
            drawPart(painter, scene);
            painter.restore();
        }
    }
}

TimelinePlot::TimelinePlot(QWidget* parent) : QCustomPlot(parent) {
    setAutoAddPlottableToLegend(false);
    plotLayout()->clear();
    setPlottingHints(QCP::phNone);
    const auto addChart = [this](ScenePlottable::Draw drawChart) {
        auto area = std::make_unique<QCPAxisRect>(this);
        area->setLayer(QStringLiteral("background"));
        area->setAutoMargins(QCP::msNone);
        area->setMargins({});
        // axes() lists them in the order of a hash that differs from run to run, and so would the drawing.
        for (QCPAxis* axis : area->axes(QCPAxis::atLeft | QCPAxis::atRight | QCPAxis::atTop | QCPAxis::atBottom)) {
            axis->setLayer(QStringLiteral("axes"));
            axis->grid()->setLayer(QStringLiteral("grid"));
        }
        new ScenePlottable(*area, m_scene, drawChart);
        return area;
    };
    m_gantt = addChart(drawGantt);
    m_bars = addChart(drawBubbleBars);
    m_memory = addChart(drawMemoryCurves);
    m_peaks = addChart(drawPeakBars);

    for (QCPAxisRect* area : {m_gantt.get(), m_bars.get(), m_peaks.get()}) {
        area->axis(QCPAxis::atLeft)->setVisible(false);
        area->axis(QCPAxis::atBottom)->grid()->setVisible(false);
    }
    new PaintedLayerable(this, QStringLiteral("legend"), [this](QPainter& painter) {
        drawCaptions(painter, m_scene);
        paintOverview(painter);
    });
    new PaintedLayerable(this, QStringLiteral("overlay"),
                         [this](QPainter& painter) { drawHighlights(painter, m_scene); });
}

void TimelinePlot::tracksChanged() {
    m_overview = {};
    setBackground(m_scene.palette.background);
    viewChanged();
}

void TimelinePlot::viewChanged() {
    arrange(m_scene, viewport().size());
    m_stale = Stale::Everything;
    update();
}

void TimelinePlot::highlightsChanged() {
    m_stale = std::max(m_stale, Stale::Highlights);
    update();
}

void TimelinePlot::updateLayout() {
    if (m_scene.frame.all.size() != viewport().size()) {
        arrange(m_scene, viewport().size());
    }
    const Frame& frame = m_scene.frame;
    const Palette& colours = m_scene.palette;
    const auto configure = [&](QCPAxis* axis, const Interval& range, Quantity quantity, Units units, double length,
                               double spacing) {
        axis->setRange(range.start, range.end);
        styleAxis(*axis, colours, {.quantity = quantity, .units = units}, length, spacing,
                  quantity == Quantity::Number);
    };
    if (!m_scene.tracks.empty()) {
        const Track& track = m_scene.tracks[m_scene.subject()];
        const Units units = m_scene.units();
        // Labels grow with the zoom, as it takes more digits to tell them apart.
        const double timeSpacing = 100 + 7 * std::log10(frame.time.values.end / frame.time.values.length());
        for (QCPAxisRect* area : {m_gantt.get(), m_memory.get()}) {
            configure(area->axis(QCPAxis::atBottom), frame.time.values, Quantity::Time, units,
                      frame.time.to - frame.time.from, timeSpacing);
            if (!frame.time.hidden.empty()) {
                QCPAxis* axis = area->axis(QCPAxis::atBottom);
                const auto ticker = QSharedPointer<BrokenTimeTicker>::create(frame.time, units);
                ticker->setTickCount(axis->ticker()->tickCount());
                axis->setTicker(ticker);
                axis->setRange(frame.time.from, frame.time.to);
            }
        }
        configure(m_memory->axis(QCPAxis::atLeft), frame.allocated.values, Quantity::Memory, track.timeline().units,
                  frame.memory.height(), 26);
        configure(m_bars->axis(QCPAxis::atBottom), frame.loss.values,
                  m_scene.view.percent ? Quantity::Share : Quantity::Time, units, frame.bars.width(), 64);
        configure(m_peaks->axis(QCPAxis::atBottom), {-0.5, track.ranks() - 0.5}, Quantity::Number, units,
                  frame.peaks.width(), track.ranks() > 100 ? 40 : 22);
    }
    place(*m_gantt, frame.gantt);
    place(*m_bars, frame.bars);
    place(*m_memory, frame.memory);
    place(*m_peaks, frame.peaks);
}

void TimelinePlot::place(QCPAxisRect& area, const QRectF& rect) {
    area.setVisible(!rect.isEmpty());
    area.setOuterRect(rect.toRect());
    if (area.visible()) {
        area.update(QCPLayoutElement::upPreparation);
    }
}

void TimelinePlot::paintOverview(QPainter& painter) {
    if (m_scene.frame.overview.isEmpty()) {
        return;
    }
    if (m_overview.size() != (m_scene.frame.overview.size() * m_scene.surface.pixelRatio).toSize()) {
        m_overview = overviewImage(m_scene);
    }
    drawOverview(painter, m_scene, m_overview);
}

void TimelinePlot::paintEvent(QPaintEvent* event) {
    if (m_scene.surface.pixelRatio != devicePixelRatioF()) {
        m_scene.surface.pixelRatio = devicePixelRatioF();
        setBufferDevicePixelRatio(devicePixelRatioF());
        viewChanged();
    }
    // Drawing waits until here, so that any number of changes between two frames cost one.
    const Stale stale = std::exchange(m_stale, Stale::Nothing);
    if (stale == Stale::Everything) {
        replot(rpQueuedRefresh);
    } else if (stale == Stale::Highlights) {
        layer(QStringLiteral("overlay"))->replot();
    }
    QCustomPlot::paintEvent(event);
}

void TimelinePlot::resizeEvent(QResizeEvent* /*event*/) {
    setViewport(rect());
    viewChanged();
}

} // namespace bubblescope::charts
