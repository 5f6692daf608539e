#pragma once

#include "charts/timeline/scene.h"
#include "gui/shell/main_window.h"
#include "support/testing.h"

#include <QTemporaryDir>

#include <deque>

class QDialog;
class QTableView;

namespace bubblescope {
class ChartArea;
class SettingField;
} // namespace bubblescope

namespace bubblescope::testing {

/// A shown window, worked by key and mouse events as a user would work it.
class WindowDriver {
public:
    enum class Settings { Fresh, Kept };

    explicit WindowDriver(Settings settings = Settings::Fresh);

    [[nodiscard]] MainWindow& window() { return *m_window; }
    [[nodiscard]] Document& document() { return m_window->document(); }
    [[nodiscard]] const Scenario& scenario() { return document().scenario(); }
    [[nodiscard]] double stepTime();
    [[nodiscard]] ChartArea& charts();
    [[nodiscard]] QWidget& canvas();
    [[nodiscard]] const charts::Scene& scene();
    /// On the canvas, in the row of the scenario's rank.
    [[nodiscard]] QPoint at(int rank, double time);
    [[nodiscard]] SettingField& field(const std::string& key);
    [[nodiscard]] QTableView& grid();
    template <class Widget>
    [[nodiscard]] Widget& child(const QString& name = {}) {
        return *m_window->findChild<Widget*>(name);
    }

    /// A path in a folder of the driver's own.
    [[nodiscard]] QString path(const QString& name) const { return m_folder.filePath(name); }
    QString write(const QString& name, std::string_view content);

    // Each of these returns once all the work that it started is done.
    void start(std::string_view scenarioJson);
    void drop(const QStringList& paths);
    void press(const QKeySequence& keys);
    void type(const std::string& key, const QString& text);
    /// Opens the list of a combo box and takes an entry.
    void choose(QWidget* comboBox, const QString& entry);
    void click(QWidget& widget, QPoint where = {});
    /// Moves the pointer over the canvas with its left button held.
    void dragTo(QPoint where);
    void clickButton(const QString& text);
    void clickTab(const QString& title);
    /// Opens the action's menu, by the action's name in the form, and takes it.
    void pick(const QString& action);
    void settle();

    /// Queues what to do in the next modal dialog.
    void inDialog(std::function<void(QWidget&)> act);
    /// What to do in a dialog for which nothing is queued. Without this, such a dialog fails the test.
    /// With it, menus are closed too, since some wait like a dialog.
    void inEveryOtherDialog(std::function<void(QDialog&)> act) { m_otherwise = std::move(act); }
    void answer(const QString& buttonText);
    void answerWithPath(const QString& filePath);
    [[nodiscard]] bool allDialogsCame() const { return m_answers.empty(); }

    /// The text of all notices that show.
    [[nodiscard]] std::string notices();

private:
    void serveDialog();

    QTemporaryDir m_folder;
    std::unique_ptr<MainWindow> m_window;
    std::deque<std::function<void(QWidget&)>> m_answers;
    std::function<void(QDialog&)> m_otherwise;
    QTimer m_dialogWatch;
};

/// The visible button whose text, without its mnemonic, starts so; null when there is none.
QWidget* buttonIn(const QWidget& parent, const QString& text);

QPoint centreOf(const QTableView& table, int row, int column);

} // namespace bubblescope::testing
