#include "estimate/costs.h"
#include "optimize/calibrate/accuracy.h"
#include "simulate/simulation.h"
#include "support/testing.h"

using namespace bubblescope;
using namespace bubblescope::testing;

class RefitTest : public QObject {
    Q_OBJECT

    static MeasuredRun runUnder(const Constants& truth, const char* source, int hidden, int tp) {
        Scenario scenario =
            scenarioOf(R"({"model": {"layers": 4, "heads": 32, "vocab": 1024}, "parallel": {"microbatches": 4},
            "training": {"seq_len": 2048, "micro_batch": 8}, "cluster": {"device": "h100-80g"}})");
        scenario.model->hidden = hidden;
        scenario.parallel.tp = tp;
        return {source, source, scenario, evaluate(prepare(resolve(scenario), {truth})).analysis.stepTime};
    }

private slots:
    void aPlantedConstantIsFoundAndCarriesOver() {
        Constants truth = priorConstants();
        truth.memoryEfficiency = 0.4;
        std::vector<MeasuredRun> runs;
        for (const auto& [source, hidden] : {std::pair{"small", 2048}, {"medium", 4096}, {"large", 8192}}) {
            for (const int tp : {1, 4, 8}) {
                runs.push_back(runUnder(truth, source, hidden, tp));
            }
        }
        const Refit result = refit(runs);
        // The prior of 0.75 keeps a say, so nine runs move it only a part of the way.
        VERIFY_NEAR(result.fit.constants.memoryEfficiency, 0.55, 0.15);
        QCOMPARE(result.fit.constants.ringLoss, priorConstants().ringLoss);
        QCOMPARE(result.fit.runsByDevice.at("h100-80g"), 9);
        const SourceAccuracy all = accuracyOf(runs, result.predictions).back();
        QVERIFY(all.time.mean < all.heldOutTime.mean && all.heldOutTime.mean < 0.05);
    }

    void aSourceLeftOutHasNoSay() {
        std::vector runs{runUnder(priorConstants(), "true", 4096, 1), runUnder(priorConstants(), "slow", 4096, 2)};
        const double trueTime = *std::exchange(runs[1].stepTime, 1.5 * *runs[1].stepTime);
        const Refit result = refit(runs);
        VERIFY_NEAR(result.predictions[1].heldOutStepTime / trueTime, 1, 1e-3);
        QVERIFY(result.predictions[1].stepTime > 1.02 * trueTime);
    }
};

BUBBLESCOPE_TEST(RefitTest)
#include "refit_test.moc"
