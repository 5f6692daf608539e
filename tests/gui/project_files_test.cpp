#include "gui/dialogs/file_dialogs.h"
#include "gui/panels/compare_panel.h"
#include "gui/panels/estimate_table.h"
#include "gui/panels/search_panel.h"
#include "gui/setup/setting_field.h"
#include "gui/setup/setup_panel.h"
#include "gui/shell/chart_area.h"
#include "gui/shell/panel_tabs.h"
#include "gui/window_driver.h"
#include "syntax/files.h"

#include <QDir>
#include <QMessageBox>
#include <QProcess>
#include <QStandardPaths>
#include <nlohmann/json.hpp>

#include <atomic>
#include <thread>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

/// Set in the second process that a test starts in order to kill it.
constexpr const char* crashingVariable = "BUBBLESCOPE_TEST_CRASHING";

std::string pipelineOf(int ranks) {
    return Json{{"stages", {{"forward", 1}}}, {"parallel", {{"pp", ranks}, {"microbatches", 8}}}}.dump();
}

int savedRanks(const QString& path) {
    return *load({.files = {pathOf(path)}}).scenarios[0].parallel.pp;
}

QString startSaved(WindowDriver& driver) {
    driver.start(pipelineOf(4));
    driver.answerWithPath(driver.path("plan"));
    driver.press(QKeySequence::Save);
    return driver.path("plan.bubblescope");
}

} // namespace

class ProjectFilesTest : public QObject {
    Q_OBJECT
private slots:
    void closingAsksAboutUnsavedChanges() {
        WindowDriver driver;
        const QString path = startSaved(driver);
        driver.type("parallel.pp", "2");
        driver.answer("Cancel");
        driver.press(QKeySequence("Ctrl+Q"));
        QVERIFY(driver.window().isVisible());
        driver.answer("Save");
        driver.press(QKeySequence("Ctrl+Q"));
        QVERIFY(!driver.window().isVisible());
        QCOMPARE(savedRanks(path), 2);
    }

    void savingTakesAValueThatIsStillBeingTyped() {
        WindowDriver driver;
        const QString path = startSaved(driver);
        driver.child<SetupPanel>().reveal("parallel.pp");
        driver.press(QKeySequence::SelectAll);
        driver.press(Qt::Key_6);
        driver.press(QKeySequence::Save);
        QCOMPARE(savedRanks(path), 6);
        QVERIFY(!driver.window().isWindowModified());
    }

    void aFailedSaveOrOpenLosesNothing() {
        WindowDriver driver;
        driver.start(pipelineOf(4));
        QDir().mkpath(driver.path("gone"));
        driver.answerWithPath(driver.path("gone/plan"));
        driver.press(QKeySequence::Save);
        QDir(driver.path("gone")).removeRecursively();
        driver.type("parallel.pp", "2");
        driver.answer("Save");
        driver.press(QKeySequence("Ctrl+Q"));
        VERIFY_CONTAINS(driver.notices(), "was not saved");
        QVERIFY(driver.window().isVisible());

        driver.drop({driver.write("new.bubblescope", Json{{"format_version", 99}}.dump())});
        VERIFY_CONTAINS(driver.notices(), "newer Bubblescope");
        QCOMPARE(driver.stepTime(), 27);
        QVERIFY(driver.window().isWindowModified());
    }

    void someoneElsesChangeIsNotOverwrittenUnasked() {
        WindowDriver driver;
        const QString path = startSaved(driver);
        driver.write("plan.bubblescope", projectText({{scenarioOf(pipelineOf(8))}}, pathOf(path)));
        QTRY_VERIFY(driver.notices().starts_with("Someone else changed"));
        driver.type("parallel.pp", "2");
        driver.answer("Cancel");
        driver.press(QKeySequence::Save);
        QCOMPARE(savedRanks(path), 8);
        driver.answer("Overwrite");
        driver.press(QKeySequence::Save);
        QCOMPARE(savedRanks(path), 2);

        driver.write("plan.bubblescope", projectText({{scenarioOf(pipelineOf(5))}}, pathOf(path)));
        QTRY_VERIFY(driver.notices().starts_with("Someone else changed"));
        driver.clickButton("Open Their Version");
        QCOMPARE(*driver.scenario().parallel.pp, 5);
    }

    void aChangedSourceIsReloadedUnderTheUsersEdits() {
        WindowDriver driver;
        driver.start(pipelineOf(4));
        driver.type("parallel.microbatches", "16");
        for (const int ranks : {10, 3}) {
            driver.write("start.json", pipelineOf(ranks));
            QTRY_VERIFY(driver.notices().starts_with("start.json changed on disk"));
            QVERIFY(*driver.scenario().parallel.pp != ranks);
            driver.clickButton("Reload");
            QCOMPARE(driver.stepTime(), 3 * (16 + ranks - 1));
        }
        driver.press(QKeySequence::Undo);
        QCOMPARE(*driver.scenario().parallel.pp, 10);
    }

    void aPartIsLaidOverTheScenarioAndAWholeOpensBesideIt() {
        WindowDriver driver;
        driver.start(pipelineOf(4));
        driver.drop({driver.write("order.csv", "0F0,0B0\n1F0,1B0\n")});
        QCOMPARE(driver.document().count(), 1);
        QCOMPARE(driver.stepTime(), 6);
        driver.drop({driver.write("other.json", pipelineOf(2))});
        QCOMPARE(driver.document().count(), 2);
        QCOMPARE(driver.stepTime(), 27);
    }

