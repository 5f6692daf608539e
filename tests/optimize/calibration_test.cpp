#include "evaluate/evaluation.h"
#include "evaluate/measured_step.h"
#include "frameworks/sapp/dry_runs.h"
#include "optimize/calibrate/calibration.h"
#include "support/testing.h"
#include "trace/measured_rows.h"
#include "trace/step_figures.h"

#include <random>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

Scenario runOnCluster(int tp, int pp, const Calibration& truth) {
    Scenario scenario = scenarioOf(R"({"model":{"layers":16,"hidden":4096,"heads":32,"vocab":32000},
        "training":{"seq_len":2048,"global_batch":32},"cluster":{"device":"a100-80g","devices":16}})");
    scenario.parallel.tp = tp;
    scenario.parallel.pp = pp;
    const Analysis real = evaluate(withCalibration(scenario, truth)).analysis;
    scenario.measured = {.stepTime = real.stepTime, .peakMemory = real.peakMemory()};
    return scenario;
}

} // namespace

class CalibrationTest : public QObject {
    Q_OBJECT
private slots:
    void severalRunsTellComputeFromTraffic() {
        Calibration truth;
        truth.compute = 1.15;
        truth.tpTraffic = 1.6;
        const CalibrationFit fit = calibrate(std::vector{runOnCluster(1, 4, truth), runOnCluster(8, 2, truth),
                                                         runOnCluster(4, 4, truth), runOnCluster(8, 1, truth)});
        QVERIFY(fit.errorBefore > 0.06);
        QVERIFY(fit.errorAfter < 0.015);
        QVERIFY(*fit.calibration.tpTraffic > 1.3);
        QCOMPARE(*fit.calibration.epTraffic, 1.0);
        QCOMPARE(fit.factors.at(5).evidence < 1e-6, true);
        const Scenario unseen = runOnCluster(2, 4, truth);
        VERIFY_NEAR(evaluate(withCalibration(unseen, fit.calibration)).analysis.stepTime / *unseen.measured->stepTime,
                    1, 0.03);
    }

    void oneRunMovesComputeAndHoldsTheRestNearOne() {
        Calibration truth;
        truth.compute = 1.25;
        truth.activationMemory = 1.3;
        const CalibrationFit fit = calibrate(std::vector{runOnCluster(2, 8, truth)});
        QVERIFY(std::abs(fit.figures.at(0).errorAfter()) < 0.02);
        QVERIFY(*fit.calibration.compute > 1.15);
        QVERIFY(*fit.calibration.activationMemory > 1.15);
        VERIFY_NEAR(*fit.calibration.ppTraffic, 1, 0.05);
    }

    void aTraceTellsBackwardFromForward() {
        Calibration truth;
        truth.backward = 0.7;
        Scenario scenario = runOnCluster(1, 4, truth);
        const Timeline real = evaluate(withCalibration(scenario, truth)).timeline;
        scenario.measured = {.stepTime = pipelineTimeOf(real), .trace = KeptTrace{.timeline = keptStepOf(real)}};
        const CalibrationFit fit = calibrate(std::vector{scenario});
        VERIFY_NEAR(*fit.calibration.backward, 0.7, 0.06);
        VERIFY_NEAR(*fit.calibration.compute, 1, 0.06);
    }

    void refusesWhatItCannotFit() {
        Scenario typed = scenarioOf(R"({"stages":{"forward":1},"parallel":{"microbatches":2}})");
        VERIFY_CONTAINS(refusalOf([&] { calibrate(std::vector{typed}); }), "nothing to calibrate on");
        typed.measured = {.stepTime = 3};
        VERIFY_CONTAINS(refusalOf([&] { calibrate(std::vector{typed}); }), "needs the run's model");
        Scenario inMilliseconds = runOnCluster(2, 2, {});
        *inMilliseconds.measured->stepTime *= 1000;
        VERIFY_CONTAINS(calibrate(std::vector{inMilliseconds}).diagnostics.at(0).message,
                        "Check that it is in seconds");
    }

    void proposedDryRunsDetermineTheMemory() {
        std::mt19937 random(11);
        const ByMode<double> activation{{900, 700, 600, 450, 60}};
        for (int trial = 0; trial < 30; ++trial) {
            const int stages = 4 + trial % 6;
            const auto measure = [&](const LayerPlan& plan) {
                DryRun run{plan};
                for (int stage = 0; stage < stages; ++stage) {
                    run.memoryByStage[stage] = 1500 + 2000 * plan[stage].layers();
                    for (const RecomputeMode mode : recomputeModes) {
                        run.memoryByStage[stage] += (stages - stage) * plan[stage][mode] * activation[mode];
                    }
                }
                return run;
            };
            LayerPlan first(stages);
            for (StagePlan& stage : first) {
                stage[recomputeModes[random() % recomputeModes.size()]] = 6;
            }
            DryRuns dryRuns{{measure(first)}};
            for (const LayerPlan& plan : proposeDryRuns(dryRuns)) {
                dryRuns.runs.push_back(measure(plan));
            }
            const LayerMemory memory = solveDryRuns(dryRuns);
            VERIFY_NEAR(memory.parameter, 2000, 1e-5);
            VERIFY_NEAR(memory.constant, 1500, 1e-5);
            QVERIFY(memory.doubts.empty());
        }
    }
};

BUBBLESCOPE_TEST(CalibrationTest)
#include "calibration_test.moc"
