#include "base/text.h"
#include "frameworks/launch_rules.h"
#include "report/planning_report.h"
#include "scenario/settings.h"
#include "support/loading.h"

#include <cmath>

using namespace bubblescope;
using namespace bubblescope::testing;

class PlanningTest : public QObject {
    Q_OBJECT

    static Scenario smallJobWith(std::string_view settings) {
        std::vector<std::string> all{"model=llama3-8b",           "cluster.device=h100-80g",
                                     "cluster.devices=8",         "training.seq_len=4096",
                                     "training.global_batch=16",  "training.framework=megatron-te",
                                     "training.token_budget=1e11"};
        for (const std::string_view setting : splitAt(settings, " ")) {
            all.emplace_back(setting);
        }
        return loadTexts({}, all).scenarios[0];
    }

    static Budget budgetWith(std::string_view settings) {
        const Evaluation evaluation = evaluate(smallJobWith(settings));
        return budgetOf(evaluation, explain(evaluation)).value();
    }

private slots:
    void everySuggestionReproducesFitsAndGains() {
        const Scenario job = smallJobWith("parallel.tp=2 parallel.pp=4 training.recompute=full");
        const Advice advice = advise(job, AdviceDepth::Quick);
        QVERIFY(!advice.mends && std::ranges::is_sorted(advice.suggestions, {}, &Suggestion::stepTime));
        VERIFY_CONTAINS(advice.suggestions.at(0).title, "Together: recompute");
        for (const Suggestion& suggestion : advice.suggestions) {
            std::vector<std::string> typed;
            for (const auto& setting : suggestion.settings.items()) {
                typed.push_back(setting.key() + '=' + setting.value().dump());
            }
            const Evaluation again = evaluate(withTypedSettings(job, typed));
            QCOMPARE(again.analysis.stepTime, suggestion.stepTime);
            QVERIFY(again.analysis.fits && launchErrors(again.scenario).empty() &&
                    suggestion.stepTime < advice.stepTime);
            QCOMPARE(*again.scenario.training.precision, Precision::Bf16);
        }
        QCOMPARE(std::ranges::count(advice.altering, "Train in FP8", &Suggestion::title), 1);
        VERIFY_CONTAINS(
            std::ranges::find(advice.suggestions, "Overlap tensor-parallel traffic", &Suggestion::title)->spelling,
            "--tp-comm-overlap");
    }

    void aJobThatDoesNotFitIsMended() {
        const Advice advice = advise(smallJobWith("cluster.devices=32 training.global_batch=32 training.seq_len=2048"),
                                     AdviceDepth::Quick);
        QVERIFY(advice.mends);
        QVERIFY(advice.suggestions.at(0).settings.contains("parallel.zero_stage"));
        VERIFY_CONTAINS(advice.summary(), "The job does not fit.");
    }

    void aJobThatFitsButWouldNotLaunchIsToldSo() {
        const Scenario job =
            smallJobWith("parallel.tp=4 parallel.pp=2 parallel.schedule=gpipe training.recompute=full");
        VERIFY_CONTAINS(advise(job, AdviceDepth::Quick).summary(), "Megatron-LM would not launch the job");
    }

    void typedTimesAreNotSaidToFit() {
        const Scenario typed =
            loadTexts({}, {"parallel.pp=4", "parallel.microbatches=8", "stages.forward=1"}).scenarios[0];
        VERIFY_CONTAINS(advise(typed, AdviceDepth::Quick).summary(), "whether it fits is not known");
    }

    void mishapsCostWhatThePlanExposes() {
        const auto mishapsOf = [](std::string_view settings) { return robustnessOf(evaluate(smallJobWith(settings))); };
        const std::vector<Mishap> oneNode = mishapsOf("parallel.tp=2");
        VERIFY_NEAR(oneNode.at(0).cost, 0.18, 0.02);
        QCOMPARE(oneNode.at(1).cost, 0.0);
        QVERIFY(mishapsOf("cluster.devices=16 parallel.tp=16").at(1).cost > 0.1);
        QVERIFY(mishapsOf("parallel.pp=8 training.seq_len=65536").at(2).cost > mishapsOf("parallel.pp=8").at(2).cost);
    }

    void goodputFollowsYoungWhereFailuresAreRare() {
        const Budget steady = budgetWith("run.price_per_device_hour=2");
        QCOMPARE(steady.goodput, 1.0);
        QCOMPARE(*steady.cost, 2 * 8 * 24 * steady.days);
        QCOMPARE(*steady.energyMwh, steady.deviceHours * 700 / 1e6);
        // The job fails every 3.6e6 s. Young's interval is sqrt(2 c M), and loses sqrt(2 c / M) of the time.
        const Budget failing = budgetWith("run.device_life_hours=8000 run.checkpoint_seconds=20 run.restart_seconds=0");
        VERIFY_NEAR(*failing.checkpointInterval, 12'000, 20);
        VERIFY_NEAR(1 - failing.goodput, 1.0 / 300, 2e-5);
        QCOMPARE(failing.days, steady.days / failing.goodput);
        VERIFY_CONTAINS(refusalOf([] { budgetWith("run.device_life_hours=0.01"); }), "too often");
    }

    void aPlanThatDoesNotFitHasNoBudgetPage() {
        VERIFY_CONTAINS(refusalOf([] { budgetPage(evaluate(smallJobWith("parallel.tp=1"))); }), "does not fit");
    }

    void scalingNamesTheFewestAndTheCheapestInTime() {
        const Scenario job = smallJobWith("search.cp=[1] search.pp=[1] search.micro_batch=[1]");
        Scaling scaling = scale(job, {{1, 4, 16}, deviceChoicesIn("H100-80g=2")});
        QVERIFY(!scaling.runs[0].best);
        QCOMPARE(scaling.runs[1].efficiency, 1.0);
        QCOMPARE(scaling.runs[2].efficiency, scaling.runs[1].best->stepTime / scaling.runs[2].best->stepTime / 4);
        VERIFY_CONTAINS(scaling.summary(), "fewest devices that fit are 4 h100-80g");
        scaling.withinDays = scaling.runs[1].best->budget->days / 2;
        QCOMPARE(scaling.cheapest(), &scaling.runs[2]);
        scaling.withinDays = 0.001;
        VERIFY_CONTAINS(scaling.summary(), "None finishes");
        VERIFY_CONTAINS(refusalOf([] { deviceChoicesIn("h100-80g=2,5"); }), "decimal points");
        VERIFY_CONTAINS(refusalOf([] { deviceCountsIn("1,024"); }), "no count");
    }
};

BUBBLESCOPE_TEST(PlanningTest)
#include "planning_test.moc"
