#include "charts/common/plot_canvas.h"

#include <QCoreApplication>
#include <QPicture>
#include <QThread>

namespace bubblescope::charts {

double QuantityTicker::getTickStep(const QCPRange& range) {
    const double largest = std::max(std::abs(range.lower), std::abs(range.upper));
    const std::array units{DisplayUnit(), timeUnitFor(largest, m_axis.units), memoryUnitFor(largest, m_axis.units),
                           DisplayUnit{0.01, "%"}};
    m_unit = units[static_cast<std::size_t>(m_axis.quantity)];
    if (!m_axis.categories.empty()) {
        return 1;
    }
    const double exact = range.size() / m_unit.size / mTickCount;
    const double decade = std::pow(10, std::floor(std::log10(exact)));
    double step = decade * (exact < 1.3 * decade ? 1 : exact < 2.6 * decade ? 2 : exact < 6.5 * decade ? 5 : 10);
    if (m_whole) {
        step = std::exp2(std::max(0.0, std::ceil(std::log2(exact))));
    }
    m_decimals = std::clamp(static_cast<int>(std::ceil(-std::log10(step) - 1e-9)), 0, 30);
    return step * m_unit.size;
}

QVector<double> QuantityTicker::createTickVector(double tickStep, const QCPRange& range) {
    if (!m_logarithmic) {
        return QCPAxisTicker::createTickVector(tickStep, range);
    }
    const auto first = static_cast<int>(std::ceil(std::log2(range.lower / m_unit.size)));
    const auto last = static_cast<int>(std::floor(std::log2(range.upper / m_unit.size)));
    QVector<double> ticks;
    for (int power = first; power <= last; power += 1 + (last - first) / (mTickCount + 1)) {
        ticks << std::ldexp(m_unit.size, power);
    }
    return ticks;
}

QString QuantityTicker::getTickLabel(double tick, const QLocale& /*locale*/, QChar /*format*/, int /*precision*/) {
    if (!m_axis.categories.empty()) {
        return m_axis.categories.value(std::lround(tick));
    }
    const double value = tick / m_unit.size;
    if (!m_logarithmic && std::abs(value) < std::pow(10, -m_decimals) / 2) {
        return QStringLiteral("0");
    }
    const bool extreme = std::abs(value) >= 1e9 || std::abs(value) < 1e-6;
    const QString number =
        extreme || m_logarithmic ? QString::number(value, 'g', 8) : QString::number(value, 'f', m_decimals);
    const bool spaced = !m_unit.symbol.empty() && m_axis.quantity != Quantity::Share;
    return number + (spaced ? " " : "") + QString::fromStdString(std::string(m_unit.symbol));
}

double BrokenTimeTicker::getTickStep(const QCPRange& range) {
    return QuantityTicker::getTickStep(
        {m_scale.values.end - range.size() / m_scale.pixelsPerUnit(), m_scale.values.end});
}

QString BrokenTimeTicker::getTickLabel(double tick, const QLocale& locale, QChar format, int precision) {
    return QuantityTicker::getTickLabel(m_scale.value(tick), locale, format, precision);
}

QVector<double> BrokenTimeTicker::createTickVector(double tickStep, const QCPRange& /*range*/) {
    QVector<double> ticks;
    for (const Scale& piece : m_scale.pieces()) {
        for (auto count = std::llround(std::ceil(piece.values.start / tickStep)); count * tickStep <= piece.values.end;
             ++count) {
            const double tick = piece.pixel(count * tickStep);
            if (ticks.empty() || tick - ticks.back() > 0.7 * tickStep * piece.pixelsPerUnit()) {
                ticks << tick;
            }
        }
    }
    return ticks;
}

void styleAxis(QCPAxis& axis, const Palette& palette, const PlotAxis& what, double length, double spacing, bool whole) {
    const bool horizontal = axis.orientation() == Qt::Horizontal;
    const QPen line(blend(palette.grid, palette.mutedText, 0.35));
    axis.setBasePen(horizontal ? line : QPen(Qt::NoPen));
    axis.setTickPen(horizontal ? line : QPen(Qt::NoPen));
    axis.setSubTicks(false);
    axis.setTickLength(0, 3);
    axis.setTickLabelPadding(3);
    axis.setTickLabelFont(chartFont(11));
    axis.setTickLabelColor(palette.mutedText);
    axis.setLabel(what.title);
    axis.setLabelFont(chartFont(11, QFont::Medium));
    axis.setLabelColor(palette.mutedText);
    axis.grid()->setPen(QPen(palette.grid));
    axis.grid()->setZeroLinePen(Qt::NoPen);
    const auto ticker = QSharedPointer<QuantityTicker>::create(what, whole, axis.scaleType() == QCPAxis::stLogarithmic);
    ticker->setTickCount(std::max(horizontal ? 2 : 3, static_cast<int>(length / spacing)));
    axis.setTicker(ticker);
}

void drawWithWidgets(QCPPainter& painter, const std::function<void(QCPPainter&)>& draw) {
    if (QThread::currentThread() == QCoreApplication::instance()->thread()) {
        draw(painter);
        return;
    }
    QPicture recording;
    const auto record = [&] {
        QCPPainter recorder(&recording);
        recorder.setModes(painter.modes());
        draw(recorder);
    };
    QMetaObject::invokeMethod(QCoreApplication::instance(), record, Qt::BlockingQueuedConnection);
    // Playing scales by the two resolutions, but sizes here are in the device's own pixels.
    painter.save();
    painter.scale(static_cast<double>(recording.logicalDpiX()) / painter.device()->logicalDpiX(),
                  static_cast<double>(recording.logicalDpiY()) / painter.device()->logicalDpiY());
    painter.drawPicture(QPointF(), recording);
    painter.restore();
}

} // namespace bubblescope::charts
