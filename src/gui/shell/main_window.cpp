#include "gui/shell/main_window.h"

#include "charts/interaction/timeline_view.h"
#include "gui/panels/selection_panel.h"
#include "gui/panels/trace_panel.h"
#include "gui/setup/missing_prompt.h"
#include "gui/setup/setting_text.h"
#include "gui/setup/setup_panel.h"
#include "gui/setup/stage_grid.h"
#include "gui/shell/chart_area.h"
#include "gui/shell/headline.h"
#include "gui/shell/job_bar.h"
#include "gui/shell/panel_tabs.h"
#include "gui/shell/scenario_tabs.h"
#include "gui/shell/start_page.h"
#include "gui/shell/theme.h"
#include "gui/widgets/plain_text.h"
#include "report/figures.h"
#include "ui_main_window.h"

#include <QCloseEvent>
#include <QFileInfo>
#include <QLabel>
#include <QMimeData>
#include <QPointer>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

std::unique_ptr<Ui::MainWindow> formOn(QMainWindow* window) {
    useWindowStyle();
    auto form = std::make_unique<Ui::MainWindow>();
    form->setupUi(window);
    return form;
}

QStringList droppedPaths(const QMimeData& dropped) {
    QStringList paths;
    for (const QUrl& url : dropped.urls()) {
        if (url.isLocalFile()) {
            paths << url.toLocalFile();
        }
    }
    return paths;
}

} // namespace

MainWindow::MainWindow()
    : m_ui(formOn(this)), m_appearance(m_ui->desktopTheme, m_ui->lightTheme, m_ui->darkTheme, m_ui->colourBlindSafe),
      m_layout(*this, *m_ui), m_file(m_document, this, [this] { return viewText(); }), m_autosave(m_document, m_file),
      m_opener(m_document, m_file, *m_ui->notices) {
    buildWorkspace();
    mountTimeline();
    mountDrawer();
    mountViews();
    mountOptimisers();
    mountMeasured();
    connectNotices();
    connectFileMenu();
    connectExports();
    connectEditing();
    connectViewMenu();
    connect(&m_file, &ProjectFile::changed, this, &MainWindow::refreshState);
    connect(&m_document, &Document::problemsChanged, this, &MainWindow::refreshState);
    connect(&m_file, &ProjectFile::adopted, this, &MainWindow::restoreView);
    refreshState();
    m_layout.restore();
    offerRecovery();
}

MainWindow::~MainWindow() {
    // The panels hold on to the document, which goes before the widgets would.
    m_document.blockSignals(true);
    delete m_ui->statusBar;
    delete m_ui->pages;
}

void MainWindow::buildWorkspace() {
    m_startPage = new StartPage(this);
    m_setup = new SetupPanel(m_document, this);
    m_tabs = new ScenarioTabs(m_document, this);
    m_charts = new ChartArea(m_document, this);
    m_headline = new Headline(m_document, this);
    m_views = new PanelTabs(m_document, tr("Views"), this);
    m_views->setObjectName("views");
    m_drawer = new PanelTabs(m_document, tr("Drawer"), this);
    m_selection = new SelectionPanel(m_document, this);
    m_sidePane = new QSplitter(Qt::Vertical, this);

    m_ui->pages->addWidget(m_startPage);
    m_ui->pages->setCurrentWidget(m_startPage);
    m_ui->tabRow->insertWidget(0, m_tabs);
    m_ui->tabRow->insertWidget(m_ui->tabRow->count() - 1, &m_views->bar());
    m_ui->tabRow->insertSpacing(m_ui->tabRow->count() - 1, 18);
    m_ui->beside->insertWidget(0, m_setup);
    m_ui->beside->setStretchFactor(1, 1);
    m_ui->middleColumn->addWidget(m_headline);
    m_ui->middleColumn->addWidget(m_views, 1);
    m_ui->above->addWidget(m_drawer);
    m_ui->above->setStretchFactor(0, 1);
    m_ui->statusBar->addWidget(&m_drawer->bar());
    m_layout.addPart(m_setup, m_ui->showSetup);
    m_layout.addPart(m_drawer, m_ui->showDrawer);
    m_layout.addPart(m_sidePane, m_ui->showSelection);
    m_layout.addPart(m_ui->tabStrip);
    m_layout.addPart(m_ui->statusBar);
    m_setupLine = plainLabel(this, "muted");
    m_setupLine->setIndent(12);
    m_setupLine->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_ui->statusBar->addWidget(m_setupLine, 1);
    m_ui->statusBar->addPermanentWidget(new JobBar(m_document.jobs(), this));

    connect(&m_charts->prompt(), &MissingPrompt::variableGiven, &m_opener, &Opener::giveVariable);
    connect(&m_charts->prompt(), &MissingPrompt::layeringRequested, m_ui->layerFiles, &QAction::trigger);
    connect(m_startPage, &StartPage::openRequested, m_ui->openFiles, &QAction::trigger);
    connect(m_startPage, &StartPage::planRequested, m_ui->newRun, &QAction::trigger);
    connect(m_startPage, &StartPage::timesRequested, m_ui->newTimes, &QAction::trigger);
    connect(m_startPage, &StartPage::filesChosen, &m_opener, qOverload<const QStringList&>(&Opener::open));
    connect(m_startPage, &StartPage::exampleChosen, &m_opener, &Opener::openExample);
}

