#include "gui/dialogs/help_dialogs.h"

#include "base/resources.h"
#include "gui/dialogs/text_dialog.h"
#include "gui/setup/stage_grid.h"

#include <QMainWindow>
#include <QMenuBar>
#include <QMessageBox>
#include <QTextBrowser>

namespace bubblescope {
namespace {

QString shortcutRow(const QString& keys, const QString& meaning) {
    return "<tr><td><b>" + keys.toHtmlEscaped() + "</b></td><td>" + meaning.toHtmlEscaped() + "</td></tr>";
}

QString spokenText(const QAction& action) {
    return action.text().remove('&').remove(QChar(0x2026));
}

QStringList shortcutRows(const QList<QAction*>& actions, const QString& submenu = {}) {
    QStringList rows;
    for (const QAction* action : actions) {
        if (action->menu() != nullptr) {
            rows << shortcutRows(action->menu()->actions(), spokenText(*action) + ": ");
        } else if (!action->shortcut().isEmpty()) {
            rows << shortcutRow(action->shortcut().toString(QKeySequence::NativeText), submenu + spokenText(*action));
        }
    }
    return rows;
}

QStringList mouseRows() {
    return {shortcutRow(QObject::tr("Ctrl+wheel"), QObject::tr("Zoom at the pointer")),
            shortcutRow(QObject::tr("Wheel"), QObject::tr("Scroll the ranks, or zoom if all show")),
            shortcutRow(QObject::tr("Drag a block"), QObject::tr("Move it along its rank")),
            shortcutRow(QObject::tr("Alt+drag"), QObject::tr("Measure a span; so does a drag from a gap")),
            shortcutRow(QObject::tr("Drag on the axis"), QObject::tr("Move the playhead")),
            shortcutRow(QObject::tr("Ctrl+click"), QObject::tr("Select one more block")),
            shortcutRow(QObject::tr("Shift+click"), QObject::tr("Select all blocks up to it")),
            shortcutRow(QObject::tr("Ctrl+drag"), QObject::tr("Zoom to a range")),
            shortcutRow(QObject::tr("Shift+drag"), QObject::tr("Pan; so does the right button"))};
}

} // namespace

void showShortcuts(QMainWindow* window) {
    QStringList rows;
    const auto addSection = [&rows](const QString& title, QStringList section) {
        if (!section.isEmpty()) {
            section.first().prepend("<tr><td colspan=2 style='padding-top:8px'><h3>" + title + "</h3></td></tr>");
            rows << section;
        }
    };
    for (const QAction* menu : window->menuBar()->actions()) {
        addSection(spokenText(*menu), shortcutRows(menu->menu()->actions()));
    }
    addSection(QObject::tr("Stages grid"), shortcutRows(window->findChild<StageGrid*>()->findChildren<QAction*>()));
    addSection(QObject::tr("Mouse on the timeline"), mouseRows());
    QStringList filled;
    const qsizetype perColumn = (rows.size() + 2) / 3;
    for (qsizetype first = 0; first < rows.size(); first += perColumn) {
        filled << "<table cellspacing=2 width=95%>" + rows.mid(first, perColumn).join("") + "</table>";
    }

    auto* list = new QTextBrowser(window);
    list->document()->setDocumentMargin(14);
    list->setHtml("<table width=100%><tr><td width=33%>" + filled.join("</td><td width=33%>") + "</td></tr></table>");
    showTextDialog(window, "shortcutsDialog", QObject::tr("Keyboard shortcuts"), {1080, 640}, list);
}

void showAbout(QMainWindow* window) {
    QMessageBox::about(window, QObject::tr("About Bubblescope"),
                       QObject::tr("<h3>Bubblescope %1</h3><p>A pipeline simulator and estimator for distributed "
                                   "training.</p><p>Free software under the GNU GPL, version 3 or later. Built with Qt "
                                   "and QCustomPlot.</p>")
                           .arg(QString::fromStdString(std::string(productVersion()))));
}

} // namespace bubblescope
