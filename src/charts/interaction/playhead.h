#pragma once

#include "charts/interaction/timeline_controller.h"

#include <QElapsedTimer>
#include <QTimer>

namespace bubblescope::charts {

/// Plays the visible part of the step.
class Playhead : public QObject {
public:
    explicit Playhead(TimelineController& controller);

    [[nodiscard]] bool isPlaying() const { return m_ticks.isActive(); }
    void playOrPause();
    /// Stops, and stands at that time.
    void placeAt(double time);
    void remove();

private:
    void advance();

    TimelineController& m_controller;
    QTimer m_ticks;
    QElapsedTimer m_sinceTick;
};

} // namespace bubblescope::charts
