#pragma once

#include "charts/common/palette.h"
#include "charts/timeline/view_state.h"
#include "evaluate/evaluation.h"

#include <QWidget>

class QMenu;
class QScrollBar;

namespace bubblescope {

namespace charts {
class TimelineController;
struct TimelineTools;
} // namespace charts

/// The Gantt chart, the bubble bars on its rows and the memory charts, with their controls.
class TimelineView : public QWidget {
    Q_OBJECT

public:
    explicit TimelineView(QWidget* parent = nullptr);
    ~TimelineView() override;

    /// Several are stacked on one time axis, and memory is the first one's. None clears the charts.
    /// The zoom and the selected action stay where they still apply.
    void setEvaluations(const std::vector<std::shared_ptr<const Evaluation>>& evaluations);
    /// For a result that no longer matches the input.
    void setDimmed(bool dimmed);
    void setChartPalette(const Palette& palette);
    /// Gives the Gantt chart the room of the controls and the other charts.
    void setChartOnly(bool chartOnly);

    [[nodiscard]] const ViewState& viewState() const;
    void setViewState(const ViewState& state);

    /// Every command in menu order, with separators and submenus. Each has an object name and a status tip, and
    /// most a shortcut, which works while the charts have the focus.
    [[nodiscard]] QMenu* commandMenu() const { return m_menu; }
    /// By object name: zoomIn, zoomOut, zoomToFit, zoomToSelection, criticalPath, goTo and the menu's others.
    [[nodiscard]] QAction* command(const QString& name) const;

    [[nodiscard]] charts::TimelineController& controller() const { return *m_controller; }

    [[nodiscard]] charts::TimelineTools& tools() const { return *m_tools; }

    /// Selects and shows an action ("3B7") or a rank ("rank 12"), or runs a command ("#addNote"). False when there is
    /// none.
    bool goTo(const QString& name);

signals:
    /// Escaped rich text; empty when nothing is selected. Its links are names for goTo().
    void selectionChanged(const QString& html);
    void viewChanged();

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    QWidget* makeControls();
    QWidget* makeFinder();
    QScrollBar* makeScrollBar();
    void updateScrollBar();

    charts::TimelineController* m_controller = nullptr;
    std::unique_ptr<charts::TimelineTools> m_tools;
    QMenu* m_menu = nullptr;
    QScrollBar* m_scrollBar = nullptr;
};

} // namespace bubblescope
