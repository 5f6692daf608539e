#include "charts/common/drawing.h"

#include <QRegularExpression>
#include <QTextLayout>

namespace bubblescope::charts {

void RectBatch::fill(const QRectF& rect, const QColor& colour, int layer) {
    if (rect.isEmpty()) {
        return;
    }
    if (m_vector) {
        m_paths[{layer, colour.rgba()}].addRect(rect);
    } else {
        m_painter.fillRect(rect, colour);
    }
}

void RectBatch::frame(const QRectF& rect, double width, const QColor& colour, int layer) {
    const QSizeF level(rect.width(), std::min(width, rect.height()));
    const QSizeF upright(std::min(width, rect.width()), rect.height());
    fill({rect.topLeft(), level}, colour, layer);
    fill({rect.bottomLeft() - QPointF(0, level.height()), level}, colour, layer);
    fill({rect.topLeft(), upright}, colour, layer);
    fill({rect.topRight() - QPointF(upright.width(), 0), upright}, colour, layer);
}

void RectBatch::flush() {
    for (auto& [key, path] : m_paths) {
        path.setFillRule(Qt::WindingFill);
        m_painter.fillPath(path, QColor::fromRgba(key.second));
    }
    m_paths.clear();
}

WrappedText::WrappedText(QString text, const QFont& font, double width, Qt::Alignment alignment)
    : m_font(font), m_width(width), m_lineHeight(std::round(font.pixelSize() * 1.35)), m_alignment(alignment) {
    // No name or message, however long, may push the charts off their page.
    constexpr qsizetype longest = 1200;
    constexpr qsizetype mostLines = 8;
    text.truncate(longest);
    QTextLayout layout(text, font);
    QTextOption option;
    option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    layout.setTextOption(option);
    layout.beginLayout();
    for (QTextLine line = layout.createLine(); line.isValid() && m_lines.size() < mostLines;
         line = layout.createLine()) {
        line.setLineWidth(width);
        m_lines << text.mid(line.textStart(), m_lines.size() + 1 < mostLines ? line.textLength() : -1).trimmed();
    }
    layout.endLayout();
    if (text.size() == longest) {
        m_lines.back() += QStringLiteral("…");
    }
}

void WrappedText::draw(QPainter& painter, const QPointF& topLeft, const QColor& colour) const {
    QRectF rect(topLeft, QSizeF(m_width, m_lineHeight));
    for (const QString& line : m_lines) {
        drawLabel(painter, rect, line, m_font, colour, m_alignment);
        rect.translate(0, m_lineHeight);
    }
}

QString oneLine(std::string_view text) {
    static const QRegularExpression unprintable(QStringLiteral("[\\p{Cc}\\x{FFFE}\\x{FFFF}]"));
    return QString::fromUtf8(text.data(), std::ssize(text)).replace(unprintable, QStringLiteral(" ")).simplified();
}

QString timeText(double time, Units units) {
    return QString::fromStdString(formatTime(time, units));
}

QString memoryText(double memory, Units units) {
    return QString::fromStdString(formatMemory(memory, units));
}

QString percentText(double share) {
    return QString::fromStdString(formatPercent(share));
}

QColor withAlpha(QColor colour, double alpha) {
    colour.setAlphaF(static_cast<float>(alpha));
    return colour;
}

double textWidth(const QString& text, const QFont& font) {
    return QFontMetricsF(font).horizontalAdvance(text);
}

void drawLabel(QPainter& painter, const QRectF& rect, const QString& text, const QFont& font, const QColor& colour,
               Qt::Alignment alignment) {
    const QFontMetricsF metrics(font);
    QString shown = text;
    double width = metrics.horizontalAdvance(shown);
    if (width > rect.width() + 0.5) {
        shown = metrics.elidedText(text, Qt::ElideRight, rect.width());
        width = metrics.horizontalAdvance(shown);
    }
    double left = rect.left();
    if (alignment != Qt::AlignLeft) {
        left += (rect.width() - width) / (alignment == Qt::AlignRight ? 1 : 2);
    }
    painter.setFont(font);
    painter.setPen(colour);
    painter.drawText(QPointF(left, std::round(rect.center().y() + metrics.capHeight() / 2)), shown);
}

void drawArrow(QPainter& painter, QLineF line, const QRectF& area, const QColor& colour, double width) {
    if (std::max(line.x1(), line.x2()) < area.left() || std::min(line.x1(), line.x2()) > area.right()) {
        return;
    }
    const auto inside = [&](QPointF point) {
        const double x = std::clamp(point.x(), area.left(), area.right());
        return x == point.x() ? point : line.pointAt((x - line.x1()) / line.dx());
    };
    const bool headShows = inside(line.p2()) == line.p2();
    line = {inside(line.p1()), inside(line.p2())};
    if (line.length() < 1) {
        return;
    }
    const double head = headShows ? std::min(3.5 + 2 * width, line.length() * 0.6) : 0;
    const QPointF along = (line.p2() - line.p1()) * (head / line.length());
    const QPointF across(-along.y() * 0.45, along.x() * 0.45);
    const QPointF neck = line.p2() - along;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(colour, width, Qt::SolidLine, Qt::FlatCap));
    painter.drawLine(line.p1(), neck);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    painter.drawPolygon(QPolygonF({line.p2(), neck + across, neck - across}));
    painter.restore();
}

void drawOutline(QPainter& painter, const QRectF& rect, const QPen& pen) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(pen);
    painter.setBrush(Qt::NoBrush);
    painter.drawRoundedRect(rect, 1.5, 1.5);
    painter.restore();
}

} // namespace bubblescope::charts
