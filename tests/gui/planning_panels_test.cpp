#include "evaluate/evaluation.h"
#include "frameworks/launch_rules.h"
#include "gui/panels/advice_panel.h"
#include "gui/panels/estimate_table.h"
#include "gui/panels/run_panel.h"
#include "gui/panels/scaling_panel.h"
#include "gui/window_driver.h"
#include "project/loader.h"

#include <QFile>
#include <QLineEdit>
#include <QListWidget>
#include <nlohmann/json.hpp>

using namespace bubblescope;
using namespace bubblescope::testing;

class PlanningPanelsTest : public QObject {
    Q_OBJECT

    static void narrowTheSearch(WindowDriver& driver) {
        for (const char* axis : {"search.cp", "search.pp", "search.micro_batch"}) {
            driver.document().set(axis, Json::array({1}));
        }
    }

private slots:
    void aRunIsPlannedFromAnEmptyWindow() {
        WindowDriver driver;
        driver.clickButton("Plan a run");
        narrowTheSearch(driver);
        driver.clickButton("Find Plans");
        QVERIFY(driver.child<RunPanel>().findChild<EstimateTable*>()->table().rows.size() > 1);
        driver.answerWithPath(driver.path("run.sh"));
        driver.clickButton("Save Launch File…");
        const Scenario script = load({{driver.path("run.sh").toStdString()}, {"cluster.device=h100-80g"}}).scenarios[0];
        QVERIFY(launchErrors(script).empty());
        QCOMPARE(evaluate(script).analysis.stepTime, driver.stepTime());

        driver.answerWithPath(driver.path("budget.pdf"));
        driver.clickButton("Save Budget Page…");
        QFile page(driver.path("budget.pdf"));
        QVERIFY(page.open(QIODevice::ReadOnly));
        QCOMPARE(page.readAll().count("/Type /Page\n"), 1);
    }

    void sizesAreComparedAndOpened() {
        WindowDriver driver;
        driver.clickButton("Plan a run");
        narrowTheSearch(driver);
        driver.clickTab("Scaling");
        driver.child<QLineEdit>("counts").setText("8, 32");
        driver.clickButton("Compare Sizes");
        auto* table = driver.child<ScalingPanel>().findChild<EstimateTable*>();
        driver.click(*table->viewport(), table->visualRect(table->model()->index(1, 0)).center());
        QCOMPARE(driver.document().evaluation()->layout.devices(), 32);
    }

    void adviceIsPreviewedAndTried() {
        WindowDriver driver;
        driver.start(R"({"model": "gpt2", "cluster": {"device": "a100-80g"}, "parallel": {"microbatches": 2},
                         "training": {"seq_len": 1024, "micro_batch": 16, "recompute": "full", "framework": "megatron-te"}})");
        auto& panel = driver.child<AdvicePanel>();
        QTRY_VERIFY_WITH_TIMEOUT(panel.advice(), 30'000);
        const double promised = panel.advice()->suggestions.at(0).stepTime;
        auto* list = panel.findChild<QListWidget*>();
        emit list->entered(list->model()->index(0, 0));
        QTRY_VERIFY(driver.scene().ghost != nullptr);
        QCOMPARE(driver.scene().ghost->analysis.stepTime, promised);
        driver.clickButton("Try");
        QCOMPARE(driver.document().count(), 2);
        QCOMPARE(driver.stepTime(), promised);
        QVERIFY(driver.scene().ghost == nullptr);
    }
};

BUBBLESCOPE_TEST(PlanningPanelsTest)
#include "planning_panels_test.moc"
