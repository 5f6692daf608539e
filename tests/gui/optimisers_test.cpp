#include "charts/plots/scatter_plot.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/panels/search_panel.h"
#include "gui/panels/synthesis_panel.h"
#include "gui/window_driver.h"
#include "syntax/files.h"

#include <QAbstractItemModelTester>
#include <QHeaderView>
#include <QLabel>
#include <QTableView>

using namespace bubblescope;
using namespace bubblescope::testing;

class OptimisersTest : public QObject {
    Q_OBJECT
private slots:
    void balanceOpensAFasterPlanBesideTheOriginal() {
        WindowDriver driver;
        driver.click(driver.child<QWidget>("slow-last-stage"));
        const double even = driver.stepTime();
        driver.answer("Balance");
        driver.press(QKeySequence("Ctrl+B"));
        QCOMPARE(driver.document().count(), 2);
        QCOMPARE(driver.document().title(1), "A slow last stage, balanced");
        QCOMPARE(driver.document().outcome(0).evaluation->analysis.stepTime, even);
        QVERIFY(driver.stepTime() < 0.9 * even);
        VERIFY_CONTAINS(driver.notices(), formatPercent(1 - driver.stepTime() / even));
    }

    void synthesisOpensAnOrderAndPlotsOtherLimits() {
        WindowDriver driver;
        driver.start(R"({"stages": {"forward": 1}, "parallel": {"pp": 2, "microbatches": 4}, "memory_limit": 4})");
        driver.pick("synthesise");
        QCOMPARE(driver.scenario().parallel.schedule, "auto");
        QVERIFY(driver.stepTime() < 15);
        VERIFY_CONTAINS(driver.notices(), "less than the original's 15");
        auto& plot = *driver.child<SynthesisPanel>().findChild<ScatterPlot*>();
        driver.click(*plot.focusProxy(), plot.positionOf(0));
        QVERIFY(*driver.scenario().memoryLimit < 4);
        QCOMPARE(driver.document().count(), 2);
    }

    void searchKeepsToItsBoundsAndOpensTheRowThatIsClicked() {
        WindowDriver driver;
        auto& table = *driver.child<SearchPanel>().findChild<QTableView*>();
        const QAbstractItemModelTester tester(table.model());
        driver.start(R"({"model": "llama3-8b", "parallel": {"pp": 8}, "cluster": {"device": "h100-80g", "devices": 8},
            "training": {"seq_len": 2048, "global_batch": 16}})");
        driver.type("search.pp", "2..4");
        driver.type("search.schedule", "1f1b");
        driver.type("search.results", "4");
        driver.pick("search");
        QVERIFY(table.model()->rowCount() >= 4);
        VERIFY_CONTAINS(driver.child<SearchPanel>().findChild<QLabel*>("summary")->text().toStdString(), "Dropped: ");
        driver.click(*table.viewport(), centreOf(table, 0, 0));
        const double fastest = driver.stepTime();
        QVERIFY(fastest < driver.document().outcome(0).evaluation->analysis.stepTime);
        QVERIFY(*driver.scenario().parallel.pp >= 2 && *driver.scenario().parallel.pp <= 4);

        // The first column is the step time; a second click sorts it downwards.
        for (int clicks = 0; clicks < 2; ++clicks) {
            driver.click(*table.horizontalHeader()->viewport(), {table.columnWidth(0) / 2, 8});
        }
        table.scrollToTop();
        driver.click(*table.viewport(), centreOf(table, 0, 0));
        QVERIFY(driver.stepTime() > fastest);
        QCOMPARE(driver.document().count(), 2);

        driver.answerWithPath(driver.path("layouts"));
        driver.clickButton("Save CSV");
        QCOMPARE(std::ranges::count(readTextFile(pathOf(driver.path("layouts.csv"))), '\n'),
                 table.model()->rowCount() + 1);
    }
};

BUBBLESCOPE_TEST(OptimisersTest)
#include "optimisers_test.moc"