void MainWindow::connectNotices() {
    NoticeBar* notices = m_ui->notices;
    connect(&m_document, &Document::changed, notices, [notices] { notices->withdraw(NoticeBar::news); });
    connect(&m_document, &Document::announced, notices, [notices](const QString& text) {
        notices->post({NoticeBar::news, text});
    });
    connect(&m_document.jobs(), &JobRunner::failed, notices, [notices](const QString& job, const Diagnostic& failure) {
        notices->postFailure(tr("%1 did not work. %2").arg(job, sentenceOf(failure)));
    });
    connect(&m_file, &ProjectFile::failed, notices, &NoticeBar::postFailure);
    connect(&m_file, &ProjectFile::saved, notices, [this, notices] {
        notices->withdraw(NoticeBar::news);
        m_ui->statusBar->showMessage(tr("Saved %1").arg(m_file.path()), 4000);
    });
    connect(&m_autosave, &Autosave::failed, notices,
            [notices](const QString& text) { notices->post({.topic = "autosave", .text = text, .failure = true}); });
}

void MainWindow::on(QAction* action, const std::function<void()>& command) {
    connect(action, &QAction::triggered, this, [this, command] {
        applyTyping();
        if (const auto failure = failureOf(command)) {
            m_ui->notices->postFailure(sentenceOf(*failure));
        }
    });
}

void MainWindow::applyTyping() {
    if (const QPointer<QWidget> focused = focusWidget()) {
        focused->clearFocus();
        if (focused && focused->isVisible()) {
            focused->setFocus();
        }
    }
}

void MainWindow::refreshState() {
    const bool open = m_document.count() > 0;
    if (QWidget* page = open ? static_cast<QWidget*>(m_ui->workspace) : m_startPage;
        page != m_ui->pages->currentWidget()) {
        m_ui->pages->setCurrentWidget(page);
        // Below the views, a notice moves nothing from under the pointer.
        (open ? m_ui->middleColumn : m_ui->column)->insertWidget(open ? -1 : 0, m_ui->notices);
        m_ui->chartOnly->setChecked(false);
        m_ui->notices->show();
    }
    m_drawer->bar().setVisible(open);
    m_ui->listButton->setVisible(m_document.count() > 2);
    setWindowTitle(open ? m_file.name().simplified().replace("[*]", "[*][*]") + "[*]" : QString());
    setWindowModified(m_file.isModified());
    for (QAction* action :
         {m_ui->addFiles, m_ui->layerFiles, m_ui->save, m_ui->saveAs, m_ui->closeProject, m_ui->findSetting,
          m_ui->copyScenario, m_ui->duplicate, m_ui->rename, m_ui->closeScenario, m_ui->focusChart, m_ui->nextView,
          m_ui->chartOnly, m_ui->applyToFile, m_ui->copyMenu->menuAction(), m_ui->calibrate, m_ui->reloadSources}) {
        action->setEnabled(open);
    }
    for (QAction* action : {m_ui->nextScenario, m_ui->previousScenario, m_ui->stack, m_ui->beforeAndAfter}) {
        action->setEnabled(m_document.count() > 1);
    }
    const Outcome& outcome = m_document.outcome();
    const bool simulated = outcome.evaluation && !m_document.obstacle();
    for (QAction* action :
         {m_ui->exportCharts, m_ui->exportReport, m_ui->copyChart, m_ui->compareSchedules, m_ui->sweep,
          m_ui->exportOrder, m_ui->exportOrderWithTransfers, m_ui->exportTrace, m_ui->synthesise}) {
        action->setEnabled(simulated);
    }
    m_setupLine->setText(simulated ? QString::fromStdString(setupLine(*outcome.evaluation)).simplified() : QString());
    const CostSource source = costSourceOf(m_document.scenario());
    m_ui->sensitivity->setEnabled(simulated && !outcome.evaluation->deadlock);
    m_ui->balance->setEnabled(source != CostSource::None &&
                              (source != CostSource::Stages || TracePanel::appliesTo(m_document.scenario())));
    m_ui->search->setEnabled(source == CostSource::Model);
    if (!outcome.pending && !m_wantedView.isEmpty()) {
        m_views->bringForward(std::exchange(m_wantedView, {}));
    }
    m_charts->timeline().commandMenu()->menuAction()->setEnabled(outcome.evaluation != nullptr);
}

