#pragma once

#include <QObject>

class QMainWindow;

namespace Ui {
class MainWindow;
}

namespace bubblescope {

/// The window's size and how its parts share it, from one run to the next.
class WindowLayout : public QObject {
public:
    WindowLayout(QMainWindow& window, Ui::MainWindow& form);

    void restore();
    void save() const;
    void reset();
    /// Gives the panels room for a table and a plot, or takes that room back unless the user has resized them since.
    void setPanelsTall(bool tall);
    /// An empty Selection panel leaves its width to a tall panel.
    void setSelectionFilled(bool filled);

private:
    QMainWindow& m_window;
    Ui::MainWindow& m_form;
    QByteArray m_beforeTall;
    bool m_tall = false;
    bool m_selectionFilled = false;
};

} // namespace bubblescope
