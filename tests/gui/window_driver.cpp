#include "gui/window_driver.h"

#include "charts/interaction/timeline_controller.h"
#include "charts/interaction/timeline_view.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/setup/setting_field.h"
#include "gui/setup/setup_panel.h"
#include "gui/setup/stage_grid.h"
#include "gui/shell/chart_area.h"
#include "gui/shell/panel_tabs.h"
#include "syntax/atomic_write.h"
#include "syntax/files.h"

#include <QAbstractButton>
#include <QComboBox>
#include <QDialog>
#include <QDropEvent>
#include <QLabel>
#include <QLineEdit>
#include <QMenu>
#include <QMimeData>
#include <QSettings>
#include <QTabBar>
#include <QTableView>

namespace bubblescope::testing {

WindowDriver::WindowDriver(Settings settings) {
    if (settings == Settings::Fresh) {
        QSettings().clear();
    }
    m_window = std::make_unique<MainWindow>();
    if (settings == Settings::Fresh) {
        m_window->resize(1366, 720);
    }
    m_window->show();
    QObject::connect(&m_dialogWatch, &QTimer::timeout, &m_dialogWatch, [this] { serveDialog(); });
    m_dialogWatch.start(5);
    settle();
}

double WindowDriver::stepTime() {
    return document().evaluation() ? document().evaluation()->analysis.stepTime : -1;
}

ChartArea& WindowDriver::charts() {
    return child<ChartArea>();
}

QWidget& WindowDriver::canvas() {
    return charts().timeline().controller().canvas();
}

const charts::Scene& WindowDriver::scene() {
    return charts().timeline().controller().scene();
}

QPoint WindowDriver::at(int rank, double time) {
    return QPointF(scene().frame.time.pixel(time), scene().frame.rowOf(scene().subject(), rank)->compute.center().y())
        .toPoint();
}

void WindowDriver::dragTo(QPoint where) {
    QMouseEvent event(QEvent::MouseMove, where, canvas().mapToGlobal(where), Qt::NoButton, Qt::LeftButton, {});
    QApplication::sendEvent(&canvas(), &event);
}

SettingField& WindowDriver::field(const std::string& key) {
    return *child<SetupPanel>().field(key);
}

QTableView& WindowDriver::grid() {
    if (document().count() > 0 && !child<StageGrid>().isVisible()) {
        clickTab("Stages");
    }
    return *child<StageGrid>().findChild<QTableView*>();
}

QString WindowDriver::write(const QString& name, std::string_view content) {
    writeFileAtomically(pathOf(path(name)), content);
    return path(name);
}

void WindowDriver::start(std::string_view scenarioJson) {
    drop({write("start.json", scenarioJson)});
}

void WindowDriver::drop(const QStringList& paths) {
    QList<QUrl> urls;
    std::ranges::transform(paths, std::back_inserter(urls), QUrl::fromLocalFile);
    QMimeData dropped;
    dropped.setUrls(urls);
    const QPoint where = m_window->rect().center();
    QDragEnterEvent entering(where, Qt::CopyAction, &dropped, Qt::LeftButton, Qt::NoModifier);
    QApplication::sendEvent(m_window.get(), &entering);
    QDropEvent dropping(where, Qt::CopyAction, &dropped, Qt::LeftButton, Qt::NoModifier);
    QApplication::sendEvent(m_window.get(), &dropping);
    settle();
}

void WindowDriver::press(const QKeySequence& keys) {
    QTest::keySequence(m_window->focusWidget() != nullptr ? m_window->focusWidget() : m_window.get(), keys);
    settle();
}

void WindowDriver::type(const std::string& key, const QString& text) {
    child<SetupPanel>().reveal(key);
    QWidget* editor = field(key).editor();
    QTest::keySequence(editor, QKeySequence::SelectAll);
    QTest::keyClick(editor, Qt::Key_Delete);
    QTest::keyClicks(editor, text);
    QTest::keyClick(editor, Qt::Key_Return);
    settle();
}

void WindowDriver::choose(QWidget* comboBox, const QString& entry) {
    auto* box = qobject_cast<QComboBox*>(comboBox);
    box->setFocus();
    QTest::keyClick(box, Qt::Key_Space);
    QTest::keyClick(box->view(), Qt::Key_Home);
    for (int row = 0; row < box->findText(entry); ++row) {
        QTest::keyClick(box->view(), Qt::Key_Down);
    }
    QTest::keyClick(box->view(), Qt::Key_Return);
    settle();
}

void WindowDriver::click(QWidget& widget, QPoint where) {
    QTest::mouseClick(&widget, Qt::LeftButton, {}, where);
    settle();
}

void WindowDriver::clickButton(const QString& text) {
    QWidget* button = buttonIn(*m_window, text);
    QVERIFY2(button != nullptr, qPrintable("no button " + text));
    click(*button);
}

void WindowDriver::clickTab(const QString& title) {
    for (const PanelTabs* tabs : m_window->findChildren<PanelTabs*>()) {
        QTabBar& bar = tabs->bar();
        for (int index = 0; index < bar.count() && bar.isVisible(); ++index) {
            if (bar.tabText(index).startsWith(title)) {
                return click(bar, bar.tabRect(index).center());
            }
        }
    }
    QFAIL(qPrintable("no tab " + title));
}

void WindowDriver::pick(const QString& action) {
    QAction* wanted = &child<QAction>(action);
    for (QObject* holder : wanted->associatedObjects()) {
        if (auto* menu = qobject_cast<QMenu*>(holder)) {
            menu->popup({});
            menu->setActiveAction(wanted);
            QTest::keyClick(menu, Qt::Key_Return);
            menu->hide();
            break;
        }
    }
    settle();
}

void WindowDriver::settle() {
    const auto idle = [this] {
        QCoreApplication::processEvents();
        return !document().jobs().status();
    };
    QVERIFY(QTest::qWaitFor(idle, 200'000));
    // Without a window manager, nothing gives the focus back after a dialog.
    if (m_window->isVisible() && !m_window->isActiveWindow() && QApplication::activeModalWidget() == nullptr) {
        m_window->activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(m_window.get()));
    }
    QCoreApplication::processEvents();
}

void WindowDriver::inDialog(std::function<void(QWidget&)> act) {
    m_answers.push_back(std::move(act));
}

void WindowDriver::answer(const QString& buttonText) {
    inDialog([buttonText](QWidget& dialog) {
        QWidget* button = buttonIn(dialog, buttonText);
        QVERIFY2(button != nullptr, qPrintable("no button " + buttonText));
        QTest::mouseClick(button, Qt::LeftButton);
    });
}

void WindowDriver::answerWithPath(const QString& filePath) {
    inDialog([filePath](QWidget& dialog) {
        auto* name = dialog.findChild<QLineEdit*>("fileNameEdit");
        QVERIFY(name != nullptr);
        name->setText(filePath);
        QTest::keyClick(name, Qt::Key_Return);
    });
}

void WindowDriver::serveDialog() {
    if (QWidget* menu = m_otherwise ? QApplication::activePopupWidget() : nullptr) {
        menu->close();
    }
    auto* dialog = qobject_cast<QDialog*>(QApplication::activeModalWidget());
    if (dialog == nullptr || dialog->property("served").toBool()) {
        return;
    }
    if (m_answers.empty() && m_otherwise) {
        return QTimer::singleShot(0, dialog, [this, dialog] { m_otherwise(*dialog); });
    }
    dialog->setProperty("served", true);
    if (m_answers.empty()) {
        dialog->reject();
        QFAIL(qPrintable("an unexpected dialog: " + dialog->windowTitle()));
    }
    // From a timer of its own, so that this one goes on serving any dialog that the answer opens.
    QTimer::singleShot(0, dialog, [dialog, act = std::move(m_answers.front())] { act(*dialog); });
    m_answers.pop_front();
}

std::string WindowDriver::notices() {
    QString text;
    for (const auto* label : child<NoticeBar>().findChildren<QLabel*>()) {
        text += label->isVisible() ? label->text() + '\n' : QString();
    }
    return text.toStdString();
}

QWidget* buttonIn(const QWidget& parent, const QString& text) {
    for (auto* button : parent.findChildren<QAbstractButton*>()) {
        if (button->isVisible() && button->text().remove('&').startsWith(text)) {
            return button;
        }
    }
    return nullptr;
}

QPoint centreOf(const QTableView& table, int row, int column) {
    return table.visualRect(table.model()->index(row, column)).center();
}

} // namespace bubblescope::testing
