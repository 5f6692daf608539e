#pragma once

#include "gui/document/document.h"

#include <QTabWidget>

namespace bubblescope {

/// The panels under the charts. Each has a tab only while it has something to say about the current scenario.
class PanelTabs : public QTabWidget {
    Q_OBJECT
public:
    using Applies = bool (*)(const Scenario&);

    explicit PanelTabs(Document& document, QWidget* parent = nullptr);

    /// The title is also the name under which a project remembers the tab.
    template <class Panel>
    Panel* add(Panel* panel, const QString& title, Applies applies = nullptr) {
        addPanel(panel, title, applies);
        return panel;
    }

    void bringForward(const QWidget* panel);
    void bringForward(const QString& title);
    void bringNextForward();
    [[nodiscard]] QString currentTitle() const { return m_tabs[currentIndex()].title; }
    /// Counts the problems on this panel's tab.
    void setProblemsPanel(const QWidget* panel) { m_problems = panel; }

private:
    struct Tab {
        QWidget* panel = nullptr;
        QString title;
        Applies applies = nullptr;
    };

    void addPanel(QWidget* panel, const QString& title, Applies applies);
    void refresh();

    Document& m_document;
    std::vector<Tab> m_tabs;
    const QWidget* m_problems = nullptr;
    std::pair<std::size_t, bool> m_tally; ///< The problems that the tab counts, and whether any is an error.
};

} // namespace bubblescope
