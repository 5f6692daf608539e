#pragma once

#include "charts/common/plot_canvas.h"

namespace bubblescope::charts {

/// Draws a ScatterPlot's data, on the screen or into a document.
class ScatterCanvas : public QCustomPlot {
public:
    explicit ScatterCanvas(QWidget* parent = nullptr);

    /// The points are kept from left to right.
    void setData(const PlotData& plotted);
    void setColours(const Palette& colours);
    void setCurrent(std::optional<int> id);

    [[nodiscard]] const PlotData& plotData() const { return m_data; }
    [[nodiscard]] std::optional<int> current() const { return m_current; }
    [[nodiscard]] QPointF positionOf(const PlotPoint& point) const;
    [[nodiscard]] const PlotPoint* pointNear(QPointF position) const;
    /// The label and both values, as escaped rich text.
    [[nodiscard]] QString describe(const PlotPoint& point) const;

protected:
    void updateLayout() override;

private:
    void paintPoints(QPainter& painter) const;
    void paintLines(QPainter& painter, const std::vector<const PlotPoint*>& joined) const;
    void paintLabels(QPainter& painter, const std::vector<const PlotPoint*>& joined, std::vector<QLineF> lines) const;

    PlotData m_data;
    Palette m_colours = Palette::of(Theme::Light);
    std::optional<int> m_current;
};

} // namespace bubblescope::charts
