#include "gui/shell/panel_tabs.h"

#include "gui/shell/theme.h"

#include <QBoxLayout>
#include <QScrollArea>
#include <QTabBar>

#include <algorithm>

namespace bubblescope {

namespace {

/// A scroll area gives a layout with wrapping text its preferred height, and would scroll a panel that could shrink.
class ShrinkingLayout : public QVBoxLayout {
public:
    using QVBoxLayout::QVBoxLayout;

    [[nodiscard]] bool hasHeightForWidth() const override { return false; }
};

} // namespace

PanelTabs::PanelTabs(Document& document, QWidget* parent) : QTabWidget(parent), m_document(document) {
    tabBar()->setAccessibleName(tr("Panels"));
    setIconSize({13, 13});
    connect(&document, &Document::problemsChanged, this, &PanelTabs::refresh);
}

void PanelTabs::addPanel(QWidget* panel, const QString& title, Applies applies) {
    // No panel may set the least size of the window.
    auto* scroller = new QScrollArea(this);
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setFocusPolicy(Qt::NoFocus);
    auto* page = new QWidget;
    auto* filling = new ShrinkingLayout(page);
    filling->setContentsMargins({});
    filling->addWidget(panel);
    scroller->setWidget(page);
    m_tabs.push_back({panel, title, applies});
    addTab(scroller, title);
}

void PanelTabs::bringForward(const QWidget* panel) {
    bringForward(std::ranges::find(m_tabs, panel, &Tab::panel)->title);
}

void PanelTabs::bringForward(const QString& title) {
    const auto index = static_cast<int>(std::ranges::find(m_tabs, title, &Tab::title) - m_tabs.begin());
    if (index < count() && isTabVisible(index)) {
        setCurrentIndex(index);
    }
}

void PanelTabs::bringNextForward() {
    int index = (currentIndex() + 1) % count();
    while (!isTabVisible(index)) {
        index = (index + 1) % count();
    }
    setCurrentIndex(index);
    tabBar()->setFocus(Qt::ShortcutFocusReason);
}

void PanelTabs::refresh() {
    for (int index = 0; index < count(); ++index) {
        const Tab& tab = m_tabs[index];
        const bool applies = tab.applies == nullptr || tab.applies(m_document.scenario());
        if (!applies && index == currentIndex()) {
            setCurrentIndex(0);
        }
        if (applies != isTabVisible(index)) {
            setTabVisible(index, applies);
        }
        if (tab.panel == m_problems) {
            const Diagnostics problems = m_document.problems();
            const bool errors = !problems.empty() && problems.front().severity == Severity::Error;
            const std::pair tally(problems.size(), errors);
            if (std::exchange(m_tally, tally) != tally) {
                setTabText(index, problems.empty() ? tab.title : tr("%1 (%2)").arg(tab.title).arg(problems.size()));
                setTabIcon(index, problems.empty() ? QIcon() : iconNamed(errors ? "error" : "warning"));
            }
        }
    }
}

} // namespace bubblescope
