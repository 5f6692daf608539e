#pragma once

#include "gui/document/document.h"

#include <QTabBar>

class QMenu;

namespace bubblescope {

/// A tab for each scenario of the document, with its step time and a mark when it fails.
class ScenarioTabs : public QTabBar {
    Q_OBJECT
public:
    explicit ScenarioTabs(Document& document, QWidget* parent = nullptr);

    void duplicateCurrent();
    void renameCurrent();
    /// Asks which scenario to draw above the current one.
    void chooseBefore();
    /// A new menu of all scenarios, for when their tabs do not fit.
    QMenu* listMenu();
    /// Wraps around at either end.
    void step(int tabs);

protected:
    void mousePressEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    void refresh();

    Document& m_document;
    int m_draggedFrom = -1; ///< While a tab is held, the bar is ahead of the document.
    bool m_refreshing = false;
};

} // namespace bubblescope
