#include "gui/setup/command_matches.h"

#include "gui/widgets/plain_text.h"

#include <QBoxLayout>
#include <QLabel>
#include <QMenuBar>
#include <QPushButton>

namespace bubblescope {

CommandMatches::CommandMatches(const QMenuBar& menus, QWidget* parent) : QWidget(parent), m_menus(menus) {
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(14, 8, 4, 8);
    column->setSpacing(2);
    QLabel* heading = plainLabel(this, "heading");
    heading->setText(tr("Commands"));
    column->addWidget(heading);
    hide();
}

bool CommandMatches::showMatches(const QString& filter) {
    if (std::exchange(m_filter, filter) != filter) {
        while (const std::unique_ptr<QLayoutItem> link{layout()->takeAt(1)}) {
            link->widget()->hide();
            link->widget()->deleteLater();
        }
        addMatches(filter.size() < 2 ? QList<QAction*>() : m_menus.actions(), {}, filter.split(' '));
        setVisible(layout()->count() > 1);
    }
    return !isHidden();
}

void CommandMatches::addMatches(const QList<QAction*>& actions, const QString& menus, const QStringList& words) {
    for (QAction* action : actions) {
        const QString name = action->text().remove('&');
        const QString searched = menus + ' ' + name;
        if (!action->isEnabled() || action->isSeparator()) {
            continue;
        }
        if (action->menu() != nullptr) {
            addMatches(action->menu()->actions(), menus.isEmpty() ? name : menus + " \u203a " + name, words);
        } else if (std::ranges::all_of(
                       words, [&](const QString& word) { return searched.contains(word, Qt::CaseInsensitive); })) {
            const QString keys = action->shortcut().toString(QKeySequence::NativeText);
            auto* link = new QPushButton(asCaption(keys.isEmpty() ? name : name + "  (" + keys + ')'), this);
            link->setProperty("role", "link");
            link->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
            link->setToolTip(asToolTip(menus + '\n' + action->statusTip()));
            layout()->addWidget(link);
            connect(link, &QPushButton::clicked, action, [this, action] {
                emit chosen();
                action->trigger();
            });
        }
    }
}

void CommandMatches::runFirst() {
    if (const QLayoutItem* first = layout()->itemAt(1)) {
        static_cast<QPushButton*>(first->widget())->click();
    }
}

} // namespace bubblescope
