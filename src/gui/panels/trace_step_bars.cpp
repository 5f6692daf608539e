#include "gui/panels/trace_step_bars.h"

#include "replay/measured_findings.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

namespace bubblescope {

TraceStepBars::TraceStepBars(QWidget* parent) : QWidget(parent) {
    setFocusPolicy(Qt::StrongFocus);
    setCursor(Qt::PointingHandCursor);
}

void TraceStepBars::setTrace(const KeptTrace& trace) {
    const StepSpread spread = stepSpreadOf(trace);
    m_steps = trace.steps;
    m_times = trace.stepTimes;
    m_times.resize(m_steps.size());
    m_warmup = trace.warmupSteps;
    m_shown = static_cast<int>(std::ranges::find(m_steps, trace.step) - m_steps.begin());
    m_median = spread.median;
    // A steady run should look steady, so the axis spans at least a percent each way.
    m_lowest = std::min(spread.fastest, 0.99 * m_median);
    m_highest = std::max(spread.slowest, 1.01 * m_median);
    m_units = *trace.timeline.inSeconds ? Units::Physical : Units::UsersOwn;
    update();
}

QRectF TraceStepBars::plotArea() const {
    const double line = fontMetrics().height();
    return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("000.0 ms") + 8, line / 2 + 2, -4, -line - 8);
}

QRectF TraceStepBars::columnOf(int index) const {
    const QRectF area = plotArea();
    const double width = std::min(48.0, area.width() / static_cast<double>(m_steps.size()));
    return {area.left() + index * width, area.top(), width, area.height()};
}

int TraceStepBars::indexAt(double x) const {
    const QRectF first = columnOf(0);
    return std::clamp(static_cast<int>((x - first.left()) / std::max(first.width(), 1e-9)), 0,
                      static_cast<int>(m_steps.size()) - 1);
}

void TraceStepBars::paintEvent(QPaintEvent* /*event*/) {
    if (m_steps.empty() || m_highest <= m_lowest) {
        return;
    }
    QPainter painter(this);
    const QRectF area = plotArea();
    const QColor muted = palette().color(QPalette::PlaceholderText);
    const auto yOf = [&](double time) {
        return area.bottom() - area.height() * std::clamp((time - m_lowest) / (m_highest - m_lowest), 0.0, 1.0);
    };
    const double middle = yOf(m_median);
    for (int index = 0; index < std::ssize(m_steps); ++index) {
        const QRectF column = columnOf(index);
        QColor colour = index == m_shown ? palette().color(QPalette::Link) : muted;
        if (index == m_shown) {
            colour.setAlphaF(hasFocus() ? 0.3F : 0.15F);
            painter.fillRect(column, colour);
        }
        colour.setAlphaF(index < m_warmup && index != m_shown ? 0.25F : 1.0F);
        const double gap = column.width() > 4 ? 1 : 0;
        const double y = yOf(m_times[index]);
        painter.fillRect(QRectF(column.left() + gap, std::min(y, middle) - 1, std::max(1.0, column.width() - 2 * gap),
                                std::abs(y - middle) + 2),
                         colour);
    }
    painter.setPen(muted);
    painter.drawLine(QLineF(area.left(), middle, area.right(), middle));
    const double line = fontMetrics().height();
    for (const double time : {m_median, m_lowest, m_highest}) {
        if (time == m_median || std::abs(yOf(time) - middle) >= line) {
            painter.drawText(QRectF(0, yOf(time) - line / 2, area.left() - 6, line), Qt::AlignRight | Qt::AlignVCenter,
                             QString::fromStdString(formatTime(time, m_units)));
        }
    }
    painter.drawText(
        QRectF(area.left(), height() - line, area.width(), line), Qt::AlignCenter,
        fontMetrics().elidedText(tr("Steps %1 to %2, about their median").arg(m_steps.front()).arg(m_steps.back()),
                                 Qt::ElideRight, static_cast<int>(area.width())));
}

void TraceStepBars::mousePressEvent(QMouseEvent* event) {
    if (!m_steps.empty() && event->button() == Qt::LeftButton) {
        emit stepChosen(m_steps[indexAt(event->position().x())]);
    }
}

void TraceStepBars::keyPressEvent(QKeyEvent* event) {
    const int index = m_shown + (event->key() == Qt::Key_Left ? -1 : 1);
    if (event->key() != Qt::Key_Left && event->key() != Qt::Key_Right) {
        QWidget::keyPressEvent(event);
    } else if (index >= 0 && index < std::ssize(m_steps)) {
        emit stepChosen(m_steps[index]);
    }
}

bool TraceStepBars::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip || m_steps.empty()) {
        return QWidget::event(event);
    }
    const auto* help = static_cast<QHelpEvent*>(event);
    const int index = indexAt(help->x());
    const QString text = index < m_warmup ? tr("Step %1: %2, left out as warm-up") : tr("Step %1: %2");
    QToolTip::showText(help->globalPos(),
                       text.arg(m_steps[index]).arg(QString::fromStdString(formatTime(m_times[index], m_units))), this);
    return true;
}

} // namespace bubblescope
