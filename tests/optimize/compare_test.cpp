#include "optimize/compare/compare_adaptation.h"
#include "optimize/compare/sweep.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "support/testing.h"

#include <nlohmann/json.hpp>

#include <numeric>

namespace bubblescope {
namespace {

Scenario unevenStages();
Scenario modelWithOwnPlan();

const Variant& variantNamed(const Comparison& comparison, const std::string& label) {
    return comparison.variants.at(std::ranges::find(comparison.variants, label, &Variant::label) -
                                  comparison.variants.begin());
}

double allWork(const Analysis& analysis) {
    return std::transform_reduce(analysis.ranks.begin(), analysis.ranks.end(), 0.0, std::plus(),
                                 [](const RankAnalysis& rank) { return rank.compute + rank.recompute; });
}

} // namespace

class CompareTest : public QObject {
    Q_OBJECT

private slots:
    void everyScheduleDoesTheSameWork() {
        const Comparison comparison = compareSchedules(unevenStages());
        QCOMPARE(comparison.variants.size(), schedules().size() - 1);
        QCOMPARE(comparison.variants.front().label, "1f1b");
        for (const Variant& variant : comparison.variants) {
            QVERIFY2(!variant.refusal, variant.label.c_str());
            VERIFY_NEAR(allWork(variant.analysis), 8 * (10 + 23 + 1), 1e-9);
            QVERIFY(variant.analysis.stepTime >= comparison.best()->analysis.stepTime - 1e-5);
        }
        VERIFY_CONTAINS(variantNamed(comparison, "zbv").note, "vpp 2; stage costs re-cut into 8 stages");
    }

    void stagesAreRecutInModelOrder() {
        const Evaluation base = evaluate(unevenStages());
        const auto forwards = [&](const char* name) {
            return underSchedule(base, scheduleNamed(name)).first.stages->forward->rows;
        };
        using Rows = std::vector<std::vector<double>>;
        QCOMPARE(forwards("interleaved"), (Rows{{0.5, 0.5, 1, 1}, {1.5, 1.5, 2, 2}}));
        QCOMPARE(forwards("zbv"), (Rows{{0.5, 0.5, 1, 1}, {2, 2, 1.5, 1.5}}));
        QCOMPARE(forwards("dualpipe"), (Rows{{1, 2, 3, 4}, {4, 3, 2, 1}}));
        const auto [twice, note] = underSchedule(base, scheduleNamed("dualpipe"));
        QCOMPARE(twice.stages->staticMemory->rows, (Rows{{12, 10, 10, 12}}));
        VERIFY_CONTAINS(note, "static memory held twice");
    }

    void layersKeepTheirSplitAndRecompute() {
        const Evaluation base = evaluate(modelWithOwnPlan());
        const Evaluation interleaved = evaluate(underSchedule(base, scheduleNamed("interleaved")).first);
        std::vector<std::pair<int, int>> layersAndFull;
        for (const StagePlan& stage : interleaved.plan) {
            layersAndFull.emplace_back(stage.layers(), stage[RecomputeMode::Full]);
        }
        QCOMPARE(layersAndFull, (std::vector<std::pair<int, int>>{{4, 4}, {3, 1}, {3, 1}, {2, 0}}));
        QVERIFY(evaluate(underSchedule(interleaved, scheduleNamed("1f1b")).first).plan == base.plan);
    }

    void aScheduleThatCannotRunSaysWhy() {
        const Comparison comparison =
            compareSchedules(withSetting(unevenStages(), "parallel.microbatches", 3), {"dualpipe", "GPipe"});
        QCOMPARE(comparison.variants.size(), 3U);
        VERIFY_CONTAINS(comparison.variants.back().refusal->message, "dualpipe cannot run 3 micro-batches");
        VERIFY_CONTAINS(testing::refusalOf([] { compareSchedules(unevenStages(), {"zb"}); }), "no schedule 'zb'");
    }

    void aCustomOrderIsComparedAtItsOwnSize() {
        Scenario scenario{.stages = StageTimes{.forward = Matrix::filled(1)},
                          .order = {"0F0,0B0,0F1,0B1", "1F0,1B0,1F1,1B1"}};
        const Comparison comparison = compareSchedules(scenario, {"1f1b"});
        QCOMPARE(comparison.variants[0].analysis.stepTime, 12.0);
        QCOMPARE(comparison.variants[1].analysis.stepTime, 9.0);
        QCOMPARE(comparison.summary(), "The fastest is 1f1b, with 25.0% less time per step than custom.");
    }

    void aLargeOrderIsNotSynthesisedUnasked() {
        const Comparison comparison = compareSchedules(withSetting(unevenStages(), "parallel.microbatches", 5008));
        VERIFY_CONTAINS(variantNamed(comparison, "auto").refusal.value_or(Diagnostic()).message, "chosen by name");
    }

    void theBestFits() {
        const Comparison comparison =
            compareSchedules(withSetting(unevenStages(), "memory_limit", 14), {"zb-h2", "gpipe"});
        QVERIFY(variantNamed(comparison, "zb-h2").analysis.stepTime < comparison.variants.front().analysis.stepTime);
        QCOMPARE(comparison.best()->label, "1f1b");
    }

