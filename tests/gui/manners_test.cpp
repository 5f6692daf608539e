#include "charts/interaction/timeline_controller.h"
#include "charts/interaction/timeline_view.h"
#include "gui/panels/selection_panel.h"
#include "gui/setup/setting_field.h"
#include "gui/setup/setup_panel.h"
#include "gui/shell/chart_area.h"
#include "gui/window_driver.h"
#include "scenario/schema.h"

#include <QAbstractButton>
#include <QAccessible>
#include <QComboBox>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QTableView>
#include <nlohmann/json.hpp>

using namespace bubblescope;
using namespace bubblescope::testing;

class MannersTest : public QObject {
    Q_OBJECT
private slots:
    void anUnpricedSettingTakesTheFiguresAwayUntilItIsLeftOut() {
        WindowDriver driver;
        driver.drop({driver.write("job.json", R"({"cluster": {"device": "h100-80g"}})"),
                     driver.write("job.sh", "--num-layers 2 --hidden-size 256 --num-attention-heads 4 --seq-length 128 "
                                            "--max-position-embeddings 128 --micro-batch-size 1 --optimizer sgd")});
        QVERIFY(!driver.document().evaluation());
        driver.clickButton("Estimate without it");
        QVERIFY(driver.stepTime() > 0);
        QVERIFY(std::ranges::any_of(driver.window().findChildren<QLabel*>(), [](const QLabel* label) {
            return label->isVisible() && label->text().contains("Left out: --optimizer");
        }));
    }

    void everyKeyOfTheEstimatorHasAFieldThatExplainsIt() {
        WindowDriver driver;
        for (const std::string parent :
             {"model", "training", "cluster.figures", "estimator", "estimator.calibration"}) {
            for (const auto& item : schemaOf(parent).at("properties").items()) {
                const std::string key = parent + '.' + item.key();
                if (item.value().value("type", "") != "object") {
                    QCOMPARE(driver.field(key).key(), key);
                    QVERIFY(!driver.field(key).editor()->accessibleDescription().isEmpty());
                }
            }
        }
    }

    void theTabKeyReachesEveryPartAndEachHasAName() {
        WindowDriver driver;
        driver.click(driver.child<QWidget>("slow-last-stage"));
        driver.clickTab("Stages");
        QSet<QWidget*> visited;
        for (int presses = 0; presses < 120; ++presses) {
            QTest::keyClick(driver.window().focusWidget(), Qt::Key_Tab);
            QWidget* focused = driver.window().focusWidget();
            visited << focused;
            const QAccessibleInterface* described = QAccessible::queryAccessibleInterface(focused);
            QVERIFY2(!described->text(QAccessible::Name).isEmpty(), focused->metaObject()->className());
        }
        for (QWidget* part : std::initializer_list<QWidget*>{driver.field("parallel.pp").editor(), &driver.grid(),
                                                             driver.charts().timeline().focusProxy(),
                                                             &driver.child<SelectionPanel>()}) {
            QVERIFY2(visited.contains(part), part->metaObject()->className());
        }
    }

    void fitsASmallScreen() {
        WindowDriver driver;
        driver.click(driver.child<QWidget>("first-pipeline"));
        QVERIFY(driver.window().minimumSizeHint().width() <= 1024);
        QVERIFY(driver.window().minimumSizeHint().height() <= 600);
    }

    void listsEveryShortcutOnce() {
        WindowDriver driver;
        driver.press(Qt::Key_F1);
        const QString list = driver.child<QDialog>("shortcutsDialog").findChild<QTextBrowser*>()->toPlainText();
        for (const char* entry : {"Ctrl+S", "Zoom In", "Move a Layer to the Next Stage"}) {
            QVERIFY2(list.contains(entry), entry);
        }
        QSet<QKeySequence> taken;
        for (const QAction* action : driver.window().findChildren<QAction*>()) {
            for (const QKeySequence& keys : action->shortcuts()) {
                QVERIFY2(action->shortcutContext() != Qt::WindowShortcut || !taken.contains(keys),
                         qPrintable(keys.toString()));
                if (action->shortcutContext() == Qt::WindowShortcut) {
                    taken << keys;
                }
            }
        }
    }

    void remembersTheThemeAndTheLayout() {
        {
            WindowDriver driver;
            driver.click(driver.child<QWidget>("first-pipeline"));
            driver.pick("darkTheme");
            QCOMPARE(driver.charts().timeline().controller().scene().palette.theme, Theme::Dark);
            driver.press(QKeySequence("Ctrl+1"));
            driver.press(QKeySequence("Ctrl+Q"));
        }
        WindowDriver driver(WindowDriver::Settings::Kept);
        driver.click(driver.child<QWidget>("first-pipeline"));
        QVERIFY(driver.grid().palette().color(QPalette::Base).lightness() < 64);
        QVERIFY(!driver.child<SetupPanel>().isVisible());
    }

    void explainsTheSelectionAndTheStageThatMatters() {
        WindowDriver driver;
        driver.click(driver.child<QWidget>("slow-last-stage"));
        driver.press(QKeySequence("Ctrl+3"));
        driver.press(Qt::Key_Slash);
        QTest::keyClicks(driver.window().focusWidget(), "2B1");
        driver.press(Qt::Key_Return);
        const auto& selection = driver.child<SelectionPanel>();
        VERIFY_CONTAINS(selection.toPlainText().toStdString(), "3B1");
        driver.pick("sensitivity");
        const QString gains = selection.toPlainText();
        QCOMPARE(gains.mid(gains.indexOf("Stage "), 7), "Stage 3");
    }
};

BUBBLESCOPE_TEST(MannersTest)
#include "manners_test.moc"
