#include "charts/interaction/playhead.h"

namespace bubblescope::charts {

Playhead::Playhead(TimelineController& controller) : m_controller(controller) {
    m_ticks.setInterval(33);
    connect(&m_ticks, &QTimer::timeout, this, &Playhead::advance);
    connect(&controller, &TimelineController::tracksReplaced, &m_ticks, &QTimer::stop);
}

void Playhead::playOrPause() {
    const Scene& scene = m_controller.scene();
    if (isPlaying() || scene.tracks.empty()) {
        return m_ticks.stop();
    }
    const Interval range = scene.visibleRange();
    if (!scene.playhead || *scene.playhead < range.start || *scene.playhead >= range.end) {
        m_controller.setPlayhead(range.start);
    }
    m_sinceTick.start();
    m_ticks.start();
}

void Playhead::placeAt(double time) {
    m_ticks.stop();
    const Interval range = m_controller.scene().visibleRange();
    m_controller.setPlayhead(std::clamp(time, range.start, range.end));
}

void Playhead::remove() {
    m_ticks.stop();
    m_controller.setPlayhead(std::nullopt);
}

void Playhead::advance() {
    constexpr double millisecondsToCross = 15'000;
    const Scale& time = m_controller.scene().frame.time;
    const double pixel = time.clampedPixel(m_controller.scene().playhead.value_or(0)) +
                         (time.to - time.from) * static_cast<double>(m_sinceTick.restart()) / millisecondsToCross;
    pixel >= time.to ? placeAt(time.values.end) : m_controller.setPlayhead(time.value(pixel));
}

} // namespace bubblescope::charts
