#pragma once

#include "charts/common/palette.h"
#include "charts/common/scale.h"
#include "simulate/timeline.h"

#include <QPainter>
#include <QPainterPath>

#include <cmath>
#include <map>

// SVG ignores clipping, so everything here and in the charts cuts its own geometry.
namespace bubblescope::charts {

/// What a chart is drawn on.
struct Surface {
    bool document = false; ///< An export: it has no overview and does not scroll.
    bool vector = false;
    double pixelRatio = 1;

    [[nodiscard]] double snapped(double position) const { return std::floor(position * pixelRatio + 0.5) / pixelRatio; }
    /// The thinnest crisp line.
    [[nodiscard]] double hairline() const { return std::max(1.0, std::floor(pixelRatio / 2)) / pixelRatio; }
};

/// Fills rectangles. A vector file gets one path for each layer and colour, a tenth the size of single shapes.
class RectBatch {
public:
    RectBatch(QPainter& painter, const Surface& surface) : m_painter(painter), m_vector(surface.vector) {}
    RectBatch(const RectBatch&) = delete;
    RectBatch& operator=(const RectBatch&) = delete;
    ~RectBatch() { flush(); }

    void fill(const QRectF& rect, const QColor& colour, int layer = 0);
    /// A border inside the rectangle, which leaves what lies there in view.
    void frame(const QRectF& rect, double width, const QColor& colour, int layer = 0);
    void flush();

private:
    QPainter& m_painter;
    bool m_vector;
    std::map<std::pair<int, QRgb>, QPainterPath> m_paths;
};

/// Text that is broken into lines of a width: between words or, failing that, anywhere.
class WrappedText {
public:
    WrappedText(QString text, const QFont& font, double width, Qt::Alignment alignment = Qt::AlignLeft);

    [[nodiscard]] double height() const { return m_lineHeight * static_cast<double>(m_lines.size()); }
    void draw(QPainter& painter, const QPointF& topLeft, const QColor& colour) const;

private:
    QStringList m_lines;
    QFont m_font;
    double m_width;
    double m_lineHeight;
    Qt::Alignment m_alignment;
};

/// A user's text without line breaks, or control characters, which XML cannot hold.
QString oneLine(std::string_view text);
QString timeText(double time, Units units);
QString memoryText(double memory, Units units);
QString percentText(double share);

QColor withAlpha(QColor colour, double alpha);
double textWidth(const QString& text, const QFont& font);
/// One line, centred vertically and elided to the rectangle.
void drawLabel(QPainter& painter, const QRectF& rect, const QString& text, const QFont& font, const QColor& colour,
               Qt::Alignment alignment = Qt::AlignLeft);
/// The part of the arrow that lies between the area's left and right edges.
void drawArrow(QPainter& painter, QLineF line, const QRectF& area, const QColor& colour, double width);
void drawOutline(QPainter& painter, const QRectF& rect, const QPen& pen);

} // namespace bubblescope::charts
