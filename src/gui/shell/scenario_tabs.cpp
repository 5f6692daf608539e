#include "gui/shell/scenario_tabs.h"

#include "gui/shell/theme.h"
#include "gui/widgets/plain_text.h"
#include "scenario/layering.h"

#include <QInputDialog>
#include <QMenu>
#include <QMouseEvent>
#include <QScopedValueRollback>
#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

/// Empty for a scenario that runs.
QString troubleOf(const Outcome& outcome) {
    if (outcome.refusal) {
        return sentenceOf(*outcome.refusal);
    }
    if (outcome.evaluation && outcome.evaluation->deadlock) {
        return QObject::tr("Deadlocks");
    }
    return outcome.evaluation && !outcome.evaluation->analysis.fits ? QObject::tr("Runs out of memory") : QString();
}

} // namespace

ScenarioTabs::ScenarioTabs(Document& document, QWidget* parent) : QTabBar(parent), m_document(document) {
    setAccessibleName(tr("Scenarios"));
    // Taking the focus on a click applies a half-typed value to the scenario that it was typed for.
    setFocusPolicy(Qt::StrongFocus);
    setExpanding(false);
    setTabsClosable(true);
    setMovable(true);
    setIconSize({13, 13});
    connect(this, &QTabBar::currentChanged, this, [this](int index) {
        if (!m_refreshing && m_draggedFrom < 0 && index >= 0) {
            m_document.setCurrent(index);
        }
    });
    connect(this, &QTabBar::tabBarDoubleClicked, this, &ScenarioTabs::renameCurrent, Qt::QueuedConnection);
    connect(&document, &Document::problemsChanged, this, &ScenarioTabs::refresh);
    refresh();
}

void ScenarioTabs::duplicateCurrent() {
    const QString title = m_document.title(m_document.current());
    m_document.add({withSetting(m_document.scenario(), "name", title.toStdString())}, tr("Duplicate %1").arg(title));
}

void ScenarioTabs::renameCurrent() {
    const QString name = QInputDialog::getText(this, tr("Rename scenario"), tr("Name"), QLineEdit::Normal,
                                               m_document.title(m_document.current()))
                             .trimmed();
    if (name.isEmpty()) {
        return;
    }
    const Scenario renamed = m_document.scenario();
    m_document.undoStack().beginMacro(asStepName(tr("Rename to %1").arg(name)));
    m_document.replace(withSetting(renamed, "name", name.toStdString()), {});
    for (int index = 0; index < m_document.count(); ++index) {
        if (index != m_document.current() && isDrawnBefore(renamed, m_document.scenario(index))) {
            m_document.replace(index, withSetting(m_document.scenario(index), "annotations.before", name.toStdString()),
                               {});
        }
    }
    m_document.undoStack().endMacro();
}

void ScenarioTabs::chooseBefore() {
    QStringList titles{tr("Nothing")};
    std::vector others{-1};
    int chosen = m_document.scenario().annotations.before.empty() ? 1 : 0;
    for (int index = 0; index < m_document.count(); ++index) {
        if (index != m_document.current()) {
            chosen = isDrawnBefore(m_document.scenario(index), m_document.scenario()) ? static_cast<int>(others.size())
                                                                                      : chosen;
            titles << tr("%1. %2").arg(QString::number(index + 1), m_document.title(index).simplified());
            others.push_back(index);
        }
    }
    bool accepted = false;
    const QString title = QInputDialog::getItem(this, tr("Before and after"), tr("Draw above this scenario"), titles,
                                                chosen, false, &accepted);
    if (!accepted) {
        return;
    }
    const int before = others[titles.indexOf(title)];
    // The link goes by name, so that scenario needs one that this one does not have.
    std::string name = before < 0 ? "" : m_document.title(before).toStdString();
    name += before >= 0 && name == m_document.scenario().name ? " before" : "";
    m_document.undoStack().beginMacro(tr("Before and after"));
    if (before >= 0) {
        m_document.replace(before, withSetting(m_document.scenario(before), "name", name), {});
    }
    m_document.replace(withSetting(m_document.scenario(), "annotations.before", before < 0 ? Json() : Json(name)), {});
    m_document.undoStack().endMacro();
}

QMenu* ScenarioTabs::listMenu() {
    auto* menu = new QMenu(this);
    connect(menu, &QMenu::aboutToShow, this, [this, menu] {
        menu->clear();
        for (int index = 0; index < count(); ++index) {
            QAction* entry = menu->addAction(tabText(index), this, [this, index] { m_document.setCurrent(index); });
            entry->setCheckable(true);
            entry->setChecked(index == currentIndex());
        }
    });
    return menu;
}

void ScenarioTabs::step(int tabs) {
    m_document.setCurrent((m_document.current() + tabs + count()) % count());
}

void ScenarioTabs::mousePressEvent(QMouseEvent* event) {
    QTabBar::mousePressEvent(event);
    const int pressed = tabAt(event->position().toPoint());
    if (event->button() == Qt::LeftButton) {
        m_draggedFrom = pressed;
    } else if (event->button() == Qt::RightButton && pressed >= 0) {
        setCurrentIndex(pressed);
    }
}

void ScenarioTabs::mouseReleaseEvent(QMouseEvent* event) {
    QTabBar::mouseReleaseEvent(event);
    const int from = std::exchange(m_draggedFrom, -1);
    if (from >= 0 && from < m_document.count() && from != currentIndex()) {
        m_document.move(from, currentIndex());
    }
    refresh();
}

void ScenarioTabs::refresh() {
    if (m_draggedFrom >= 0) {
        return;
    }
    const QScopedValueRollback refreshing(m_refreshing, true);
    while (count() > m_document.count()) {
        removeTab(count() - 1);
    }
    for (int index = 0; index < m_document.count(); ++index) {
        if (index == count()) {
            addTab({});
        }
        const Outcome& outcome = m_document.outcome(index);
        const QString title = m_document.title(index);
        const QString trouble = troubleOf(outcome);
        QString text = asCaption(fontMetrics().elidedText(title.simplified(), Qt::ElideMiddle, 230));
        if (m_document.count() > 1 && outcome.evaluation && !outcome.refusal && !outcome.evaluation->deadlock) {
            const Evaluation& result = *outcome.evaluation;
            text += "  \u00b7  " + QString::fromStdString(formatTime(result.analysis.stepTime, result.costs.units));
        }
        // Either setter lays the whole window out again, even for the same value.
        if (text != tabText(index) || trouble.isEmpty() != tabIcon(index).isNull()) {
            setTabText(index, text);
            setTabIcon(index, trouble.isEmpty() ? QIcon() : iconNamed("error"));
        }
        setTabToolTip(index, asToolTip(trouble.isEmpty() ? title : title + '\n' + trouble));
    }
    setCurrentIndex(m_document.current());
}

} // namespace bubblescope
