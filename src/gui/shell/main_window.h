#pragma once

#include "gui/document/autosave.h"
#include "gui/document/opener.h"
#include "gui/shell/appearance.h"
#include "gui/shell/window_layout.h"
#include "project/loader.h"

#include <QMainWindow>

class QLabel;
class QSplitter;

namespace Ui {
class MainWindow;
}

namespace bubblescope {

class ChartArea;
class ComparePanel;
class Headline;
class PanelTabs;
class ScenarioTabs;
class SelectionPanel;
class SetupPanel;
class StageGrid;
class StartPage;

/// Lays out the panels, and connects them and the menus to the document.
class MainWindow : public QMainWindow {
    Q_OBJECT
public:
    MainWindow();
    ~MainWindow() override;

    void open(const LoadRequest& request) { m_opener.open(request); }
    [[nodiscard]] Document& document() { return m_document; }

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void buildWorkspace();
    void mountTimeline();
    void mountDrawer();
    void mountViews();
    void mountOptimisers();
    void mountMeasured();
    void connectNotices();
    void connectFileMenu();
    void connectExports();
    void connectEditing();
    void connectViewMenu();
    /// Runs the command once any half-typed value has been applied.
    void on(QAction* action, const std::function<void()>& command);
    void applyTyping();

    void refreshState();
    void closeScenario(int index);
    void closeProject();
    void reveal(const std::string& key);
    void showPanel(const QWidget* panel);
    void showTimeline();
    void offerRecovery();
    [[nodiscard]] std::string viewText() const;
    void restoreView(const std::string& text);

    std::unique_ptr<Ui::MainWindow> m_ui;
    Appearance m_appearance;
    WindowLayout m_layout;
    Document m_document;
    ProjectFile m_file;
    Autosave m_autosave;
    Opener m_opener;
    QLabel* m_setupLine = nullptr;
    StartPage* m_startPage = nullptr;
    SetupPanel* m_setup = nullptr;
    ScenarioTabs* m_tabs = nullptr;
    ChartArea* m_charts = nullptr;
    Headline* m_headline = nullptr;
    PanelTabs* m_views = nullptr;
    PanelTabs* m_drawer = nullptr;
    StageGrid* m_grid = nullptr;
    SelectionPanel* m_selection = nullptr;
    QSplitter* m_sidePane = nullptr; ///< The advice above the selection.

    ComparePanel* m_compare = nullptr;
    QString m_wantedView; ///< The one that a project was saved with, until its first result says whether that applies.
    std::map<std::string, const QWidget*> m_keyHomes; ///< Keys that a panel edits, rather than a field.
};

} // namespace bubblescope
