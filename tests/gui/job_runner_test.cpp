#include "gui/document/job_runner.h"
#include "support/testing.h"

#include <QEventLoop>

#include <set>
#include <thread>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

std::vector<int> countUntilStopped(const Progress& progress) {
    std::vector<int> counted;
    do {
        counted.push_back(1);
        progress.report(0.5, "at " + std::to_string(counted.size()));
        std::this_thread::sleep_for(std::chrono::microseconds(100));
    } while (!progress.stop.stop_requested());
    return counted;
}

} // namespace

class JobRunnerTest : public QObject {
    Q_OBJECT
private slots:
    void manyJobsReportAndDeliverOnThisThread() {
        JobRunner jobs;
        std::multiset<int> delivered;
        const auto home = std::this_thread::get_id();
        for (int job = 0; job < 8; ++job) {
            const auto work = [job](const Progress& progress) {
                countUntilStopped(progress);
                return std::pair(job, std::this_thread::get_id());
            };
            jobs.run(this, QString::number(job), work, [&, job](const std::pair<int, std::thread::id>& result) {
                QVERIFY(std::this_thread::get_id() == home && result.second != home);
                QCOMPARE(result.first, job);
                delivered.insert(job);
            });
        }
        QTRY_VERIFY(jobs.status()->line.startsWith("at "));
        QVERIFY(delivered.empty());
        jobs.cancel();
        QTRY_VERIFY(!jobs.status());
        QVERIFY((delivered == std::multiset{0, 1, 2, 3, 4, 5, 6, 7}));
    }

    void aRefusalIsReportedAndACancellationIsNot() {
        JobRunner jobs;
        std::string reported;
        connect(&jobs, &JobRunner::failed, this, [&](const QString& title, const Diagnostic& failure) {
            reported += title.toStdString() + ' ' + failure.text();
        });
        const auto unexpected = [&](int /*result*/) { reported += "delivered"; };
        jobs.run(
            this, "Refusing", [](const Progress&) -> int { refuse("parallel.pp", "is too large."); }, unexpected);
        jobs.run(
            this, "Cancelled", [](const Progress&) -> int { throw Cancelled(); }, unexpected);
        QTRY_VERIFY(!jobs.status());
        QCOMPARE(reported, "Refusing parallel.pp: is too large.");
    }

    void anAbandonedJobDeliversNoBestSoFar() {
        JobRunner jobs;
        QObject other;
        int changes = 0;
        std::string delivered;
        jobs.run(this, "Old", countUntilStopped, [&](const auto&) { delivered += "old"; });
        jobs.run(&other, "Other", countUntilStopped, [&](const auto&) { delivered += "other"; });
        jobs.abandon(this);
        QVERIFY(!jobs.status(this) && jobs.status(&other));
        connect(&jobs, &JobRunner::changed, this, [&] { ++changes; });
        QTRY_VERIFY(changes > 5);
        jobs.cancel();
        QTRY_COMPARE(delivered, "other");
    }

    void aResultThatOpensADialogHoldsUpNoOther() {
        JobRunner jobs;
        const auto quick = [](const Progress&) { return 1; };
        int code = -1;
        jobs.run(this, "First", quick, [&](int /*result*/) {
            QEventLoop dialog;
            jobs.run(this, "Second", quick, [&](int result) { dialog.exit(result); });
            code = dialog.exec();
        });
        QTRY_COMPARE(code, 1);
    }

    void destructionStopsAndJoins() {
        std::size_t counted = 0;
        {
            JobRunner jobs;
            jobs.run(
                this, "Counting",
                [&counted](const Progress& progress) { return counted = countUntilStopped(progress).size(); },
                [](std::size_t /*result*/) { QFAIL("delivered"); });
        }
        QVERIFY(counted > 0);
    }
};

BUBBLESCOPE_TEST(JobRunnerTest)
#include "job_runner_test.moc"