    void unsavedWorkIsRecoveredAfterACrash() {
        const QDir recovery(QStandardPaths::writableLocation(QStandardPaths::AppDataLocation) + "/recovery");
        if (qEnvironmentVariableIsSet(crashingVariable)) {
            WindowDriver doomed;
            doomed.start(pipelineOf(4));
            doomed.type("parallel.pp", "7");
            QTest::qWait(120'000);
            QFAIL("it was not killed");
        }
        QDir(recovery).removeRecursively();
        QProcess crashing;
        auto environment = QProcessEnvironment::systemEnvironment();
        environment.insert(crashingVariable, "1");
        environment.insert("BUBBLESCOPE_TEST_HOME", qEnvironmentVariable("XDG_DATA_HOME"));
        crashing.setProcessEnvironment(environment);
        crashing.start(QCoreApplication::applicationFilePath(), {"project_files_test", QTest::currentTestFunction()});
        const auto hasKeptTheEdit = [&] {
            const QStringList copies = QDir(recovery.path()).entryList({"*.bubblescope"});
            return !copies.isEmpty() && savedRanks(recovery.filePath(copies[0])) == 7;
        };
        QTRY_VERIFY_WITH_TIMEOUT(hasKeptTheEdit(), 60'000);
        QVERIFY2(Autosave::abandonedCopies().isEmpty(), "a running window's copy is not on offer");
        crashing.kill();
        QVERIFY(crashing.waitForFinished());
        QCOMPARE(crashing.exitStatus(), QProcess::CrashExit);

        WindowDriver driver;
        driver.clickButton("Recover");
        QCOMPARE(*driver.scenario().parallel.pp, 7);
        QVERIFY(driver.window().isWindowModified());
        driver.answerWithPath(driver.path("kept"));
        driver.press(QKeySequence::Save);
        QCOMPARE(savedRanks(driver.path("kept.bubblescope")), 7);
        QVERIFY(Autosave::abandonedCopies().isEmpty());
    }

    void closingStopsARunningJob() {
        const auto stopped = std::make_shared<std::atomic<bool>>(false);
        bool delivered = false;
        {
            WindowDriver driver;
            driver.start(pipelineOf(4));
            const auto endless = [stopped](const Progress& progress) {
                while (!progress.stop.stop_requested()) {
                    progress.report(0.5, "still going");
                    std::this_thread::yield();
                }
                return *stopped = true;
            };
            driver.document().jobs().run(this, "Working", endless, [&](bool /*stopped*/) { delivered = true; });
            QTRY_VERIFY(buttonIn(driver.window(), "Cancel") != nullptr);
            driver.press(QKeySequence("Ctrl+Q"));
            QVERIFY(!driver.window().isVisible());
        }
        QVERIFY(*stopped);
        QVERIFY(!delivered);
    }

    void aFileThatIsNotOursIsNamedBeforeItIsReplaced() {
        WindowDriver driver;
        driver.start(pipelineOf(2));
        const QString profile = driver.write("rank0.json", "{\"traceEvents\": []}");
        driver.answerWithPath(profile);
        driver.inDialog([](QWidget& dialog) {
            VERIFY_CONTAINS(qobject_cast<QMessageBox*>(&dialog)->text().toStdString(), "rank0.json was not written by");
            QTest::keyClick(&dialog, Qt::Key_Return);
        });
        driver.pick("exportTrace");
        QVERIFY(driver.allDialogsCame());
        QCOMPARE(readTextFile(pathOf(profile)), "{\"traceEvents\": []}");

        driver.answerWithPath(profile);
        driver.answer("Replace");
        driver.pick("exportTrace");
        VERIFY_CONTAINS(readTextFile(pathOf(profile)), "0F0");
    }

    void sweepsAndSearchResultsAreSaved() {
        WindowDriver driver;
        driver.start(Json{{"model", "gpt2"},
                          {"training", {{"seq_len", 1024}, {"global_batch", 4}}},
                          {"cluster", {{"device", "a100-40g"}, {"devices", 2}}}}
                         .dump());
        driver.pick("search");
        driver.pick("sweep");
        driver.clickButton("Sweep");
        const auto tables = [](WindowDriver& of) {
            return std::pair(of.child<SearchPanel>().findChild<EstimateTable*>()->table().textRows(),
                             of.child<ComparePanel>().findChild<EstimateTable*>()->table().textRows());
        };
        const auto before = tables(driver);
        QVERIFY(before.first.size() > 2 && before.second.size() == 7);
        QVERIFY(driver.window().isWindowModified());
        driver.answerWithPath(driver.path("plan"));
        driver.press(QKeySequence::Save);

        WindowDriver later;
        later.drop({driver.path("plan.bubblescope")});
        QVERIFY(tables(later) == before);
        QVERIFY(!later.window().isWindowModified());
    }

    void exportsTheOrderAndTheTrace() {
        WindowDriver driver;
        driver.start(pipelineOf(2));
        driver.answerWithPath(driver.path("order"));
        driver.pick("exportOrder");
        QVERIFY(readTextFile(pathOf(driver.path("order.csv"))).starts_with("0F0,0F1,0B0,"));
        driver.answerWithPath(driver.path("step"));
        driver.pick("exportTrace");
        QVERIFY(Json::parse(readTextFile(pathOf(driver.path("step.json")))).at("traceEvents").size() > 32);
        driver.drop({driver.path("step.json")});
        QCOMPARE(driver.document().count(), 2);
        QCOMPARE(driver.document().evaluation()->measured->analysis.stepTime, 27);
        driver.clickTab("Measured");
        QCOMPARE(driver.child<PanelTabs>("views").currentTitle(), "Measured");
    }
};

BUBBLESCOPE_TEST(ProjectFilesTest)
#include "project_files_test.moc"
