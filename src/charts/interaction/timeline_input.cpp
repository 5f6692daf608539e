#include "charts/interaction/timeline_input.h"

#include "charts/common/captions.h"
#include "charts/common/descriptions.h"
#include "charts/interaction/picking.h"
#include "charts/interaction/timeline_commands.h"
#include "charts/timeline/highlights.h"

#include <QApplication>
#include <QMouseEvent>
#include <QToolTip>

namespace bubblescope::charts {
namespace {

Interval draggedRange(const Scale& scale, double from, double to) {
    const auto timeAt = [&](double x) { return std::clamp(scale.value(x), scale.values.start, scale.values.end); };
    return {timeAt(std::min(from, to)), timeAt(std::max(from, to))};
}

} // namespace

TimelineInput::TimelineInput(TimelineController& controller, TimelineTools& tools, QMenu& contextMenu)
    : QObject(&controller), m_controller(controller), m_tools(tools), m_scene(controller.scene()),
      m_contextMenu(contextMenu) {
    controller.canvas().installEventFilter(this);
}

bool TimelineInput::eventFilter(QObject* watched, QEvent* event) {
    switch (event->type()) {
    case QEvent::MouseButtonPress:
        press(*static_cast<QMouseEvent*>(event));
        return true;
    case QEvent::MouseMove:
        if (const auto& mouse = *static_cast<QMouseEvent*>(event); m_pressed && mouse.buttons() != Qt::NoButton) {
            drag(mouse.position());
        } else {
            point(mouse.position());
        }
        return true;
    case QEvent::MouseButtonRelease:
        release(*static_cast<QMouseEvent*>(event));
        return true;
    case QEvent::MouseButtonDblClick:
        doubleClick(static_cast<QMouseEvent*>(event)->position());
        return true;
    case QEvent::Wheel:
        wheel(*static_cast<QWheelEvent*>(event));
        return true;
    case QEvent::NativeGesture:
        if (const auto& gesture = *static_cast<QNativeGestureEvent*>(event);
            gesture.gestureType() == Qt::ZoomNativeGesture) {
            m_controller.zoom(std::exp(gesture.value()));
        }
        return true;
    case QEvent::Leave:
        m_controller.hover({}, std::nullopt);
        return false;
    case QEvent::ToolTip: {
        const auto& help = *static_cast<QHelpEvent*>(event);
        QToolTip::showText(help.globalPos(), describe(m_scene, targetAt(m_scene, help.pos()), Depth::Tooltip),
                           &m_controller.canvas(), QRect(help.pos() - QPoint(2, 2), QSize(5, 5)));
        return true;
    }
    case QEvent::ContextMenu:
        // The right button also drags, so its menu waits for the release.
        if (const auto& menu = *static_cast<QContextMenuEvent*>(event); menu.reason() != QContextMenuEvent::Mouse) {
            m_contextMenu.popup(menu.globalPos());
        }
        return true;
    default:
        return QObject::eventFilter(watched, event);
    }
}

bool TimelineInput::overTime(QPointF position) const {
    const QRectF charts = m_scene.frame.gantt.united(m_scene.frame.memory);
    return !charts.isEmpty() && charts.adjusted(0, 0, 0, 22).contains(position);
}

bool TimelineInput::overAxis(QPointF position) const {
    const QRectF& gantt = m_scene.frame.gantt;
    return !gantt.isEmpty() && QRectF(gantt.bottomLeft(), QSizeF(gantt.width(), 22)).contains(position);
}

void TimelineInput::point(QPointF position) {
    const Target target = targetAt(m_scene, position);
    m_controller.hover(target, overTime(position) ? m_scene.frame.time.value(position.x()) : std::optional<double>());
    m_controller.canvas().setCursor(target.kind == Target::Kind::Break || target.kind == Target::Kind::Mark
                                        ? Qt::PointingHandCursor
                                    : overAxis(position) ? Qt::SizeHorCursor
                                                         : Qt::ArrowCursor);
}

TimelineInput::Drag TimelineInput::dragOnCharts(const QMouseEvent& event) const {
    if (event.button() == Qt::RightButton || event.modifiers().testFlag(Qt::ShiftModifier)) {
        return Drag::Pan;
    }
    if (event.button() == Qt::MiddleButton || event.modifiers().testFlag(Qt::ControlModifier)) {
        return Drag::Zoom;
    }
    if (event.modifiers().testFlag(Qt::AltModifier)) {
        return Drag::Measure;
    }
    return overAxis(m_pressedAt)                                   ? Drag::Playhead
           : m_tools.order.canDrag(targetAt(m_scene, m_pressedAt)) ? Drag::Blocks
                                                                   : Drag::Measure;
}

void TimelineInput::press(const QMouseEvent& event) {
    m_tools.order.cancelDrag();
    m_controller.canvas().setFocus(Qt::MouseFocusReason);
    m_pressed = true;
    m_moved = false;
    m_pressedAt = event.position();
    m_rangeAtPress = m_scene.visibleRange();
    m_foldsAtPress = m_scene.frame.folds;
    m_pixelsPerUnitAtPress = m_scene.frame.time.pixelsPerUnit();
    m_firstRowAtPress = m_scene.frame.firstRow;
    if (m_scene.frame.overview.contains(m_pressedAt) && event.button() == Qt::LeftButton) {
        const Scale scale = overviewScale(m_scene);
        const bool onWindow = m_scene.view.range && m_pressedAt.x() >= scale.pixel(m_rangeAtPress.start) - 4 &&
                              m_pressedAt.x() <= scale.pixel(m_rangeAtPress.end) + 4;
        m_drag = onWindow ? Drag::OverviewMove : Drag::OverviewRange;
    } else {
        m_drag = overTime(m_pressedAt) ? dragOnCharts(event) : Drag::None;
    }
}

void TimelineInput::drag(QPointF position) {
    const QPointF moved = position - m_pressedAt;
    if (!m_moved && moved.manhattanLength() < 4) {
        return;
    }
    if (const Target held = targetAt(m_scene, m_pressedAt);
        !std::exchange(m_moved, true) && m_drag == Drag::Blocks && m_tools.order.canDrag(held)) {
        m_controller.canvas().setCursor(Qt::ClosedHandCursor);
        m_tools.order.beginDrag(held);
    }
    const Frame& frame = m_scene.frame;
    switch (m_drag) {
    case Drag::Measure:
    case Drag::Zoom:
        m_controller.hover({}, std::nullopt);
        m_controller.measure(draggedRange(frame.time, m_pressedAt.x(), position.x()));
        break;
    case Drag::Pan:
        m_controller.canvas().setCursor(Qt::ClosedHandCursor);
        m_controller.shift(m_rangeAtPress, -moved.x() / m_pixelsPerUnitAtPress, m_foldsAtPress);
        m_controller.scrollRows(m_firstRowAtPress - static_cast<int>(moved.y() / std::max(frame.rowHeight, 1.0)) -
                                frame.firstRow);
        break;
    case Drag::OverviewMove:
        m_controller.shift(m_rangeAtPress, moved.x() / overviewScale(m_scene).pixelsPerUnit(), {});
        break;
    case Drag::OverviewRange:
        if (std::abs(moved.x()) >= 2) {
            m_controller.showRange(draggedRange(overviewScale(m_scene), m_pressedAt.x(), position.x()));
        }
        break;
    case Drag::Blocks:
        m_tools.order.dragTo(frame.time.value(position.x()));
        break;
    case Drag::Playhead:
        m_controller.hover({}, std::nullopt);
        m_tools.playhead.placeAt(frame.time.value(position.x()));
        break;
    case Drag::None:
        break;
    }
}

void TimelineInput::release(const QMouseEvent& event) {
    if (!std::exchange(m_pressed, false)) {
        return;
    }
    m_controller.canvas().unsetCursor();
    if (!m_moved) {
        click(event);
    } else if (m_drag == Drag::Blocks) {
        m_tools.order.drop();
    } else if (m_drag == Drag::Zoom && m_scene.measure) {
        m_controller.jumpToRange(*m_scene.measure);
        m_controller.select({});
    }
}

void TimelineInput::click(const QMouseEvent& event) {
    if (m_drag == Drag::OverviewMove || m_drag == Drag::OverviewRange) {
        const double middle = overviewScale(m_scene).value(event.position().x());
        m_controller.jumpToRange({middle - m_rangeAtPress.length() / 2, middle + m_rangeAtPress.length() / 2});
        return;
    }
    Target target = targetAt(m_scene, event.position());
    if (target.kind == Target::Kind::Memory) {
        target.kind = Target::Kind::Rank;
    }
    const GanttRow* row = m_scene.frame.rowAt(event.position().y());
    if (event.button() == Qt::RightButton) {
        if (!m_scene.measure && m_scene.alsoSelected.empty() && target.kind != Target::Kind::Break) {
            m_controller.select(target);
        }
        m_contextMenu.popup(event.globalPosition().toPoint());
        return;
    }
    if (m_scene.arrowFrom) {
        return m_tools.marks.endArrow(target);
    }
    if (target.kind == Target::Kind::Break) {
        return m_controller.changeView([](ViewState& view) { view.folded = false; });
    }
    if (m_drag == Drag::Playhead) {
        return m_tools.playhead.placeAt(m_scene.frame.time.value(event.position().x()));
    }
    if (row != nullptr && disclosureRect(m_scene, *row).contains(event.position())) {
        return m_controller.toggleLanes(row->rank);
    }
    if (event.modifiers().testAnyFlags(Qt::ShiftModifier | Qt::ControlModifier)) {
        return m_controller.extendSelection(target, event.modifiers().testFlag(Qt::ShiftModifier));
    }
    m_controller.select(target);
    if (event.button() == Qt::MiddleButton) {
        m_controller.zoomToSelection();
    } else if (const auto cause = causeOfGap(m_scene, target)) {
        m_controller.reveal({Target::Kind::Block, target.track, cause->rank, cause->index}, 0);
    }
}

void TimelineInput::doubleClick(QPointF position) {
    const Target target = targetAt(m_scene, position);
    const GanttRow* row = m_scene.frame.rowAt(position.y());
    if (row != nullptr && disclosureRect(m_scene, *row).contains(position)) {
        m_controller.toggleLanes(row->rank);
    } else if (m_scene.frame.header.contains(position)) {
        m_tools.marks.editTitle();
    } else if (target.kind == Target::Kind::Rank) {
        m_controller.togglePin(target.rank);
    } else if (m_scene.spanOf(target) || target.kind == Target::Kind::Mark || target.kind == Target::Kind::Stuck) {
        m_controller.select(target);
        openSelection(m_controller, m_tools);
    } else if (!overAxis(position)) {
        m_controller.jumpToRange(m_scene.extent());
    }
}

void TimelineInput::wheel(const QWheelEvent& event) {
    const QPointF notches = QPointF(event.angleDelta()) / QWheelEvent::DefaultDeltasPerStep;
    const bool sideways = std::abs(notches.x()) > std::abs(notches.y());
    const double amount = sideways ? notches.x() : notches.y();
    point(event.position());
    if (sideways || event.modifiers().testFlag(Qt::ShiftModifier)) {
        m_controller.pan(-0.1 * amount);
    } else if (event.modifiers().testFlag(Qt::ControlModifier) || m_scene.frame.lastFirstRow == 0) {
        m_controller.zoom(std::pow(1.3, amount));
    } else {
        m_unscrolledRows -= amount * QApplication::wheelScrollLines();
        const auto rows = static_cast<int>(m_unscrolledRows);
        m_unscrolledRows -= rows;
        m_controller.scrollRows(rows);
    }
}

} // namespace bubblescope::charts
