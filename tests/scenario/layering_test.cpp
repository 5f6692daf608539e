#include "scenario/layering.h"
#include "support/testing.h"

#include <nlohmann/json.hpp>

using namespace bubblescope;
using namespace bubblescope::testing;

class LayeringTest : public QObject {
    Q_OBJECT

private slots:
    void laterLayersWinAndAreCredited() {
        const Scenario first = layered({}, Json::parse(R"({"parallel":{"pp":2,"tp":4}})"), Origin::file("a.json"));
        const Scenario second = withSetting(first, "parallel.pp", 8);
        QCOMPARE(*second.parallel.pp, 8);
        QCOMPARE(originOf(second, "parallel.pp").text(), "user");
        QCOMPARE(originOf(second, "parallel.tp").text(), "a.json");
        QCOMPARE(originOf(withSetting(second, "parallel.tp", nullptr), "parallel.tp").text(), "default");
    }

    void noLaterSettingIsOutranked() {
        const Scenario base = scenarioOf(
            R"({"parallel":{"microbatches":4},"training":{"recompute_layers":{"full":1}},"order":["0F0,0B0"]})");
        QVERIFY(!withSetting(base, "training.recompute", "none").training.recomputeLayers);
        QVERIFY(!withSetting(base, "training.global_batch", 64).parallel.microbatches);
        QVERIFY(withSetting(base, "parallel.schedule", "gpipe").order.empty());
        QVERIFY(!withSetting(base, "parallel.schedule", "Custom").order.empty());
    }

    void aNewPipelineSizeDropsPlansWithAWarning() {
        const Scenario base = scenarioOf(
            R"({"parallel":{"pp":2,"dp":4,"layers_per_stage":[3,5]},"cluster":{"devices":8},"training":{"recompute_layers":{"full":[1,0]}}})");
        QVERIFY(withSetting(base, "parallel.pp", 2).parallel.layersPerStage);
        const Scenario resized = withSetting(base, "parallel.pp", 4);
        QVERIFY(!resized.parallel.layersPerStage && !resized.training.recomputeLayers &&
                !resized.parallel.dp.isGiven());
        QCOMPARE(resized.provenance.notes.size(), 2U);
        QCOMPARE(withSetting(resized, "training.recompute", "full").provenance.notes.size(), 1U);
    }

    void unsettingAnAbsentKeyChangesNothing() { QVERIFY(!withSetting({}, "model.layers", nullptr).model); }

    void unsettingAMistypedKeyIsRefused() {
        const auto unsetting = [](const char* key) { return refusalOf([&] { withSetting({}, key, nullptr); }); };
        VERIFY_CONTAINS(unsetting("parallel.ppp"), "parallel.ppp: unknown key. Did you mean 'pp'?");
        VERIFY_CONTAINS(unsetting("memory_limt"), "Did you mean 'memory_limit'?");
        VERIFY_CONTAINS(unsetting("parallel.pp.size"), "holds a value");
        QCOMPARE(unsetting("estimator.placements.mlp_up/weight"), "");
    }

    void aNullRemovesOneOfTheUsersOwnKeys() {
        const Scenario pinned = withSetting({}, "estimator.placements.mlp_up/weight", "replicate");
        QVERIFY(withSetting(pinned, "estimator.placements.mlp_up/weight", nullptr).estimator.placements.empty());
    }

    void refusesWhatIsNoKeyOrPreset() {
        VERIFY_CONTAINS(refusalOf([] { withSetting({}, "parallel..pp", 1); }), "is not a key");
        VERIFY_CONTAINS(refusalOf([] { withSetting({}, "model", "no-such-model"); }), "there is no preset");
    }
};

BUBBLESCOPE_TEST(LayeringTest)
#include "layering_test.moc"
