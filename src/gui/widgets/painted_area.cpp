#include "gui/widgets/painted_area.h"

#include "gui/shell/theme.h"
#include "gui/widgets/plain_text.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>

namespace bubblescope {

void PaintedArea::setDrawing(Draw draw, Describe describe) {
    m_draw = std::move(draw);
    m_describe = std::move(describe);
    setVisible(static_cast<bool>(m_draw));
    update();
}

bool PaintedArea::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip || !m_describe) {
        return QWidget::event(event);
    }
    const auto* help = static_cast<QHelpEvent*>(event);
    const QString text = m_describe(rect(), help->pos());
    QToolTip::showText(help->globalPos(), text.isEmpty() ? text : asToolTip(text), this);
    return true;
}

void PaintedArea::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    Palette colours = Palette::of(themeOf(palette()));
    colours.background = palette().color(QPalette::Window);
    if (m_draw) {
        m_draw(painter, rect(), colours);
    }
}

} // namespace bubblescope
