#include "gui/shell/panel_tabs.h"

#include "gui/shell/theme.h"

#include <QBoxLayout>
#include <QScrollArea>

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

PanelTabs::PanelTabs(Document& document, const QString& name, QWidget* parent)
    : QStackedWidget(parent), m_document(document), m_bar(new QTabBar(this)) {
    m_bar->setAccessibleName(name);
    m_bar->setIconSize({13, 13});
    m_bar->setExpanding(false);
    m_bar->setUsesScrollButtons(false);
    connect(m_bar, &QTabBar::currentChanged, this, &QStackedWidget::setCurrentIndex);
    connect(&document, &Document::problemsChanged, this, &PanelTabs::refresh);
}

QWidget* PanelTabs::withBarAbove() {
    auto* holder = new QWidget;
    auto* column = new QVBoxLayout(holder);
    column->setContentsMargins(6, 0, 6, 0);
    column->setSpacing(0);
    column->addWidget(m_bar, 0, Qt::AlignLeft);
    column->addWidget(this, 1);
    return holder;
}

void PanelTabs::addPanel(QWidget* panel, const QString& title, const Applies& applies, const QString& needs) {
    // No panel may set the least size of the window.
    auto* scroller = new QScrollArea(this);
    scroller->setFrameShape(QFrame::NoFrame);
    scroller->setWidgetResizable(true);
    scroller->setFocusPolicy(Qt::NoFocus);
    auto* page = new QWidget;
    page->setBackgroundRole(QPalette::Base);
    auto* filling = new ShrinkingLayout(page);
    filling->setContentsMargins({});
    filling->addWidget(panel);
    scroller->setWidget(page);
    m_tabs.push_back({panel, title, applies, needs});
    addWidget(scroller);
    m_bar->addTab(title);
}

bool PanelTabs::bringForwardWhere(const std::function<bool(const Tab&)>& isWanted) {
    for (int index = 0; index < count(); ++index) {
        const Tab& tab = m_tabs[index];
        if (m_bar->isTabEnabled(index) &&
            (isWanted(tab) || (tab.inner() != nullptr && tab.inner()->bringForwardWhere(isWanted)))) {
            m_bar->setCurrentIndex(index);
            return true;
        }
    }
    return false;
}

bool PanelTabs::bringForward(const QWidget* panel) {
    return bringForwardWhere([&](const Tab& tab) { return tab.panel == panel; });
}

bool PanelTabs::bringForward(const QString& title) {
    return bringForwardWhere([&](const Tab& tab) { return tab.title == title; });
}

QString PanelTabs::currentTitle() const {
    const Tab& tab = m_tabs[currentIndex()];
    return tab.inner() != nullptr ? tab.inner()->currentTitle() : tab.title;
}

void PanelTabs::bringNextForward() {
    int index = (currentIndex() + 1) % count();
    while (!m_bar->isTabEnabled(index) && index != currentIndex()) {
        index = (index + 1) % count();
    }
    m_bar->setCurrentIndex(index);
    m_bar->setFocus(Qt::ShortcutFocusReason);
}

void PanelTabs::refresh() {
    for (int index = 0; index < count(); ++index) {
        const Tab& tab = m_tabs[index];
        const bool applies = !tab.applies || tab.applies(m_document);
        if (!applies && index == currentIndex()) {
            m_bar->setCurrentIndex(0);
        }
        if (applies != m_bar->isTabEnabled(index)) {
            m_bar->setTabEnabled(index, applies);
            m_bar->setTabToolTip(index, applies ? QString() : tab.needs);
        }
        if (tab.panel == m_problems) {
            const Diagnostics problems = m_document.problems();
            const bool errors = !problems.empty() && problems.front().severity == Severity::Error;
            const std::pair tally(problems.size(), errors);
            if (std::exchange(m_tally, tally) != tally) {
                m_bar->setTabText(index,
                                  problems.empty() ? tab.title : tr("%1 (%2)").arg(tab.title).arg(problems.size()));
                m_bar->setTabIcon(index, problems.empty() ? QIcon() : iconNamed(errors ? "error" : "warning"));
            }
        }
    }
}

} // namespace bubblescope
