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
    void setGhost(std::shared_ptr<const Evaluation> ghost);
    void setChartOnly(bool chartOnly);
    void setEditable(bool editable) { m_scene.editable = editable; }
    /// Shows another result in the subject's place, with the same actions selected.
    void replaceSubject(std::shared_ptr<const Evaluation> evaluation);
    /// While there is a drag, the arrangement stays as it was.
    void setDrag(std::optional<BlockDrag> drag);
    void setArrowStart(std::optional<Target> block);
    void setPlayhead(std::optional<double> time);
    void changeView(const std::function<void(ViewState&)>& change);

    void showRange(const Interval& range);
    /// As showRange(), but zoomBack() undoes it.
    void jumpToRange(const Interval& range);
    void zoomBack();
    /// Above 1 zooms in. The time at the pointer stays put, else the selection's, else the middle.
    void zoom(double factor);
    void pan(double shareOfWidth);
    /// Shows `range` moved along the axis as `folds` shorten it.
    void shift(const Interval& range, double by, const std::vector<Interval>& folds);
    void zoomToSelection();
    void scrollRows(int rows);
    void scaleRows(double factor);
    void togglePin(int rank);
    void toggleLanes(int rank);
    /// Opens the block's rank, and zooms in until its layers show.
    void lookInside(const Target& block);

    void hover(const Target& target, std::optional<double> time);
    void select(const Target& target);
    /// Adds a block of the selected block's rank to the selection or takes it out; or adds all blocks up to it.
    void extendSelection(const Target& block, bool withThoseBetween);
    /// Selects the target, and scrolls and zooms as far as it takes to see it.
    void selectAndReveal(const Target& target);
    void reveal(const Target& target, double leastPixels);
    void measure(const Interval& range);

signals:
    void viewChanged();
    /// Not emitted by replaceSubject().
    void tracksReplaced();
    void selectionChanged(const QString& html);

private:
    void keepingSelection(const std::function<void()>& changeTracks);
    void selectBlocks(const Target& target, std::set<int> others);
    /// The range is in the time that is left when the folds are taken out.
    void showFoldedRange(const Interval& range, const std::vector<Interval>& folds);

    TimelinePlot* m_plot;
    Scene& m_scene;
    std::vector<std::optional<Interval>> m_history;
};

} // namespace bubblescope::charts
