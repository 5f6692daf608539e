#include "charts/interaction/timeline_view.h"
#include "frameworks/registry.h"
#include "gui/dialogs/apply_dialog.h"
#include "gui/dialogs/copy_as_dialog.h"
#include "gui/dialogs/export_dialog.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/dialogs/help_dialogs.h"
#include "gui/dialogs/manual_dialog.h"
#include "gui/document/result_files.h"
#include "gui/panels/compare_panel.h"
#include "gui/setup/setup_panel.h"
#include "gui/shell/chart_area.h"
#include "gui/shell/main_window.h"
#include "gui/shell/panel_tabs.h"
#include "gui/shell/recent_files.h"
#include "gui/shell/scenario_tabs.h"
#include "gui/shell/theme.h"
#include "gui/widgets/plain_text.h"
#include "scenario/scenario_json.h"
#include "syntax/json/json_text.h"
#include "ui_main_window.h"

#include <QClipboard>
#include <QKeyEvent>
#include <nlohmann/json.hpp>

namespace bubblescope {

void MainWindow::connectFileMenu() {
    on(m_ui->newModel, [this] { m_opener.startFrom(CostSource::Model); });
    on(m_ui->newTimes, [this] { m_opener.startFrom(CostSource::Stages); });
    on(m_ui->openFiles, [this] { m_opener.open(askForFiles(this, tr("Open"))); });
    on(m_ui->openFolder, [this] {
        if (const QString folder = askForFolder(this, tr("Open a trace folder")); !folder.isEmpty()) {
            m_opener.open(QStringList{folder});
        }
    });
    on(m_ui->addFiles, [this] { m_opener.openBeside(askForFiles(this, tr("Open beside this scenario"))); });
    on(m_ui->layerFiles, [this] { m_opener.layer(askForFiles(this, tr("Lay over this scenario"))); });
    on(m_ui->reloadSources, [this] { m_opener.reload(); });
    on(m_ui->save, [this] { m_file.save(); });
    on(m_ui->saveAs, [this] { m_file.saveAs(); });
    on(m_ui->closeProject, [this] { closeProject(); });
    on(m_ui->quit, [this] { close(); });
    for (const Example& example : examples()) {
        QAction* action = m_ui->examplesMenu->addAction(example.title);
        action->setStatusTip(example.lesson);
        on(action, [this, example] { m_opener.openExample(example); });
    }
    connect(m_ui->fileMenu, &QMenu::aboutToShow, this, [this] {
        m_ui->recentMenu->clear();
        for (const QStringList& paths : recentFiles()) {
            QAction* action = m_ui->recentMenu->addAction(asCaption(namesOf(paths)));
            action->setStatusTip(paths.join(", "));
            on(action, [this, paths] { m_opener.open(paths); });
        }
        m_ui->recentMenu->setEnabled(!m_ui->recentMenu->isEmpty());
    });
}

void MainWindow::connectExports() {
    const auto onResult = [this](QAction* action, const std::function<void()>& command) {
        on(action, [this, command] {
            if (m_document.evaluation()) {
                command();
            } else {
                m_document.announce(tr("The last change is still being simulated. Export again once it shows."));
            }
        });
    };
    const auto shown = [this] {
        return ExportSource{m_charts->shown(), m_compare->comparison(), m_charts->timeline().viewState(),
                            m_appearance.colours()};
    };
    onResult(m_ui->exportCharts, [this, shown] { ExportDialog(m_document, shown(), this).exec(); });
    onResult(m_ui->exportReport, [this, shown] {
        ExportDialog dialog(m_document, shown(), this);
        dialog.setFormat(ExportDialog::Format::ReportHtml);
        dialog.exec();
    });
    onResult(m_ui->copyChart, [this, shown] {
        copyChart(shown(), m_document.jobs(), [this] { m_ui->statusBar->showMessage(tr("Copied the chart"), 4000); });
    });
    onResult(m_ui->exportOrder, [this] { saveOrder(m_document, this, OrderCsvForm::ComputeOnly); });
    onResult(m_ui->exportOrderWithTransfers, [this] { saveOrder(m_document, this, OrderCsvForm::WithTransfers); });
    onResult(m_ui->exportTrace, [this] { saveChromeTrace(m_document, this); });
    QAction* const afterDialects = m_ui->copyMenu->actions().front();
    for (const ExportDialect* dialect : exportDialects()) {
        auto* action =
            new QAction(QString::fromStdString(fmt::format("{} &{}\u2026", dialect->name, dialect->form)), this);
        action->setObjectName("copy_" + QString::fromUtf8(dialect->key));
        m_ui->copyMenu->insertAction(afterDialects, action);
        on(action, [this, dialect] { copyAsFramework(m_document, *dialect, this); });
    }
    on(m_ui->applyToFile, [this] { applyToFile(m_document, this); });
    on(m_ui->copyScenario, [this] {
        QGuiApplication::clipboard()->setText(
            QString::fromStdString(readableJson(writeSettings(m_document.scenario()))));
        m_ui->statusBar->showMessage(tr("Copied the scenario"), 4000);
    });
}

void MainWindow::connectEditing() {
    QAction* undo = m_document.undoStack().createUndoAction(this, tr("&Undo"));
    QAction* redo = m_document.undoStack().createRedoAction(this, tr("&Redo"));
    // Their own texts hold scenario names, which a tooltip would read as markup.
    undo->setToolTip(tr("Undo"));
    redo->setToolTip(tr("Redo"));
    undo->setShortcut(QKeySequence::Undo);
    redo->setShortcuts({QKeySequence("Ctrl+Shift+Z"), QKeySequence("Ctrl+Y")});
    m_ui->editMenu->insertActions(m_ui->editMenu->actions().first(), {undo, redo});
    on(m_ui->findSetting, [this] {
        m_ui->chartOnly->setChecked(false);
        m_ui->showSetup->setChecked(true);
        m_setup->focusFilter();
    });
    on(m_ui->duplicate, [this] { m_tabs->duplicateCurrent(); });
    on(m_ui->rename, [this] { m_tabs->renameCurrent(); });
    on(m_ui->beforeAndAfter, [this] {
        m_tabs->chooseBefore();
        showTimeline();
    });
    on(m_ui->closeScenario, [this] { closeScenario(m_document.current()); });
    on(m_ui->nextScenario, [this] { m_tabs->step(1); });
    on(m_ui->previousScenario, [this] { m_tabs->step(-1); });
    connect(m_tabs, &QTabBar::tabCloseRequested, this, &MainWindow::closeScenario, Qt::QueuedConnection);
    connect(m_ui->stack, &QAction::toggled, m_charts, &ChartArea::setStacked);
    m_tabs->setContextMenuPolicy(Qt::ActionsContextMenu);
    m_tabs->addActions({m_ui->duplicate, m_ui->rename, m_ui->closeScenario, m_ui->stack, m_ui->beforeAndAfter});
    m_ui->listButton->setIcon(iconNamed("chevron-down"));
    m_ui->listButton->setMenu(m_tabs->listMenu());

    m_ui->duplicate->setIcon(iconNamed("add"));
    m_ui->duplicateButton->setDefaultAction(m_ui->duplicate);
    const auto addTool = [this](QAction* action, const QString& icon, const QString& text) {
        action->setIcon(iconNamed(icon));
        action->setIconText(text);
        action->setPriority(text.isEmpty() ? QAction::LowPriority : QAction::NormalPriority);
        action->setIconVisibleInMenu(!action->isCheckable());
        m_ui->tools->addAction(action);
    };
    m_ui->tools->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
    addTool(undo, "undo", {});
    addTool(redo, "redo", {});
    addTool(m_ui->save, "save", {});
    addTool(m_ui->chartOnly, "panels", {});
    addTool(m_ui->stack, "stack", {});
    addTool(m_ui->optimiseMenu->menuAction(), "optimise", tr("Optimise"));
    addTool(m_ui->applyToFile, "move-on", tr("Apply"));
    addTool(m_ui->exportCharts, "export", tr("Export"));
    m_ui->optimiseMenu->menuAction()->setIcon({});
    auto* optimise = qobject_cast<QToolButton*>(m_ui->tools->widgetForAction(m_ui->optimiseMenu->menuAction()));
    optimise->setPopupMode(QToolButton::InstantPopup);
    optimise->setIcon(iconNamed("optimise"));
}

void MainWindow::connectViewMenu() {
    QMenu* chartMenu = m_charts->timeline().commandMenu();
    m_ui->menuBar->insertMenu(m_ui->optimiseMenu->menuAction(), chartMenu);
    m_ui->menuBar->installEventFilter(this);
    for (QMenu* menu : findChildren<QMenu*>()) {
        menu->installEventFilter(this);
    }
    on(m_ui->focusChart, [this] {
        showTimeline();
        m_charts->timeline().setFocus(Qt::ShortcutFocusReason);
    });
    on(m_ui->nextView, [this] { m_views->bringNextForward(); });
    m_setup->offerCommandsOf(*m_ui->menuBar);
    on(m_ui->resetLayout, [this] { m_layout.reset(); });
    on(m_ui->fullScreen, [this] { setWindowState(windowState() ^ Qt::WindowFullScreen); });
    m_ui->shortcuts->setShortcuts({QKeySequence("F1"), QKeySequence("?")});
    on(m_ui->shortcuts, [this] { showShortcuts(this); });
    on(m_ui->manual, [this] { showManual(this); });
    on(m_ui->about, [this] { showAbout(this); });
}

/// In an open menu, letters and arrows work the menu, although the timeline has them as shortcuts.
bool MainWindow::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::ShortcutOverride && static_cast<QKeyEvent*>(event)->modifiers() == Qt::NoModifier) {
        event->accept();
    }
    return QMainWindow::eventFilter(watched, event);
}

} // namespace bubblescope
