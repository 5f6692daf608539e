#pragma once

#include "base/units.h"
#include "charts/common/palette.h"

#include <QWidget>

#include <optional>
#include <vector>

namespace bubblescope {

namespace charts {
class ScatterCanvas;
}

enum class Quantity { Number, Time, Memory, Share };

struct PlotAxis {
    QString title;
    Quantity quantity = Quantity::Number;
    Units units = Units::UsersOwn;
    QStringList categories; ///< If any, the values 0, 1, ... stand for these.
};

struct PlotPoint {
    double x = 0;
    double y = 0;
    QString label;    ///< Plain text: drawn beside the point where there is room, and its tooltip.
    bool fits = true; ///< One that does not is hollow, and on no Pareto front.
    int id = 0;       ///< What pointClicked() reports.
    int series = 0;   ///< An index into PlotData::series, if that has any.
};

/// ParetoFront joins the points that no other beats on both axes, lower being better.
enum class PlotLine { None, ThroughAll, ParetoFront };

struct PlotData {
    PlotAxis x;
    PlotAxis y;
    std::vector<PlotPoint> points;
    PlotLine line = PlotLine::None;
    std::optional<double> xLimit; ///< A dashed line, such as the memory limit.
    std::optional<double> yLimit;
    /// For a y that predicts x: the axes share a logarithmic range, with the diagonal and guides this share off it.
    std::optional<double> tolerance;
    QString note;                             ///< On all the points, in the legend.
    QStringList series;                       ///< Each has a colour and a line of its own.
    std::vector<std::vector<QPointF>> guides; ///< Dashed lines, such as the ideal.
    QString guideName;
};

/// A small plot of labelled points, which the mouse or the arrow keys and Enter choose from.
class ScatterPlot : public QWidget {
    Q_OBJECT

public:
    explicit ScatterPlot(QWidget* parent = nullptr);

    void setData(const PlotData& plotted);
    void setChartPalette(const Palette& palette);
    /// Rings the point with this id.
    void setCurrent(std::optional<int> id);
    /// Where the point with this id is drawn.
    [[nodiscard]] QPoint positionOf(int id) const;

signals:
    void pointClicked(int id);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    bool handleKey(int key);

    charts::ScatterCanvas* m_canvas;
};

} // namespace bubblescope
