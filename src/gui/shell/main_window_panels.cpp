#include "charts/interaction/timeline_controller.h"
#include "charts/interaction/timeline_view.h"
#include "gui/dialogs/balance_dialog.h"
#include "gui/dialogs/calibration_dialog.h"
#include "gui/panels/cluster_panel.h"
#include "gui/panels/compare_panel.h"
#include "gui/panels/estimate_panel.h"
#include "gui/panels/problems_panel.h"
#include "gui/panels/search_panel.h"
#include "gui/panels/selection_panel.h"
#include "gui/panels/sharding_panel.h"
#include "gui/panels/synthesis_panel.h"
#include "gui/panels/trace_panel.h"
#include "gui/setup/stage_grid.h"
#include "gui/shell/chart_area.h"
#include "gui/shell/main_window.h"
#include "gui/shell/panel_tabs.h"
#include "ui_main_window.h"

namespace bubblescope {
namespace {

bool hasTransformerCosts(const Scenario& scenario) {
    return costSourceOf(scenario) == CostSource::Model;
}

template <class Panel>
Panel* following(const Appearance& appearance, Panel* panel) {
    panel->setChartPalette(appearance.colours());
    QObject::connect(&appearance, &Appearance::changed, panel, &Panel::setChartPalette);
    return panel;
}

} // namespace

void MainWindow::mountPanels() {
    m_grid = m_panels->add(new StageGrid(m_document), tr("Stages"));
    auto* problems = m_panels->add(new ProblemsPanel(m_document), tr("Problems"));
    m_panels->setProblemsPanel(problems);
    connect(problems, &ProblemsPanel::keyChosen, this, &MainWindow::reveal);
    connect(m_charts, &ChartArea::problemsRequested, this, [this, problems] { showPanel(problems); });

    connect(m_panels, &QTabWidget::currentChanged, this,
            [this, firstTall = m_panels->count()](int index) { m_layout.setPanelsTall(index >= firstTall); });

    m_compare = m_panels->add(following(m_appearance, new ComparePanel(m_document)), tr("Compare"));
    connect(m_compare, &ComparePanel::stackRequested, m_charts, &ChartArea::showInstead);
    on(m_ui->compareSchedules, [this] {
        showPanel(m_compare);
        m_compare->compareSchedules();
    });
    on(m_ui->sweep, [this] {
        showPanel(m_compare);
        m_compare->offerSweep();
    });

    m_panels->add(new EstimatePanel(m_document), tr("Estimate"), EstimatePanel::appliesTo);
    m_keyHomes["estimator.placements"] =
        m_panels->add(new ShardingPanel(m_document), tr("Sharding"), EstimatePanel::appliesTo);
    m_keyHomes["cluster.groups"] = m_panels->add(new ClusterPanel(m_document), tr("Cluster"), EstimatePanel::appliesTo);

    auto* trace = m_panels->add(new TracePanel(m_document), tr("Trace"), TracePanel::appliesTo);
    m_keyHomes["measured"] = trace;
    connect(trace, &TracePanel::blockChosen, this, [this](BlockRef block) {
        m_charts->timeline().controller().selectAndReveal({charts::Target::Kind::Block, 0, block.rank, block.index});
    });
    connect(&m_opener, &Opener::traceOpened, this, [this, trace] { showPanel(trace); });
}

void MainWindow::mountOptimisers() {
    auto* synthesis = m_panels->add(following(m_appearance, new SynthesisPanel(m_document)), tr("Synthesis"));
    on(m_ui->synthesise, [this, synthesis] {
        showPanel(synthesis);
        synthesis->start();
    });

    auto* layouts =
        m_panels->add(following(m_appearance, new SearchPanel(m_document)), tr("Search"), hasTransformerCosts);
    connect(layouts, &SearchPanel::keyChosen, this, &MainWindow::reveal);
    on(m_ui->search, [this, layouts] {
        showPanel(layouts);
        layouts->start();
    });

    on(m_ui->balance, [this] { askAndBalance(m_document, this); });
    on(m_ui->sensitivity, [this] {
        m_ui->showPanels->setChecked(true);
        m_selection->measureSensitivity();
    });
    on(m_ui->calibrate, [this] { CalibrationDialog(m_document, this).exec(); });
    on(m_ui->cancelJobs, [this] { m_document.jobs().cancel(); });
}

} // namespace bubblescope
