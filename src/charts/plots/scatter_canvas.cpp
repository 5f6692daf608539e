#include "charts/plots/scatter_canvas.h"

#include "charts/common/label_placer.h"
#include "charts/timeline/legend.h"

namespace bubblescope::charts {
namespace {

constexpr double pointRadius = 4;
constexpr std::size_t mostLabelledPoints = 16; ///< Of more, only the best and the current one are named.

/// Values that span an order of magnitude get a logarithmic axis, so that one outlier does not squash the rest.
void fitAxis(QCPAxis& axis, const std::vector<PlotPoint>& points, double PlotPoint::*coordinate,
             std::optional<double> limit) {
    QCPRange range = points.empty() ? QCPRange(0, 1) : QCPRange(points.front().*coordinate, points.front().*coordinate);
    for (const PlotPoint& point : points) {
        range.expand(point.*coordinate);
    }
    if (limit && *limit < 2 * range.upper) {
        range.expand(*limit);
    }
    const bool logarithmic = axis.orientation() == Qt::Horizontal && range.lower > 0 && range.upper > 12 * range.lower;
    axis.setScaleType(logarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    if (logarithmic) {
        const double margin = std::pow(range.upper / range.lower, 0.08);
        axis.setRange(range.lower / margin, range.upper * margin);
        return;
    }
    const double size = std::max({range.size(), std::abs(range.upper) * 0.02, 1e-12});
    const double margin =
        range.size() > 0 || range.upper != 0 ? size * (axis.orientation() == Qt::Horizontal ? 0.12 : 0.18) : 1;
    axis.setRange(range.lower - margin, range.upper + margin);
}

/// Where y is `ratio` times x, from edge to edge of the range that the axes share.
QLineF ratioLine(const QCPAxis& x, const QCPAxis& y, double ratio) {
    const auto at = [&](double value) { return QPointF(x.coordToPixel(value), y.coordToPixel(value * ratio)); };
    return {at(x.range().lower / std::min(1.0, ratio)), at(x.range().upper / std::max(1.0, ratio))};
}

std::pair<double, double> placeOf(const PlotPoint& point) {
    return {point.x, point.y};
}

/// Of points from left to right, those that the line runs through.
std::vector<const PlotPoint*> joinedPoints(const PlotData& plotted) {
    std::vector<const PlotPoint*> joined;
    for (const PlotPoint& point : plotted.points) {
        const bool onFront = point.fits && (joined.empty() || point.y < joined.back()->y);
        if (plotted.line == PlotLine::ThroughAll || (plotted.line == PlotLine::ParetoFront && onFront)) {
            joined.push_back(&point);
        }
    }
    return joined;
}

QString valueText(const PlotAxis& axis, double value) {
    const std::array texts{axis.categories.value(std::lround(value), QString::fromStdString(formatNumber(value))),
                           timeText(value, axis.units), memoryText(value, axis.units), percentText(value)};
    return texts[static_cast<std::size_t>(axis.quantity)];
}

Legend scatterLegend(const PlotData& plotted, const Palette& colours, bool limitShows) {
    Legend legend;
    if (!plotted.note.isEmpty()) {
        legend.entries.push_back({plotted.note, {colours.series(0)}, LegendEntry::Mark::Dot});
    }
    for (int index = 0; index < plotted.series.size(); ++index) {
        legend.entries.push_back({plotted.series[index], {colours.series(index)}, LegendEntry::Mark::Dot});
    }
    if (!plotted.guides.empty()) {
        legend.entries.push_back({plotted.guideName, {colours.mutedText}, LegendEntry::Mark::Dashes});
    }
    if (plotted.tolerance) {
        legend.entries.push_back(
            {QObject::tr("%1% off").arg(*plotted.tolerance * 100), {colours.mutedText}, LegendEntry::Mark::Dashes});
    }
    if (plotted.line == PlotLine::ParetoFront && !joinedPoints(plotted).empty()) {
        legend.entries.push_back({QObject::tr("Best trade-offs"), {colours.series(0)}, LegendEntry::Mark::Dot});
    }
    if (!std::ranges::all_of(plotted.points, &PlotPoint::fits)) {
        legend.entries.push_back({QObject::tr("Does not fit"), {colours.danger}, LegendEntry::Mark::Ring});
    }
    if (limitShows) {
        legend.entries.push_back({QObject::tr("Most that fits"), {colours.danger}, LegendEntry::Mark::Dashes});
    }
    return legend;
}

} // namespace

ScatterCanvas::ScatterCanvas(QWidget* parent) : QCustomPlot(parent) {
    setPlottingHints(QCP::phNone);
    axisRect()->setMinimumMargins({0, 26, 24, 0});
    new PaintedLayerable(this, QStringLiteral("legend"), [this](QPainter& painter) { paintPoints(painter); });
    setColours(m_colours);
}

void ScatterCanvas::setData(const PlotData& plotted) {
    m_data = plotted;
    std::ranges::stable_sort(m_data.points, {}, placeOf);
    fitAxis(*xAxis, m_data.points, &PlotPoint::x, m_data.xLimit);
    fitAxis(*yAxis, m_data.points, &PlotPoint::y, m_data.yLimit);
    if (m_data.tolerance && !m_data.points.empty()) {
        QCPRange range(m_data.points.front().x, m_data.points.back().x);
        std::ranges::for_each(m_data.points, [&](const PlotPoint& point) { range.expand(point.y); });
        for (QCPAxis* axis : {xAxis, yAxis}) {
            axis->setScaleType(QCPAxis::stLogarithmic);
            axis->setRange(range.lower / 2, range.upper * 2);
        }
    }
    replot();
}

void ScatterCanvas::setColours(const Palette& colours) {
    m_colours = colours;
    setBackground(colours.background);
    replot();
}

void ScatterCanvas::setCurrent(std::optional<int> id) {
    m_current = id;
    replot();
}

void ScatterCanvas::updateLayout() {
    const bool whole = m_data.x.quantity == Quantity::Number &&
                       std::ranges::all_of(m_data.points, [](auto& point) { return point.x == std::floor(point.x); });
    styleAxis(*xAxis, m_colours, m_data.x, viewport().width(), 90, whole);
    styleAxis(*yAxis, m_colours, m_data.y, viewport().height() - 40, viewport().height() < 260 ? 26 : 44);
    double widest = 0;
    for (const QString& category : m_data.x.categories) {
        widest = std::max(widest, textWidth(category, xAxis->tickLabelFont()));
    }
    xAxis->setTickLabelRotation(widest > 0 && (widest + 8) * xAxis->range().size() > viewport().width() - 90 ? -35 : 0);
    axisRect()->setVisible(!m_data.points.empty());
    QCustomPlot::updateLayout();
}

QPointF ScatterCanvas::positionOf(const PlotPoint& point) const {
    return {xAxis->coordToPixel(point.x), yAxis->coordToPixel(point.y)};
}

const PlotPoint* ScatterCanvas::pointNear(QPointF position) const {
    const auto distance = [&](const PlotPoint& point) { return QLineF(positionOf(point), position).length(); };
    const auto nearest = std::ranges::min_element(m_data.points, {}, distance);
    return nearest != m_data.points.end() && distance(*nearest) < 3 * pointRadius ? &*nearest : nullptr;
}

QString ScatterCanvas::describe(const PlotPoint& point) const {
    return QStringLiteral("<p style='white-space:pre'><b>%1</b><br>%2: %3<br>%4: %5</p>")
        .arg(point.label.toHtmlEscaped(), m_data.x.title.toHtmlEscaped(), valueText(m_data.x, point.x).toHtmlEscaped(),
             m_data.y.title.toHtmlEscaped(), valueText(m_data.y, point.y).toHtmlEscaped());
}

void ScatterCanvas::paintPoints(QPainter& painter) const {
    if (m_data.points.empty()) {
        return;
    }
    const QRectF area = axisRect()->rect();
    std::vector<QLineF> limits;
    if (m_data.xLimit && xAxis->range().contains(*m_data.xLimit)) {
        const double x = std::round(xAxis->coordToPixel(*m_data.xLimit));
        limits.emplace_back(x, area.top(), x, area.bottom());
    }
    if (m_data.yLimit && yAxis->range().contains(*m_data.yLimit)) {
        const double y = std::round(yAxis->coordToPixel(*m_data.yLimit));
        limits.emplace_back(area.left(), y, area.right(), y);
    }
    painter.setPen(QPen(m_colours.danger, 1, Qt::DashLine));
    painter.drawLines(limits.data(), static_cast<int>(limits.size()));
    const Legend key = scatterLegend(m_data, m_colours, !limits.empty());
    const double legendLeft =
        key.heightFor(area.width() - 60) > Legend::lineHeight || area.width() < 160 ? 6 : area.left();
    const QRectF legendRect(legendLeft, area.top() - 23, viewport().width() - legendLeft, Legend::lineHeight);
    if (key.heightFor(legendRect.width()) <= legendRect.height()) {
        key.draw(painter, legendRect, m_colours);
    }

    const std::vector<const PlotPoint*> joined = joinedPoints(m_data);
    QPolygonF line;
    std::ranges::transform(joined, std::back_inserter(line),
                           [this](const PlotPoint* point) { return positionOf(*point); });
    painter.setRenderHint(QPainter::Antialiasing);
    if (const auto off = m_data.tolerance) {
        for (const double ratio : {1 - *off, 1.0, 1 + *off}) {
            painter.setPen(QPen(m_colours.mutedText, 1, ratio == 1 ? Qt::SolidLine : Qt::DashLine));
            painter.drawLine(ratioLine(*xAxis, *yAxis, ratio));
        }
    }
    paintLines(painter, joined);
    for (const PlotPoint& point : m_data.points) {
        const bool best = m_data.line != PlotLine::ParetoFront || line.contains(positionOf(point));
        painter.setPen(point.fits ? QPen(m_colours.background, 1) : QPen(m_colours.danger, 1.5));
        painter.setBrush(!point.fits ? m_colours.background
                         : best      ? m_colours.series(point.series)
                                     : m_colours.unexplained);
        const double radius = point.fits ? pointRadius + 0.5 : pointRadius - 0.5;
        painter.drawEllipse(positionOf(point), radius, radius);
    }
    if (const auto ringed = std::ranges::find(m_data.points, m_current, &PlotPoint::id);
        ringed != m_data.points.end()) {
        painter.setPen(QPen(m_colours.accent, 1.5));
        painter.setBrush(Qt::NoBrush);
        painter.drawEllipse(positionOf(*ringed), 2 * pointRadius, 2 * pointRadius);
    }
    paintLabels(painter, joined, limits);
}

void ScatterCanvas::paintLines(QPainter& painter, const std::vector<const PlotPoint*>& joined) const {
    painter.save();
    painter.setClipRect(axisRect()->rect().adjusted(-2, -2, 2, 2));
    painter.setPen(QPen(m_colours.mutedText, 1, Qt::DashLine));
    for (const std::vector<QPointF>& guide : m_data.guides) {
        QPolygonF line;
        std::ranges::transform(guide, std::back_inserter(line), [this](QPointF point) {
            return positionOf({point.x(), point.y()});
        });
        painter.drawPolyline(line);
    }
    painter.restore();
    for (int series = 0; series < std::max<qsizetype>(1, m_data.series.size()); ++series) {
        QPolygonF line;
        for (const PlotPoint* point : joined) {
            if (point->series == series) {
                line << positionOf(*point);
            }
        }
        painter.setPen(QPen(withAlpha(m_colours.series(series), 0.6), 1.5));
        painter.drawPolyline(line);
    }
}

void ScatterCanvas::paintLabels(QPainter& painter, const std::vector<const PlotPoint*>& joined,
                                std::vector<QLineF> lines) const {
    if (m_data.line == PlotLine::ThroughAll) {
        return;
    }
    for (std::size_t index = 1; index < joined.size(); ++index) {
        lines.emplace_back(positionOf(*joined[index - 1]), positionOf(*joined[index]));
    }
    const bool namesAll = m_data.points.size() <= mostLabelledPoints;
    // The first to ask gets the room: the current point, then the front from its fastest end.
    std::vector<const PlotPoint*> labelled(joined.rbegin(), joined.rend());
    std::vector<QPointF> positions;
    for (const PlotPoint& point : m_data.points) {
        positions.push_back(positionOf(point));
        if (point.id == m_current) {
            labelled.insert(labelled.begin(), &point);
        } else if (namesAll) {
            labelled.push_back(&point);
        }
    }
    LabelPlacer placer(QRectF(axisRect()->rect()).adjusted(2, -4, 20, 0), positions, std::move(lines));
    const QFont font = chartFont(11);
    QStringList named;
    for (const PlotPoint* point : labelled) {
        if (point->label.isEmpty() || named.contains(point->label)) {
            continue;
        }
        // Points in one place share a label.
        const auto same = std::ranges::equal_range(m_data.points, placeOf(*point), {}, placeOf);
        const QString label = same.size() > 1
                                  ? QObject::tr("%1 (+%2)").arg(point->label, QString::number(same.size() - 1))
                                  : point->label;
        const QSizeF size(textWidth(label, font), 12);
        std::optional<QRectF> place = placer.place(positionOf(*point), size);
        if (const auto callout = !place && namesAll ? placer.placeApart(positionOf(*point), size) : std::nullopt) {
            painter.setPen(QPen(m_colours.mutedText, 0.75));
            painter.drawLine(callout->leader);
            place = callout->label;
        }
        if (place) {
            drawLabel(painter, *place, label, font, point->fits ? m_colours.text : m_colours.mutedText);
            std::ranges::transform(same, std::back_inserter(named), &PlotPoint::label);
        }
    }
}

} // namespace bubblescope::charts
