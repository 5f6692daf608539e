#pragma once

#include <QLineF>
#include <QRectF>

#include <optional>
#include <vector>

namespace bubblescope::charts {

/// Finds places for the labels of a plot's points, one after another.
class LabelPlacer {
public:
    LabelPlacer(const QRectF& area, std::vector<QPointF> points, std::vector<QLineF> lines)
        : m_area(area), m_points(std::move(points)), m_lines(std::move(lines)) {}

    /// Beside the point, clear of all lines and earlier labels, and plainly nearer to it than to any other.
    /// Nothing when there is no such place.
    std::optional<QRectF> place(QPointF point, QSizeF size);

    struct Callout {
        QRectF label;
        QLineF leader;
    };
    /// Further off, at the end of a line that touches no label and no other point.
    std::optional<Callout> placeApart(QPointF point, QSizeF size);

private:
    [[nodiscard]] bool isFree(const QRectF& rect) const;
    [[nodiscard]] bool isPlainlyOf(const QRectF& rect, QPointF point) const;
    [[nodiscard]] bool isClear(const QLineF& leader) const;

    QRectF m_area;
    std::vector<QPointF> m_points;
    std::vector<QLineF> m_lines;
    std::vector<QRectF> m_taken;
};

} // namespace bubblescope::charts
