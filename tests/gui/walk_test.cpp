#include "charts/interaction/timeline_controller.h"
#include "charts/interaction/timeline_view.h"
#include "gui/dialogs/file_dialogs.h"
#include "gui/setup/missing_prompt.h"
#include "gui/setup/setting_field.h"
#include "gui/shell/chart_area.h"
#include "gui/window_driver.h"
#include "replay/trace_samples.h"
#include "syntax/files.h"

#include <QClipboard>
#include <QDialog>
#include <QImage>
#include <QLabel>
#include <QLineEdit>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

QString copyOfFixture(WindowDriver& driver, const std::string& name) {
    return driver.write(QString::fromStdString(name), readTextFile(sourcePath("tests/fixtures/window/" + name)));
}

QList<SettingField*> questionsIn(WindowDriver& driver) {
    auto fields = driver.charts().prompt().findChildren<SettingField*>();
    fields.removeIf([](const SettingField* field) { return !field->isVisible(); });
    return fields;
}

} // namespace

class WalkTest : public QObject {
    Q_OBJECT
private slots:
    void fromAMindFormersConfigToAChartAndAReopenedProject() {
        WindowDriver driver;
        const QString config = copyOfFixture(driver, "finetune_tiny_llama.yaml");
        driver.drop({config});
        QCOMPARE(questionsIn(driver).size(), 1);
        QCOMPARE(questionsIn(driver)[0]->key(), "cluster.device");
        driver.choose(questionsIn(driver)[0]->editor(), "a100-80g");

        const auto first = driver.document().evaluation();
        QVERIFY(first && driver.charts().timeline().isVisible());
        QCOMPARE(first->analysis.ranks.size(), 4);
        QCOMPARE(first->plan[1].layers(), 9);
        QCOMPARE(first->plan[0][RecomputeMode::Full], 3);
        QCOMPARE(driver.field("memory_limit").findChild<QLineEdit*>()->placeholderText(), "80");
        VERIFY_CONTAINS(driver.child<QLabel>("sentence").text().toStdString(), "biggest loss");
        VERIFY_CONTAINS(driver.field("parallel.pp").explanation().toStdString(), "parallel_config.pipeline_stage");

        driver.type("parallel.microbatches", "64");
        const auto second = driver.charts().shown().at(0);
        QVERIFY(second->analysis.stepTime > 3 * first->analysis.stepTime);
        QVERIFY(second->analysis.bubble.ideal < first->analysis.bubble.ideal / 3);
        driver.press(QKeySequence("Ctrl+3"));
        driver.press(Qt::Key_W);
        driver.press(Qt::Key_C);
        const ViewState view = driver.charts().timeline().viewState();
        QVERIFY(view.range && view.criticalPath);

        driver.answer("Save");
        driver.answerWithPath(driver.path("chart.png"));
        driver.press(QKeySequence("Ctrl+E"));
        QVERIFY(QImage(driver.path("chart.png")).width() >= 1000);

        driver.answerWithPath(driver.path("plan"));
        driver.press(QKeySequence::Save);
        const Scenario saved = driver.scenario();
        driver.press(QKeySequence("Ctrl+Shift+W"));
        QCOMPARE(driver.document().count(), 0);
        QVERIFY(QFile::remove(config));
        driver.clickButton("plan.bubblescope");
        QVERIFY(driver.scenario() == saved);
        QCOMPARE(driver.stepTime(), second->analysis.stepTime);
        QVERIFY(driver.charts().timeline().viewState() == view);
        QVERIFY(driver.allDialogsCame());
    }

    void asksForAScriptsVariable() {
        WindowDriver driver;
        driver.drop({copyOfFixture(driver, "launch.sh")});
        auto* variable = driver.charts().prompt().findChild<QLineEdit*>("variable");
        QVERIFY(variable != nullptr && variable->accessibleName() == "LAYERS");
        QTest::keyClicks(variable, "12");
        QTest::keyClick(variable, Qt::Key_Return);
        driver.settle();
        driver.choose(questionsIn(driver).at(0)->editor(), "h100-80g");
        QCOMPARE(driver.document().evaluation()->derived.layers, 12);
    }

    void asksForATracesEventNamesUntilTheyFit() {
        constexpr std::string_view pipeline = R"({"parallel":{"pp":2,"microbatches":4},"stages":{"forward":20}})";
        std::vector<std::string> events;
        for (const SeenBlock& block : seenBlocks(pipeline, 1)) {
            events.push_back(chromeEvent(block.isForward() ? "there" : "hither", block, block.rank));
        }
        WindowDriver driver;
        const auto name = [&driver](const QString& forward, const QString& backward) {
            driver.inDialog([=](QWidget& dialog) {
                for (const auto& [field, text] : {std::pair{"forward", forward}, {"backward", backward}}) {
                    dialog.findChild<QLineEdit*>(field)->selectAll();
                    QTest::keyClicks(dialog.findChild<QLineEdit*>(field), text);
                }
                QTest::keyClick(&dialog, Qt::Key_Return);
            });
        };
        name("thence", "whither");
        name("there", "hither");
        driver.drop({driver.write("trace.json", jsonList(events))});
        QVERIFY(driver.allDialogsCame());
        VERIFY_NEAR(driver.stepTime(), stepSecondsOf(pipeline), 1e-9);
    }

    void startsFromAModelAndCopiesItsSettings() {
        WindowDriver driver;
        driver.pick("newModel");
        QCOMPARE(questionsIn(driver).size(), 2);
        driver.choose(questionsIn(driver)[0]->editor(), "llama3-8b");
        driver.choose(questionsIn(driver).at(0)->editor(), "h100-80g");
        QVERIFY(driver.stepTime() > 0);
        driver.answer("Close");
        driver.pick("copy_megatron");
        QTRY_VERIFY(driver.allDialogsCame());
        VERIFY_CONTAINS(QGuiApplication::clipboard()->text().toStdString(), "--pipeline-model-parallel-size 4");
    }
};

BUBBLESCOPE_TEST(WalkTest)
#include "walk_test.moc"
