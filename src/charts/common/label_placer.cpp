#include "charts/common/label_placer.h"

#include <algorithm>
#include <cmath>

namespace bubblescope::charts {
namespace {

double distanceBetween(const QRectF& rect, QPointF point) {
    return std::hypot(point.x() - std::clamp(point.x(), rect.left(), rect.right()),
                      point.y() - std::clamp(point.y(), rect.top(), rect.bottom()));
}

/// A line that passes through a rectangle cuts one of its diagonals.
bool runsThrough(const QLineF& line, const QRectF& rect) {
    return line.intersects({rect.topLeft(), rect.bottomRight()}) == QLineF::BoundedIntersection ||
           line.intersects({rect.topRight(), rect.bottomLeft()}) == QLineF::BoundedIntersection;
}

} // namespace

std::optional<QRectF> LabelPlacer::place(QPointF point, QSizeF size) {
    const double left = -size.width();
    const double up = -size.height();
    for (const QPointF offset :
         {QPointF(10, up / 2), QPointF(left - 10, up / 2), QPointF(left - 7, 3), QPointF(7, up - 3), QPointF(7, 3),
          QPointF(left - 7, up - 3), QPointF(left / 2, 8), QPointF(left / 2, up - 8), QPointF(left + 6, 8),
          QPointF(-6, up - 8), QPointF(-6, 8), QPointF(left + 6, up - 8)}) {
        if (const QRectF rect(point + offset, size); isFree(rect) && isPlainlyOf(rect, point)) {
            m_taken.push_back(rect);
            return rect;
        }
    }
    return std::nullopt;
}

std::optional<LabelPlacer::Callout> LabelPlacer::placeApart(QPointF point, QSizeF size) {
    for (const double length : {24, 40, 60}) {
        for (const double degrees : {270, 90, 240, 300, 120, 60, 210, 330, 150, 30}) {
            const QLineF reach = QLineF::fromPolar(length, degrees).translated(point);
            const QLineF leader(reach.pointAt(6 / length), reach.p2());
            const double share = std::abs(reach.dx()) < 1 ? 0.5 : reach.dx() < 0 ? 1 : 0;
            const QRectF rect(reach.p2() - QPointF(share * size.width(), reach.dy() < 0 ? size.height() + 1 : -1),
                              size);
            if (isFree(rect) && isClear(leader)) {
                m_taken.push_back(rect);
                m_lines.push_back(leader);
                return Callout{rect, leader};
            }
        }
    }
    return std::nullopt;
}

bool LabelPlacer::isFree(const QRectF& rect) const {
    return m_area.contains(rect) &&
           std::ranges::none_of(m_points, [&](QPointF any) { return distanceBetween(rect, any) < 7; }) &&
           std::ranges::none_of(m_lines,
                                [&](const QLineF& line) { return runsThrough(line, rect.adjusted(-2, 0, 2, 0)); }) &&
           std::ranges::none_of(m_taken,
                                [&](const QRectF& other) { return other.adjusted(-8, -1, 8, 1).intersects(rect); });
}

bool LabelPlacer::isPlainlyOf(const QRectF& rect, QPointF point) const {
    const double own = distanceBetween(rect, point);
    // Only a point that all but coincides with its own may be as near.
    return std::ranges::none_of(m_points, [&](QPointF other) {
        return distanceBetween(rect, other) < own + std::min(4.0, QLineF(point, other).length() / 2 - 2);
    });
}

bool LabelPlacer::isClear(const QLineF& leader) const {
    return std::ranges::none_of(m_taken, [&](const QRectF& label) { return runsThrough(leader, label); }) &&
           std::ranges::none_of(m_points, [&](QPointF any) {
               return runsThrough(leader, {any - QPointF(4, 4), QSizeF(8, 8)});
           });
}

} // namespace bubblescope::charts
