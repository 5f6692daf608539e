#include "charts/interaction/timeline_controller.h"
#include "charts/interaction/timeline_tools.h"
#include "charts/interaction/timeline_view.h"
#include "gui/dialogs/balance_dialog.h"
#include "gui/dialogs/calibration_dialog.h"
#include "gui/panels/advice_panel.h"
#include "gui/panels/cluster_panel.h"
#include "gui/panels/compare_panel.h"
#include "gui/panels/estimate_panel.h"
#include "gui/panels/layer_panel.h"
#include "gui/panels/memory_panel.h"
#include "gui/panels/problems_panel.h"
#include "gui/panels/run_panel.h"
#include "gui/panels/scaling_panel.h"
#include "gui/panels/search_panel.h"
#include "gui/panels/selection_panel.h"
#include "gui/panels/sharding_panel.h"
#include "gui/panels/synthesis_panel.h"
#include "gui/panels/trace_panel.h"
#include "gui/setup/stage_grid.h"
#include "gui/shell/chart_area.h"
#include "gui/shell/headline.h"
#include "gui/shell/main_window.h"
#include "gui/shell/panel_tabs.h"
#include "gui/shell/theme.h"
#include "ui_main_window.h"

namespace bubblescope {
namespace {

bool hasTransformerCosts(const Document& document) {
    return costSourceOf(document.scenario()) == CostSource::Model;
}

template <class Panel>
Panel* following(const Appearance& appearance, Panel* panel) {
    panel->setChartPalette(appearance.colours());
    QObject::connect(&appearance, &Appearance::changed, panel, &Panel::setChartPalette);
    return panel;
}

} // namespace

void MainWindow::mountTimeline() {
    auto* page = new QSplitter;
    page->setHandleWidth(1);
    page->setChildrenCollapsible(false);
    page->addWidget(m_charts);
    auto* advice = new AdvicePanel(m_document);
    m_sidePane->setHandleWidth(1);
    m_sidePane->addWidget(advice);
    m_sidePane->addWidget(m_selection);
    m_sidePane->setSizes({6000, 4000});
    page->addWidget(m_sidePane);
    page->setStretchFactor(0, 1);
    page->setSizes({1000, std::max(188, fontMetrics().height() * 12)});
    m_views->add(page, tr("Timeline"));

    TimelineView* timeline = following(m_appearance, &m_charts->timeline());
    connect(timeline, &TimelineView::selectionChanged, m_selection, &SelectionPanel::showSelection);
    connect(advice, &AdvicePanel::previewed, &timeline->controller(), &charts::TimelineController::setGhost);
    connect(m_selection, &SelectionPanel::linkChosen, timeline, &TimelineView::goTo);
    connect(&timeline->tools().order, &charts::OrderEditor::previewed, m_headline, &Headline::preview);
    connect(m_charts, &ChartArea::refused, &m_document, &Document::announce);
    connect(m_ui->chartOnly, &QAction::toggled, this, [this, timeline](bool alone) {
        timeline->setChartOnly(alone);
        m_headline->setSentenceShown(!alone);
    });
    // The questions that stand in for the charts must be seen, and so must what a command does to them.
    connect(m_charts, &ChartArea::figuresWithdrawn, this, &MainWindow::showTimeline);
    connect(timeline->commandMenu(), &QMenu::triggered, this, &MainWindow::showTimeline);
}

void MainWindow::showTimeline() {
    m_views->bar().setCurrentIndex(0);
}

void MainWindow::mountDrawer() {
    m_grid = m_drawer->add(new StageGrid(m_document), tr("Stages"));
    auto* problems = m_drawer->add(new ProblemsPanel(m_document), tr("Problems"));
    m_drawer->setProblemsPanel(problems);
    connect(problems, &ProblemsPanel::keyChosen, this, &MainWindow::reveal);
    connect(m_headline, &Headline::problemsRequested, this, [this, problems] { showPanel(problems); });
    QTabBar* bar = &m_drawer->bar();
    bar->setObjectName("drawerTabs");
    setStyleProperty(bar, "open", false);
    connect(bar, &QTabBar::tabBarClicked, this, [this, bar](int index) {
        m_ui->showDrawer->setChecked(index != bar->currentIndex() || !m_ui->showDrawer->isChecked());
    });
    connect(m_ui->showDrawer, &QAction::toggled, bar, [bar](bool open) { setStyleProperty(bar, "open", open); });
}

void MainWindow::mountViews() {
    m_views->add(following(m_appearance, new MemoryPanel(m_document)), tr("Memory"), MemoryPanel::appliesTo,
                 tr("Needs a step that ends, and a model or memory for each stage"));

    auto* layer = new PanelTabs(m_document, tr("Layer"));
    layer->add(following(m_appearance, new LayerPanel(m_document)), tr("Operators"));
    layer->add(new EstimatePanel(m_document), tr("Estimate"));
    m_keyHomes["estimator.placements"] = layer->add(new ShardingPanel(m_document), tr("Sharding"));
    m_keyHomes["cluster.groups"] = layer->add(new ClusterPanel(m_document), tr("Cluster"));
    m_views->add(
        layer->withBarAbove(), tr("Layer"),
        [](const Document& document) { return EstimatePanel::appliesTo(document.scenario()); },
        tr("Needs a model or an operator graph"));

    m_compare = m_views->add(following(m_appearance, new ComparePanel(m_document)), tr("Compare"));
    connect(m_compare, &ComparePanel::stackRequested, this, [this](const ChartArea::Evaluations& evaluations) {
        if (!evaluations.empty() && !m_charts->showsOthers()) {
            showTimeline();
            m_document.announce(
                tr("These are the compared timelines. Switch Stack off in Compare to see the scenario again."));
        }
        m_charts->showInstead(evaluations);
    });
    on(m_ui->compareSchedules, [this] {
        showPanel(m_compare);
        m_compare->compareSchedules();
    });
    on(m_ui->sweep, [this] {
        showPanel(m_compare);
        m_compare->offerSweep();
    });
}

void MainWindow::mountMeasured() {
    auto* trace = m_views->add(
        new TracePanel(m_document), tr("Measured"),
        [](const Document& document) { return TracePanel::appliesTo(document.scenario()); },
        tr("Needs a trace: open one, or lay it over this scenario"));
    m_keyHomes["measured"] = trace;
    connect(trace, &TracePanel::blockChosen, this, [this](BlockRef block) {
        showTimeline();
        m_charts->timeline().controller().selectAndReveal(
            {charts::Target::Kind::Block, m_document.evaluation() && m_document.evaluation()->prediction ? 1 : 0,
             block.rank, block.index});
    });
}

void MainWindow::mountOptimisers() {
    auto* plan = new PanelTabs(m_document, tr("Plan"));
    auto* run = plan->add(new RunPanel(m_document), tr("Run"), hasTransformerCosts, tr("Needs a model"));
    connect(run, &RunPanel::configRequested, m_ui->layerFiles, &QAction::trigger);
    on(m_ui->newRun, [this, run] {
        if (m_opener.startRun()) {
            showPanel(run);
        }
    });
    auto* layouts = plan->add(following(m_appearance, new SearchPanel(m_document)), tr("Search"), hasTransformerCosts,
                              tr("Needs a model"));
    plan->add(following(m_appearance, new ScalingPanel(m_document)), tr("Scaling"), hasTransformerCosts,
              tr("Needs a model"));
    auto* synthesis = plan->add(following(m_appearance, new SynthesisPanel(m_document)), tr("Synthesis"));
    m_views->add(plan->withBarAbove(), tr("Plan"));
    on(m_ui->synthesise, [this, synthesis] {
        showPanel(synthesis);
        synthesis->start();
    });

    connect(layouts, &SearchPanel::keyChosen, this, &MainWindow::reveal);
    on(m_ui->search, [this, layouts] {
        showPanel(layouts);
        layouts->start();
    });

    on(m_ui->balance, [this] { askAndBalance(m_document, this); });
    on(m_ui->sensitivity, [this] {
        showTimeline();
        m_ui->showSelection->setChecked(true);
        m_selection->measureSensitivity();
    });
    on(m_ui->calibrate, [this] { CalibrationDialog(m_document, this).exec(); });
    on(m_ui->cancelJobs, [this] { m_document.jobs().cancel(); });
}

} // namespace bubblescope
