#pragma once

#include "charts/interaction/timeline_controller.h"

#include <QMenu>

class QMouseEvent;
class QWheelEvent;

namespace bubblescope::charts {

/// Turns the mouse's events on the canvas into the controller's calls.
class TimelineInput : public QObject {
public:
    TimelineInput(TimelineController& controller, QMenu& contextMenu);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    enum class Drag { None, Measure, Zoom, Pan, OverviewMove, OverviewRange };

    void press(const QMouseEvent& event);
    void drag(QPointF position);
    void release(const QMouseEvent& event);
    void click(const QMouseEvent& event);
    void doubleClick(QPointF position);
    void wheel(const QWheelEvent& event);
    void point(QPointF position);
    [[nodiscard]] bool overTime(QPointF position) const;

    TimelineController& m_controller;
    const Scene& m_scene;
    QMenu& m_contextMenu;
    Drag m_drag = Drag::None;
    bool m_pressed = false;
    bool m_moved = false;
    QPointF m_pressedAt;
    Interval m_rangeAtPress;
    int m_firstRowAtPress = 0;
    double m_unscrolledRows = 0; ///< What a touchpad's small steps have added up to.
};

} // namespace bubblescope::charts
