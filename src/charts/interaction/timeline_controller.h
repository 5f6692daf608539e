#pragma once

#include "charts/timeline/scene.h"

#include <QObject>

namespace bubblescope::charts {

class TimelinePlot;

/// Every change to what the timeline shows, whether the mouse, a key or the window asks for it.
class TimelineController : public QObject {
    Q_OBJECT

public:
    /// Makes the plot, as a child of the same parent.
    explicit TimelineController(QWidget* parent);

    [[nodiscard]] QWidget& canvas() const;
    [[nodiscard]] const Scene& scene() const { return m_scene; }

    void setTracks(std::vector<Track> tracks);
    void setPalette(const Palette& palette);
    void setDimmed(bool dimmed);
    void changeView(const std::function<void(ViewState&)>& change);

    void showRange(const Interval& range);
    /// As showRange(), but zoomBack() undoes it.
    void jumpToRange(const Interval& range);
    void zoomBack();
    /// Above 1 zooms in. The time at the pointer stays put, else the selection's, else the middle.
    void zoom(double factor);
    void pan(double shareOfWidth);
    void zoomToSelection();
    void scrollRows(int rows);
    void scaleRows(double factor);
    void togglePin(int rank);

    void hover(const Target& target, std::optional<double> time);
    void select(const Target& target);
    /// Selects the target, and scrolls and zooms as far as it takes to see it.
    void selectAndReveal(const Target& target);
    void reveal(const Target& target, double leastPixels);
    void measure(const Interval& range);

signals:
    void viewChanged();
    void selectionChanged(const QString& html);

private:
    TimelinePlot* m_plot;
    Scene& m_scene;
    std::vector<std::optional<Interval>> m_history;
};

} // namespace bubblescope::charts
