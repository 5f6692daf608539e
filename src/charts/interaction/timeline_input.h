#pragma once

#include "charts/interaction/timeline_tools.h"

#include <QMenu>

class QMouseEvent;
class QWheelEvent;

namespace bubblescope::charts {

/// Turns the mouse's events on the canvas into calls of the controller and the tools.
class TimelineInput : public QObject {
public:
    TimelineInput(TimelineController& controller, TimelineTools& tools, QMenu& contextMenu);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    enum class Drag { None, Measure, Zoom, Pan, OverviewMove, OverviewRange, Blocks, Playhead };

    void press(const QMouseEvent& event);
    void drag(QPointF position);
    void release(const QMouseEvent& event);
    void click(const QMouseEvent& event);
    [[nodiscard]] Drag dragOnCharts(const QMouseEvent& event) const;
    void doubleClick(QPointF position);
    void wheel(const QWheelEvent& event);
    void point(QPointF position);
    [[nodiscard]] bool overTime(QPointF position) const;
    [[nodiscard]] bool overAxis(QPointF position) const;

    TimelineController& m_controller;
    TimelineTools& m_tools;
    const Scene& m_scene;
    QMenu& m_contextMenu;
    Drag m_drag = Drag::None;
    bool m_pressed = false;
    bool m_moved = false;
    QPointF m_pressedAt;
    Interval m_rangeAtPress;
    std::vector<Interval> m_foldsAtPress;
    double m_pixelsPerUnitAtPress = 1;
    int m_firstRowAtPress = 0;
    double m_unscrolledRows = 0; ///< What a touchpad's small steps have added up to.
};

} // namespace bubblescope::charts
