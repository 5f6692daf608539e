#pragma once

#include <QObject>

#include <vector>

class QAction;
class QMainWindow;

namespace Ui {
class MainWindow;
}

namespace bubblescope {

/// The window's size and how its parts share it, from one run to the next.
class WindowLayout : public QObject {
public:
    WindowLayout(QMainWindow& window, Ui::MainWindow& form);

    /// The part shows while the action is checked, unless the chart has the window to itself. With no action it
    /// follows only that.
    void addPart(QWidget* part, QAction* toggle = nullptr);

    void restore();
    void save() const;
    void reset();

private:
    void showParts();

    QMainWindow& m_window;
    Ui::MainWindow& m_form;
    std::vector<std::pair<QWidget*, QAction*>> m_parts;
};

} // namespace bubblescope
