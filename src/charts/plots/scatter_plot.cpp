#include "charts/plots/scatter_plot.h"

#include "charts/plots/scatter_canvas.h"

#include <QToolTip>
#include <QVBoxLayout>

namespace bubblescope {

ScatterPlot::ScatterPlot(QWidget* parent) : QWidget(parent), m_canvas(new charts::ScatterCanvas(this)) {
    auto* box = new QVBoxLayout(this);
    box->setContentsMargins({});
    box->addWidget(m_canvas);
    m_canvas->setFocusPolicy(Qt::StrongFocus);
    m_canvas->setMinimumSize(160, 90);
    m_canvas->setAccessibleName(tr("Plot"));
    m_canvas->installEventFilter(this);
    setFocusProxy(m_canvas);
}

void ScatterPlot::setData(const PlotData& plotted) {
    m_canvas->setAccessibleName(tr("%1 against %2").arg(plotted.y.title, plotted.x.title));
    m_canvas->setData(plotted);
}

void ScatterPlot::setChartPalette(const Palette& palette) {
    m_canvas->setColours(palette);
}

void ScatterPlot::setCurrent(std::optional<int> id) {
    m_canvas->setCurrent(id);
}

QPoint ScatterPlot::positionOf(int id) const {
    const std::vector<PlotPoint>& points = m_canvas->plotData().points;
    const auto point = std::ranges::find(points, id, &PlotPoint::id);
    return point == points.end() ? QPoint() : m_canvas->positionOf(*point).toPoint();
}

bool ScatterPlot::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::MouseButtonPress) {
        if (const PlotPoint* point = m_canvas->pointNear(static_cast<QMouseEvent*>(event)->position())) {
            const int id = point->id;
            setCurrent(id);
            emit pointClicked(id);
        }
        return true;
    }
    if (event->type() == QEvent::ToolTip) {
        const auto& help = *static_cast<QHelpEvent*>(event);
        const PlotPoint* point = m_canvas->pointNear(help.pos());
        QToolTip::showText(help.globalPos(), point != nullptr ? m_canvas->describe(*point) : QString(), m_canvas);
        return true;
    }
    if (event->type() == QEvent::KeyPress) {
        return handleKey(static_cast<QKeyEvent*>(event)->key());
    }
    return QWidget::eventFilter(watched, event);
}

bool ScatterPlot::handleKey(int key) {
    const std::vector<PlotPoint>& points = m_canvas->plotData().points;
    const auto current = std::ranges::find(points, m_canvas->current(), &PlotPoint::id);
    if ((key == Qt::Key_Return || key == Qt::Key_Enter) && current != points.end()) {
        emit pointClicked(current->id);
        return true;
    }
    if ((key != Qt::Key_Left && key != Qt::Key_Right) || points.empty()) {
        return false;
    }
    const std::ptrdiff_t next = current == points.end() ? 0 : current - points.begin() + (key == Qt::Key_Left ? -1 : 1);
    setCurrent(points[std::clamp<std::ptrdiff_t>(next, 0, std::ssize(points) - 1)].id);
    return true;
}

} // namespace bubblescope
