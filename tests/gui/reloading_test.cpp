#include "gui/setup/setting_field.h"
#include "gui/window_driver.h"
#include "project/reloading.h"
#include "scenario/layering.h"

#include <nlohmann/json.hpp>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

std::string withSlowTransfers(int microbatches) {
    return Json{
        {"stages", {{"forward", 1}}}, {"parallel", {{"pp", 4}, {"microbatches", microbatches}}}, {"p2p", {{"time", 5}}}}
        .dump();
}

} // namespace

class ReloadingTest : public QObject {
    Q_OBJECT
private slots:
    void aKeyThatWasUnsetStaysUnsetAcrossSavingAndReloading() {
        WindowDriver driver;
        driver.start(withSlowTransfers(8));
        driver.type("p2p.time", "");
        QCOMPARE(driver.stepTime(), 33);
        VERIFY_CONTAINS(driver.field("p2p.time").explanation().toStdString(), "Unset by you");
        driver.answerWithPath(driver.path("plan"));
        driver.press(QKeySequence::Save);
        driver.drop({driver.path("plan.bubblescope")});
        for (const int microbatches : {12, 16}) {
            driver.write("start.json", withSlowTransfers(microbatches));
            driver.press(Qt::Key_F5);
            QCOMPARE(driver.stepTime(), 3 * (microbatches + 3));
            VERIFY_CONTAINS(driver.notices(), "changed parallel.microbatches. Unset by you, and left so: p2p.time.");
        }
        driver.type("p2p.time", "1");
        driver.press(Qt::Key_F5);
        QCOMPARE(driver.scenario().p2p.time, 1);
    }

    void aKeyThatTheFileDroppedComesBackWithIt() {
        WindowDriver driver;
        driver.start(withSlowTransfers(8));
        const double slow = driver.stepTime();
        Json without = Json::parse(withSlowTransfers(8));
        without.erase("p2p");
        driver.write("start.json", without.dump());
        driver.press(Qt::Key_F5);
        QCOMPARE(driver.stepTime(), 33);
        driver.write("start.json", withSlowTransfers(8));
        driver.press(Qt::Key_F5);
        QCOMPARE(driver.stepTime(), slow);
    }

    void aPresetThatReplacedTheFilesModelGetsNoneOfItsKeys() {
        WindowDriver driver;
        driver.start(Json{{"model", "deepseek-v3"}}.dump());
        driver.document().set("model", "llama3-8b");
        QVERIFY(reloaded(driver.scenario()).model == withSetting({}, "model", "llama3-8b").model);
    }

    void theWatcherLeavesTheNewsOfAReloadAlone() {
        WindowDriver driver;
        driver.start(withSlowTransfers(8));
        driver.write("start.json", withSlowTransfers(12));
        driver.press(Qt::Key_F5);
        QTest::qWait(500);
        driver.settle();
        QCOMPARE(driver.notices(), "The source files changed parallel.microbatches.\n");

        driver.press(QKeySequence::Undo);
        VERIFY_CONTAINS(driver.notices(), "start.json changed on disk");
    }

    void aSourceEditedWhileTheProjectWasClosedIsNoticedAndReloadedInEveryTab() {
        WindowDriver driver;
        driver.start(withSlowTransfers(8));
        driver.pick("duplicate");
        driver.answerWithPath(driver.path("plan"));
        driver.press(QKeySequence::Save);
        driver.pick("closeProject");
        driver.write("start.json", withSlowTransfers(9));
        driver.drop({driver.path("plan.bubblescope")});
        VERIFY_CONTAINS(driver.notices(), "start.json changed on disk");

        driver.press(Qt::Key_F5);
        QCOMPARE(driver.document().scenario(0).parallel.microbatches, 9);
        QCOMPARE(driver.document().scenario(1).parallel.microbatches, 9);
        QVERIFY(driver.notices().find("changed on disk") == std::string::npos);
        QVERIFY(driver.document().problems().empty());
    }

    void aSourceThatIsGoneCanBeLocated() {
        WindowDriver driver;
        driver.start(withSlowTransfers(8));
        QVERIFY(QFile::rename(driver.path("start.json"), driver.path("moved.json")));
        QTRY_VERIFY(driver.notices().starts_with("start.json is no longer where"));
        driver.answerWithPath(driver.path("moved.json"));
        driver.clickButton("Locate");
        QCOMPARE(driver.notices(), "");

        driver.write("moved.json", withSlowTransfers(12));
        driver.press(Qt::Key_F5);
        QCOMPARE(driver.scenario().parallel.microbatches, 12);
    }

    void oneReloadTakesEveryFileThatChanged() {
        WindowDriver driver;
        driver.start(withSlowTransfers(8));
        driver.drop({driver.write("other.json", withSlowTransfers(9))});
        driver.write("start.json", withSlowTransfers(18));
        driver.write("other.json", withSlowTransfers(19));
        QTRY_VERIFY(QString::fromStdString(driver.notices()).contains(".json + "));
        driver.clickButton("Reload");
        QCOMPARE(driver.document().scenario(0).parallel.microbatches, 18);
        QCOMPARE(driver.document().scenario(1).parallel.microbatches, 19);
    }
};

BUBBLESCOPE_TEST(ReloadingTest)
#include "reloading_test.moc"
