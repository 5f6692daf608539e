#include "estimate/replica_costs.h"
#include "evaluate/evaluation.h"
#include "frameworks/launch_check.h"
#include "model/transformer.h"
#include "support/loading.h"

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

/// Four nodes, each a replica of one pipeline rank.
Scenario hostOfAdditions(std::vector<std::string> settings = {}) {
    return loadText(R"({"model": {"layers": 4, "hidden": 1024, "heads": 8, "vocab": 4096},
        "training": {"seq_len": 1024, "global_batch": 4, "overlap": {"dp": false}},
        "cluster": {"device": "h100-80g", "devices": 4, "devices_per_node": 1}})",
                    std::move(settings));
}

/// One square matrix.
class ToyBlock : public LayerBlock {
public:
    [[nodiscard]] std::string_view place() const override { return "toy"; }
    [[nodiscard]] std::string_view adjective() const override { return "toy"; }
    int build(LayerBuilder& layer, int input) const override {
        return layer.linear("toy", input, layer.shape.hidden, MatrixCut::Whole);
    }
    void checkDivisible(const ParallelSizes& /*sizes*/, Diagnostics& /*diagnostics*/) const override {}
};

/// One byte of state for each parameter.
class ToyOptimizer : public Optimizer {
public:
    [[nodiscard]] std::string_view name() const override { return "toy"; }
    [[nodiscard]] double state(const WeightCounts& weights, const Job& job) const override {
        return ownedElements(weights, job) / bytesPerGiB;
    }
    [[nodiscard]] double workspace(const WeightCounts& /*weights*/, const Job& /*job*/) const override { return 0; }
    [[nodiscard]] double stepTime(const WeightCounts& /*weights*/, const Job& /*job*/) const override { return 0; }
};

} // namespace

/// Each adds one of a kind as docs/architecture.md says, and no other code knows of it.
class AdditionsTest : public QObject {
    Q_OBJECT

private slots:
    void aFrameworkBringsItsPracticeAndItsRules() {
        const Framework toy{.name = "toy",
                            .schedules = {"1f1b"},
                            .practice = {.sharding = {.pytorch = true}},
                            .checkLaunch = [](LaunchCheck& check) { check.error("parallel.dp", "toys run alone."); }};
        const std::array known{&toy};
        Scenario scenario = hostOfAdditions();
        scenario.training.framework = "toy";
        const Evaluation evaluation = evaluate(prepare(resolve(scenario, known)));
        QCOMPARE(evaluation.diagnostics.at(0).text(), "parallel.dp: toys run alone.");
        // FSDP keeps 32-bit weights beside the 16-bit ones that it computes with.
        const RankCosts& rank = evaluation.costs.ranks[0];
        VERIFY_NEAR(rank.staticMemory.weights * bytesPerGiB, 6.0 * rank.parameters, 1);
    }

    void aLayerKindIsCountedAndTimed() {
        const Scenario scenario = hostOfAdditions();
        std::vector kinds(blockKinds().begin(), blockKinds().end());
        kinds.push_back(
            {"toy", [](const ModelShape& /*shape*/, const BlockSpec& /*spec*/) -> std::shared_ptr<const LayerBlock> {
                 return std::make_shared<ToyBlock>();
             }});
        Resolution resolution = resolve(scenario);
        Model model = *scenario.model;
        model.layerBlocks = {"attention mlp", "attention mlp toy"};
        resolution.work = Architecture(model, kinds);
        const Evaluation with = evaluate(prepare(resolution));
        const Evaluation without = evaluate(scenario);
        QCOMPARE(with.profile->kinds.at(1).name, "dense toy layer");
        // Two layers gain a matrix and its norm.
        QCOMPARE(with.costs.ranks[0].parameters - without.costs.ranks[0].parameters, 2 * (1024 * 1024 + 1024));
        QVERIFY(with.analysis.stepTime > without.analysis.stepTime);
    }

    void anOptimiserSetsTheState() {
        const ToyOptimizer toy;
        const std::array<const Optimizer*, 1> known{&toy};
        Resolution resolution = resolve(hostOfAdditions());
        resolution.optimizer = "toy";
        const RankCosts rank = evaluate(prepare(resolution, {.known = known})).costs.ranks[0];
        VERIFY_NEAR(rank.staticMemory.optimizer * bytesPerGiB, rank.parameters, 1);
    }

    void aNetworkLevelIsData() {
        const auto trafficWithRacksOf = [](int devices) {
            Resolution resolution = resolve(hostOfAdditions());
            resolution.network = {{.devices = devices}, {.oversubscription = Setting<double>(10)}};
            return evaluate(prepare(resolution)).analysis.ranks[0].communication;
        };
        const double flat = evaluate(hostOfAdditions()).analysis.ranks[0].communication;
        VERIFY_NEAR(trafficWithRacksOf(4), flat, 1e-12);
        QVERIFY(trafficWithRacksOf(2) > 2 * flat);
    }
};

BUBBLESCOPE_TEST(AdditionsTest)
#include "additions_test.moc"
