#pragma once

#include "charts/common/table_model.h"
#include "charts/plots/scatter_plot.h"
#include "gui/document/document.h"
#include "optimize/compare/compare.h"
#include "optimize/compare/sweep.h"

namespace Ui { // NOLINT(readability-identifier-naming)
class ComparePanel;
}

namespace bubblescope {

/// A table and plots of the project's scenarios, of every schedule, or of a sweep of one setting.
class ComparePanel : public QWidget {
    Q_OBJECT
public:
    explicit ComparePanel(Document& document, QWidget* parent = nullptr);
    ~ComparePanel() override;

    void setChartPalette(const Palette& colours);
    void compareSchedules();
    /// Puts the focus on the setting to sweep.
    void offerSweep();

    /// For a report: the last comparison of schedules or sweep if it is of the current scenario, else the scenarios'.
    [[nodiscard]] Comparison comparison() const;

signals:
    /// Timelines to show in place of the current scenario's; none to go back to that.
    void stackRequested(const std::vector<std::shared_ptr<const bubblescope::Evaluation>>& evaluations);

protected:
    void showEvent(QShowEvent* event) override;

private:
    void makeTable();
    void makeSweepControls();
    void makeSaveMenu();
    void runSweep();
    void run(const ComparisonRequest& request);
    void restore();
    [[nodiscard]] bool isOfCurrentSettings() const;
    void display(Comparison comparison);
    void refresh();

    void updateControls();

    [[nodiscard]] std::vector<int> selectedVariants() const;
    void stack();
    void openSelected();
    void savePlot(const QString& suffix);

    Document& m_document;
    std::unique_ptr<Ui::ComparePanel> m_ui;

    std::array<ScatterPlot*, 3> m_plots{};
    Palette m_colours = Palette::of(Theme::Light);
    Comparison m_comparison;
    Scenario m_compared; ///< What the schedules or the sweep started from.
};

} // namespace bubblescope