void MainWindow::closeScenario(int index) {
    if (m_document.count() > 1) {
        m_document.remove(index);
    } else {
        closeProject();
    }
}

void MainWindow::closeProject() {
    if (m_file.mayDiscard()) {
        m_file.adopt({});
    }
}

void MainWindow::reveal(const std::string& key) {
    const auto home =
        std::ranges::find_if(m_keyHomes, [&](const auto& entry) { return isKeyWithin(key, entry.first); });
    if (home != m_keyHomes.end()) {
        showPanel(home->second);
    } else if (m_grid->holds(key)) {
        showPanel(m_grid);
        m_grid->reveal(key);
    } else if (m_setup->field(key) != nullptr) {
        m_ui->chartOnly->setChecked(false);
        m_ui->showSetup->setChecked(true);
        m_setup->reveal(key);
    }
}

void MainWindow::showPanel(const QWidget* panel) {
    if (m_drawer->bringForward(panel)) {
        m_ui->chartOnly->setChecked(false);
        m_ui->showDrawer->setChecked(true);
    } else {
        m_views->bringForward(panel);
    }
}

void MainWindow::offerRecovery() {
    for (const QString& copy : Autosave::abandonedCopies()) {
        const auto recover = [this, copy] {
            if (!m_file.mayDiscard()) {
                offerRecovery();
            } else if (const auto failure = failureOf([&] { m_autosave.recover(copy); })) {
                m_ui->notices->postFailure(sentenceOf(*failure));
            }
        };
        const QString time = QLocale().toString(QFileInfo(copy).lastModified(), QLocale::ShortFormat);
        m_ui->notices->post({copy,
                             tr("Bubblescope ended with unsaved changes, which it kept at %1.").arg(time),
                             {{tr("Recover"), recover}, {tr("Delete"), [copy] { QFile::remove(copy); }}}});
    }
}

std::string MainWindow::viewText() const {
    return Json{{"chart", writeViewState(m_charts->timeline().viewState())},
                {"stacked", m_ui->stack->isChecked()},
                {"panel", m_views->currentTitle().toStdString()}}
        .dump();
}

void MainWindow::restoreView(const std::string& text) {
    Json view = Json::parse(text);
    m_ui->stack->setChecked(view["stacked"] == true);
    m_views->bar().setCurrentIndex(0);
    if (view["panel"].is_string()) {
        m_wantedView = QString::fromStdString(view["panel"]);
    }
    ViewState chart = readViewState(view["chart"]);
    chart.showMemory = chart.showMemory && view["chart"].contains("memory");
    m_charts->timeline().setViewState(chart);
    refreshState();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    applyTyping();
    event->setAccepted(m_file.mayDiscard());
    if (event->isAccepted()) {
        m_document.jobs().abandonAll();
        m_autosave.discard();
        m_layout.save();
    }
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (!droppedPaths(*event->mimeData()).isEmpty()) {
        event->setDropAction(Qt::CopyAction);
        event->accept();
    }
}

void MainWindow::dropEvent(QDropEvent* event) {
    // A move would let the file manager delete the file.
    event->setDropAction(Qt::CopyAction);
    event->accept();
    m_opener.drop(droppedPaths(*event->mimeData()));
}

} // namespace bubblescope
