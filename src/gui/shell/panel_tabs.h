#pragma once

#include "gui/document/document.h"

#include <QStackedWidget>
#include <QTabBar>

namespace bubblescope {

/// Panels of which one shows at a time, with a bar of tabs that can stand anywhere. A panel may itself be such a set.
class PanelTabs : public QStackedWidget {
    Q_OBJECT

public:
    using Applies = std::function<bool(const Document&)>;

    PanelTabs(Document& document, const QString& name, QWidget* parent = nullptr);

    [[nodiscard]] QTabBar& bar() const { return *m_bar; }
    /// A new widget that holds the bar above the panels.
    QWidget* withBarAbove();

    /// The title is also the name under which a project remembers the tab. A tab that does not apply is greyed, so that
    /// the others keep their places, and its tooltip says what it `needs`.
    template <class Panel>
    Panel* add(Panel* panel, const QString& title, const Applies& applies = {}, const QString& needs = {}) {
        addPanel(panel, title, applies, needs);
        return panel;
    }

    /// False if the panel is not here, or does not apply.
    bool bringForward(const QWidget* panel);
    bool bringForward(const QString& title);
    void bringNextForward();
    /// Of the innermost set.
    [[nodiscard]] QString currentTitle() const;

    /// Counts the problems on this panel's tab.
    void setProblemsPanel(const QWidget* panel) { m_problems = panel; }

private:
    struct Tab {
        QWidget* panel = nullptr;
        QString title;
        Applies applies;
        QString needs;

        [[nodiscard]] PanelTabs* inner() const { return panel->findChild<PanelTabs*>({}, Qt::FindDirectChildrenOnly); }
    };

    void addPanel(QWidget* panel, const QString& title, const Applies& applies, const QString& needs);
    bool bringForwardWhere(const std::function<bool(const Tab&)>& isWanted);
    void refresh();

    Document& m_document;
    QTabBar* m_bar;
    std::vector<Tab> m_tabs;
    const QWidget* m_problems = nullptr;
    std::pair<std::size_t, bool> m_tally; ///< The problems that the tab counts, and whether any is an error.
};

} // namespace bubblescope
