#include "base/resources.h"
#include "gui/document/document.h"
#include "gui/shell/examples.h"
#include "project/editing.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "support/testing.h"

#include <QSignalSpy>
#include <nlohmann/json.hpp>

#include <thread>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

int waitUntilStopped(const Progress& progress) {
    progress.report(0.5, "best so far");
    while (!progress.stop.stop_requested()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return 7;
}

} // namespace

class DocumentTest : public QObject {
    Q_OBJECT
private slots:
    void showsOnlyTheResultOfTheLastEdit() {
        Document document;
        document.reset({{exampleScenario("first-pipeline")}});
        const QSignalSpy arrivals(&document, &Document::evaluated);
        for (int microbatches = 9; microbatches <= 40; ++microbatches) {
            document.set("parallel.microbatches", microbatches);
        }
        QVERIFY(!document.evaluation());
        QTRY_VERIFY(document.evaluation());
        QCOMPARE(document.evaluation()->analysis.stepTime, 3 * (40 + 3));
        QCOMPARE(arrivals.count(), 1);
        QCOMPARE(document.undoStack().count(), 1);
    }

    void deliversTheBestSoFarOfACancelledJob() {
        JobRunner jobs;
        int delivered = 0;
        jobs.run(this, "Waiting", waitUntilStopped, [&](int result) { delivered = result; });
        QTRY_COMPARE(jobs.status()->line, "best so far");
        jobs.cancel();
        QTRY_COMPARE(delivered, 7);
        QVERIFY(!jobs.status());
    }

    void dropsTheResultOfAReplacedJobOrAnOwnerThatHasGone() {
        JobRunner jobs;
        std::vector<int> delivered;
        const auto keep = [&](int result) { delivered.push_back(result); };
        const QSignalSpy changes(&jobs, &JobRunner::changed);
        auto owner = std::make_unique<QObject>();
        jobs.run(
            owner.get(), "Other", [](const Progress&) { return 1; }, keep);
        owner.reset();
        jobs.run(
            this, "Same", [](const Progress&) { return 2; }, keep);
        jobs.run(
            this, "Same", [](const Progress&) { return 3; }, keep);
        QTRY_COMPARE(changes.count(), 6);
        QCOMPARE(delivered, std::vector{3});
    }

    void anotherPipelineRunsTheSameModel() {
        const Scenario base = scenarioOf(R"({"stages": {"forward": [2, 1, 1, 3], "static_memory": [9, 5, 5, 7]},
            "parallel": {"pp": 4, "vpp": 1, "microbatches": 8}})");
        const EditedScenario folded = editedScenario(base, "parallel.schedule", "zbv");
        QCOMPARE(*folded.scenario.parallel.vpp, 2);
        QCOMPARE(valueAt(writeSettings(folded.scenario), "stages.forward"),
                 Json::parse("[[1, 1, 0.5, 0.5], [1.5, 1.5, 0.5, 0.5]]"));
        QCOMPARE(folded.consequences.size(), 2);
        QCOMPARE(originOf(folded.scenario, "parallel.schedule").text(), "user");
        QVERIFY(!editedScenario(folded.scenario, "parallel.vpp", 4).scenario.parallel.schedule);
        const Scenario shorter = editedScenario(base, "parallel.pp", 2).scenario;
        QCOMPARE(valueAt(writeSettings(shorter), "stages.static_memory"), Json::parse("[[14, 12]]"));
        QVERIFY(editedScenario(base, "parallel.microbatches", 4).consequences.empty());
    }

    void aScheduleKeepsTheSizesOfTheOrderThatItReplaces() {
        const Scenario mended = editedScenario(exampleScenario("deadlock"), "parallel.schedule", "1f1b").scenario;
        QCOMPARE(evaluate(mended).analysis.stepTime, 3 * (6 + 4 - 1));
    }

    void everyExampleIsListedAndShowsItsLesson() {
        QCOMPARE(examples().size(), resourceNames("examples").size());
        for (const Example& example : examples()) {
            const Evaluation evaluation = evaluate(exampleScenario(example.name));
            QCOMPARE(evaluation.deadlock.has_value(), example.name == "deadlock");
            QVERIFY2(evaluation.deadlock || evaluation.analysis.fits != example.name.ends_with("out-of-memory"),
                     example.name.c_str());
        }
        const auto stepWith = [](int chunks) {
            return evaluate(withSetting(exampleScenario("interleaved-blocking"), "parallel.vpp", chunks))
                .analysis.stepTime;
        };
        QVERIFY(stepWith(2) < stepWith(1));
        QVERIFY(stepWith(8) > stepWith(2));
    }
};

BUBBLESCOPE_TEST(DocumentTest)
#include "document_test.moc"
