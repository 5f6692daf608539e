#pragma once

#include "charts/common/drawing.h"
#include "charts/plots/scatter_plot.h"

#include <qcustomplot.h>

namespace bubblescope::charts {

/// Ticks in the unit that suits the axis's range.
class QuantityTicker : public QCPAxisTicker {
public:
    QuantityTicker(PlotAxis axis, bool whole, bool logarithmic)
        : m_axis(std::move(axis)), m_whole(whole), m_logarithmic(logarithmic) {}

protected:
    double getTickStep(const QCPRange& range) override;
    QString getTickLabel(double tick, const QLocale& locale, QChar format, int precision) override;
    QVector<double> createTickVector(double tickStep, const QCPRange& range) override;
    int getSubTickCount(double /*tickStep*/) override { return 0; }

private:
    PlotAxis m_axis;
    bool m_whole;
    bool m_logarithmic;
    DisplayUnit m_unit;
    int m_decimals = 0;
};

/// For an axis with breaks. Its coordinates are the scale's pixels.
class BrokenTimeTicker : public QuantityTicker {
public:
    BrokenTimeTicker(Scale scale, Units units)
        : QuantityTicker({.quantity = Quantity::Time, .units = units}, false, false), m_scale(std::move(scale)) {}

protected:
    double getTickStep(const QCPRange& range) override;
    QString getTickLabel(double tick, const QLocale& locale, QChar format, int precision) override;
    QVector<double> createTickVector(double tickStep, const QCPRange& range) override;

private:
    Scale m_scale;
};

/// An axis in the charts' look, with a tick about every `spacing` pixels of its length.
void styleAxis(QCPAxis& axis, const Palette& palette, const PlotAxis& what, double length, double spacing,
               bool whole = false);

/// For drawing that takes a QCustomPlot, which as a widget can live only on the GUI thread. From a worker, `draw` is
/// recorded there and played back here.
void drawWithWidgets(QCPPainter& painter, const std::function<void(QCPPainter&)>& draw);

/// A layerable that a function draws.
class PaintedLayerable : public QCPLayerable {
public:
    PaintedLayerable(QCustomPlot* plot, const QString& layerName, std::function<void(QPainter&)> paint)
        : QCPLayerable(plot, layerName), m_paint(std::move(paint)) {}

protected:
    void applyDefaultAntialiasingHint(QCPPainter* painter) const override { painter->setAntialiasing(false); }
    void draw(QCPPainter* painter) override { m_paint(*painter); }

private:
    std::function<void(QPainter&)> m_paint;
};

} // namespace bubblescope::charts
