#include "gui/panels/problems_panel.h"
#include "gui/setup/setting_field.h"
#include "gui/setup/setup_panel.h"
#include "gui/setup/stage_grid.h"
#include "gui/shell/chart_area.h"
#include "gui/shell/scenario_tabs.h"
#include "gui/window_driver.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"

#include <QAbstractItemModelTester>
#include <QClipboard>
#include <QLabel>
#include <QLineEdit>
#include <QTableView>
#include <QToolButton>
#include <nlohmann/json.hpp>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

constexpr std::string_view evenStages = R"({"stages": {"forward": 1}, "parallel": {"pp": 4, "microbatches": 8}})";

Json settingOf(WindowDriver& driver, std::string_view key) {
    return valueAt(writeSettings(driver.scenario()), key);
}

QString gridRow(WindowDriver& driver, int row) {
    QStringList cells;
    for (int column = 0; column < driver.grid().model()->columnCount(); ++column) {
        cells << driver.grid().model()->index(row, column).data().toString();
    }
    return cells.join(' ');
}

void clickCell(WindowDriver& driver, int row, int column) {
    driver.click(*driver.grid().viewport(), centreOf(driver.grid(), row, column));
}

} // namespace

class EditingTest : public QObject {
    Q_OBJECT
private slots:
    void aHybridsLayersAndBlocksCanBeTyped() {
        WindowDriver driver;
        driver.start(R"({"model": "gpt2", "parallel": {"pp": 2, "microbatches": 4}, "training": {"seq_len": 1024},
            "cluster": {"device": "h100-80g"}})");
        driver.type("model.layer_blocks", "mamba2  mlp, attention mlp");
        QCOMPARE(settingOf(driver, "model.layer_blocks"), Json({"mamba2 mlp", "attention mlp"}));
        driver.type("model.blocks", R"({"mamba2": {"state": 16, "groups": 1}})");
        driver.type("model.blocks", R"({"mamba2": {"state": 64}})");
        QCOMPARE(settingOf(driver, "model.blocks"), Json::parse(R"({"mamba2": {"state": 64}})"));
    }

    void anEditFollowsAndIsUndoneFromItsField() {
        WindowDriver driver;
        driver.start(evenStages);
        QCOMPARE(driver.stepTime(), 33);
        driver.type("parallel.microbatches", "12");
        QCOMPARE(driver.stepTime(), 45);
        QCOMPARE(driver.child<QLabel>("change").text(), "Last change: step +36.4%");
        VERIFY_CONTAINS(driver.field("parallel.microbatches").explanation().toStdString(), "Set by you");
        VERIFY_CONTAINS(driver.field("parallel.pp").explanation().toStdString(), "From start.json");
        driver.press(QKeySequence::Undo);
        QCOMPARE(driver.stepTime(), 33);
        driver.press(QKeySequence("Ctrl+Shift+Z"));
        QCOMPARE(driver.stepTime(), 45);
        driver.press(Qt::Key_Up);
        QCOMPARE(driver.scenario().parallel.microbatches, 24);

        driver.type("p2p.time", "0,5");
        QCOMPARE(driver.scenario().p2p.time, 0.5);
        driver.click(*driver.field("p2p.time").findChild<QToolButton*>());
        QVERIFY(!driver.scenario().p2p.time);
        QCOMPARE(driver.field("p2p.time").findChild<QLineEdit*>()->placeholderText(), "0");
    }

    void badInputIsExplainedBesideItsFieldOverTheLastGoodChart() {
        WindowDriver driver;
        driver.start(evenStages);
        for (const char* text : {"four", "0", "2.5", "5000"}) {
            driver.type("parallel.pp", text);
            QVERIFY2(driver.field("parallel.pp").hasError(), text);
            QVERIFY(driver.charts().isDimmed());
            QCOMPARE(*driver.scenario().parallel.pp, 4);
        }
        driver.press(Qt::Key_Escape);
        QVERIFY(!driver.charts().isDimmed());
        QCOMPARE(driver.field("parallel.pp").findChild<QLineEdit*>()->text(), "4");

        driver.choose(driver.field("parallel.schedule").editor(), "dualpipe");
        driver.type("parallel.microbatches", "3");
        QVERIFY(driver.charts().isDimmed());
        QCOMPARE(driver.charts().shown().at(0)->layout.shape.microbatches, 8);
        const std::string key = driver.document().problems().at(0).key;
        QVERIFY(driver.field(key).hasError());

        driver.clickTab("Problems");
        auto& problems = driver.child<ProblemsPanel>();
        driver.click(*problems.viewport(), centreOf(problems, 0, 1));
        QVERIFY(driver.field(key).editor()->hasFocus());
    }

    void showsOnlyTheSettingsThatApplyOrMatch() {
        WindowDriver driver;
        driver.start(evenStages);
        QVERIFY(driver.field("stages.forward").isVisible());
        QVERIFY(!driver.field("cluster.device").isVisible());
        QVERIFY(!driver.field("parallel.seq_splits").isVisible());
        driver.press(QKeySequence::Find);
        QTest::keyClicks(driver.window().focusWidget(), "splits");
        QVERIFY(driver.field("parallel.seq_splits").isVisible());
        QVERIFY(!driver.field("stages.forward").isVisible());
    }

    void theGridTakesASpreadsheetsCells() {
        WindowDriver driver;
        const QAbstractItemModelTester tester(driver.grid().model());
        driver.start(evenStages);
        clickCell(driver, 0, 1);
        QGuiApplication::clipboard()->setText("1,5\t2\t\t\r\n4\t\t5,25\t\r\n");
        driver.press(QKeySequence::Paste);
        QCOMPARE(settingOf(driver, "stages.forward"), Json::parse("[1, 1.5, 2, 1]"));
        QCOMPARE(gridRow(driver, 1), "2 4 2 5.25");
        QCOMPARE(driver.document().undoStack().count(), 1);

        const Scenario pasted = driver.scenario();
        for (const char* text : {"1\t2\t3\t4", "1\tx", "-1"}) {
            QGuiApplication::clipboard()->setText(text);
            driver.press(QKeySequence::Paste);
            QVERIFY2(driver.scenario() == pasted, text);
            QCOMPARE(driver.child<StageGrid>().findChild<QLabel*>("message")->property("role"), "error");
        }
        driver.press(QKeySequence("Shift+Right"));
        driver.press(QKeySequence::Copy);
        QCOMPARE(QGuiApplication::clipboard()->text(), "1.5\t2\n");

        clickCell(driver, 1, 0);
        driver.press(QKeySequence::Delete);
        QCOMPARE(gridRow(driver, 1), "2 3 4 2");
        driver.type("parallel.vpp", "2");
        QCOMPARE(driver.grid().model()->headerData(1, Qt::Vertical), "Forward, chunk 1");
    }

    void aLayerMovesWithOneDragOrOneKey() {
        WindowDriver driver;
        const QAbstractItemModelTester tester(driver.grid().model());
        driver.click(driver.child<QWidget>("slow-last-stage"));
        const double even = driver.stepTime();
        QWidget* cells = driver.grid().viewport();
        QTest::mousePress(cells, Qt::LeftButton, {}, centreOf(driver.grid(), 0, 3));
        QTest::mouseMove(cells, centreOf(driver.grid(), 0, 1));
        QTest::mouseRelease(cells, Qt::LeftButton, {}, centreOf(driver.grid(), 0, 1));
        driver.settle();
        QCOMPARE(gridRow(driver, 0), "8 9 8 7");
        QVERIFY(driver.stepTime() < even);
        clickCell(driver, 0, 3);
        driver.press(QKeySequence("Alt+Left"));
        QCOMPARE(gridRow(driver, 0), "8 9 9 6");

        // A split that loses a layer stays in the grid to be mended.
        driver.press(Qt::Key_5);
        driver.press(Qt::Key_Return);
        QCOMPARE(gridRow(driver, 0), "8 9 9 5");
        QVERIFY(driver.charts().isDimmed());
        driver.press(QKeySequence::Undo);

        clickCell(driver, 1, 0);
        driver.press(Qt::Key_2);
        driver.press(Qt::Key_Return);
        QCOMPARE(driver.document().evaluation()->plan[0][RecomputeMode::Full], 2);
        driver.type("parallel.pp", "2");
        QCOMPARE(gridRow(driver, 0), "17 15");
        QCOMPARE(gridRow(driver, 1), "2 0");
        VERIFY_CONTAINS(driver.notices(), "still the same model");
    }

    void scenariosAreDuplicatedRenamedStackedAndClosed() {
        WindowDriver driver;
        driver.start(evenStages);
        driver.press(QKeySequence("Ctrl+D"));
        driver.type("parallel.pp", "2");
        driver.inDialog([](QWidget& dialog) {
            QTest::keyClicks(dialog.findChild<QLineEdit*>(), "<b>R&D</b>");
            QTest::keyClick(&dialog, Qt::Key_Return);
        });
        driver.press(Qt::Key_F2);
        auto& tabs = driver.child<ScenarioTabs>();
        QVERIFY(tabs.tabText(1).startsWith("<b>R&&D</b>"));
        QVERIFY(tabs.tabToolTip(1).contains("&lt;b&gt;"));
        driver.press(QKeySequence("Ctrl+T"));
        QCOMPARE(driver.charts().shown().size(), 2);

        const QPoint held = tabs.tabRect(1).center();
        QTest::mousePress(&tabs, Qt::LeftButton, {}, held);
        for (int x = held.x(); x > 0; x -= 10) {
            QTest::mouseMove(&tabs, {x, held.y()});
        }
        QTest::mouseRelease(&tabs, Qt::LeftButton, {}, {1, held.y()});
        QCOMPARE(driver.document().title(0), "<b>R&D</b>");
        driver.press(QKeySequence::Undo);

        driver.click(tabs, tabs.tabRect(0).center());
        QCOMPARE(driver.stepTime(), 33);
        driver.press(QKeySequence("Ctrl+W"));
        QCOMPARE(driver.stepTime(), 27);
        QCOMPARE(driver.charts().shown().size(), 1);
        while (driver.document().undoStack().canUndo()) {
            driver.press(QKeySequence::Undo);
        }
        QCOMPARE(tabs.count(), 1);
        QCOMPARE(driver.stepTime(), 33);
        QVERIFY(!driver.window().isWindowModified());
    }
};

BUBBLESCOPE_TEST(EditingTest)
#include "editing_test.moc"
