#pragma once

#include "charts/common/palette.h"

#include <QWidget>

#include <functional>

namespace bubblescope {

/// Shows a drawing that needs no interaction beyond a tool tip.
class PaintedArea : public QWidget {
    Q_OBJECT
public:
    using Draw = std::function<void(QPainter&, const QRectF&, const Palette&)>;
    using Describe = std::function<QString(const QRectF&, const QPointF&)>;

    explicit PaintedArea(QWidget* parent = nullptr) : QWidget(parent) {}

    /// It hides itself while there is nothing to draw.
    void setDrawing(Draw draw, Describe describe = {});

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    Draw m_draw;
    Describe m_describe;
};

} // namespace bubblescope