    void scenariosNoteWhatDiffers() {
        const Scenario other = withSetting(withSetting(unevenStages(), "p2p.time", 0.5), "stages.recompute", nullptr);
        const Comparison comparison = compareScenarios({unevenStages(), other, unevenStages()});
        QCOMPARE(comparison.variants[1].note, "p2p.time = 0.5; stages.recompute unset");
        QCOMPARE(comparison.variants[2].note, "the same settings");
    }

    void aSweepFollowsTheBubbleFormula() {
        const Scenario scenario{.stages = StageTimes{.forward = Matrix::filled(1)}};
        const Comparison comparison =
            sweep(withSetting(scenario, "parallel.pp", 4), "parallel.microbatches", {0, 4, 8, 32});
        QVERIFY(comparison.variants[0].refusal);
        for (const Variant& variant : std::span(comparison.variants).subspan(1)) {
            VERIFY_NEAR(variant.analysis.bubble.total(), 3 / variant.samples, 1e-12);
        }
        QCOMPARE(comparison.unitOfWork(), "sample");
        QCOMPARE(comparison.best()->label, "32");
    }

    void aSweepOfThePipelineKeepsTheModel() {
        for (const char* key : {"parallel.pp", "parallel.vpp"}) {
            for (const Variant& variant : sweep(unevenStages(), key, {1, 2, 3, 4}).variants) {
                VERIFY_NEAR(allWork(variant.analysis), 8 * (10 + 23 + 1), 1e-9);
            }
        }
    }

    void valuesAreReadAsPeopleTypeThem() {
        const auto values = [](const char* text, const char* key = "p2p.time") {
            return sweepValues(key, text).dump();
        };
        QCOMPARE(values(" 4, 8;16, "), "[4,8,16]");
        QCOMPARE(values("1..3, 8..32:X2"), "[1,2,3,8,16,32]");
        QCOMPARE(values("0..0.3:0.1"), "[0,0.1,0.2,0.3]");
        QCOMPARE(values("[[1,2],[2,1]]", "stages.forward"), "[[1,2],[2,1]]");
        QCOMPARE(values("", "training.flash_attention"), "[false,true]");
        QCOMPARE(sweepValues("training.recompute", "").size(), 4U);
        for (const char* bad : {"8..4", "1..9:0", "0..9:x2", "1..x", "1..1e9", "[1,", ",", ""}) {
            VERIFY_CONTAINS(testing::refusalOf([&] { values(bad); }), "p2p.time: ");
        }
        VERIFY_CONTAINS(testing::refusalOf([&] { values("1", "parallel.microbatch"); }), "Did you mean");
        VERIFY_CONTAINS(testing::refusalOf([] { sweep(unevenStages(), "p2p.time", {-1, "x"}); }), "p2p.time");
    }

    void commasInsideNumbersAreRefused() {
        for (const char* doubtful : {"0,5; 1,5", "0,5 1,5", "512,1,024", "0,05"}) {
            VERIFY_CONTAINS(testing::refusalOf([&] { sweepValues("p2p.time", doubtful); }),
                            "commas inside its numbers");
        }
        QCOMPARE(sweepValues("p2p.time", "1,0.5,0").dump(), "[1,0.5,0]");
    }

    void eachScheduleGetsItsOwnBestSplit() {
        const Scenario heavyTail = testing::scenarioOf(
            R"({"layer_profile":{"body":[{"count":8,"forward":1}],"tail":{"forward":6}},"parallel":{"pp":2,"microbatches":8}})");
        const Comparison comparison = compareSchedules(heavyTail, {"interleaved", "1f1b"});
        // The tail weighs six layers, so the last stage is best left with few.
        const Json split =
            writeSettings(variantNamed(comparison, "interleaved").scenario)["parallel"]["layers_per_stage"];
        QVERIFY(split.at(1).at(1) < 2);
    }

    void itCanBeCancelled() {
        std::stop_source source;
        const Progress progress{source.get_token(), [&](double share, const std::string&) {
                                    if (share > 0) {
                                        source.request_stop();
                                    }
                                }};
        QVERIFY_THROWS_EXCEPTION(Cancelled, compareSchedules(unevenStages(), {}, progress));
    }
};

BUBBLESCOPE_TEST(CompareTest)

namespace {

Scenario unevenStages() {
    return testing::scenarioOf(R"({"parallel": {"pp": 4, "microbatches": 8},
        "stages": {"forward": [1, 2, 3, 4], "backward_ratio": [2, 2, 3, 2], "recompute": [1, 0, 0, 0],
                   "static_memory": [7, 5, 5, 5]}})");
}

Scenario modelWithOwnPlan() {
    return testing::scenarioOf(
        R"({"model": {"layers": 12, "hidden": 512, "ffn_hidden": 2048, "heads": 8, "vocab": 1000},
        "parallel": {"pp": 2, "microbatches": 4, "layers_per_stage": [7, 5]}, "cluster": {"device": "h100-80g"},
        "training": {"seq_len": 512, "recompute_layers": {"full": [5, 1]}}})");
}

} // namespace
} // namespace bubblescope

#include "compare_test.moc"
