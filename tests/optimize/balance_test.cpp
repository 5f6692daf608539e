#include "base/random.h"
#include "base/resources.h"
#include "frameworks/registry.h"
#include "optimize/balance/balance.h"
#include "optimize/compare/memory_frontier.h"
#include "support/loading.h"
#include "support/testing.h"

using namespace bubblescope;
using namespace bubblescope::testing;

class BalanceTest : public QObject {
    Q_OBJECT

    static MeasuredLayer randomLayer(Random& random, int count) {
        MeasuredLayer layer{.forward = 1.0 * random.between(4, 9), .parameterMemory = 1.0 * random.between(1, 4)};
        layer.count = count;
        layer.modes[RecomputeMode::None] = {0, 1.0 * random.between(6, 9)};
        layer.modes[RecomputeMode::Select] = {1, 1.0 * random.between(3, 5)};
        layer.modes[RecomputeMode::Full] = {layer.forward, 1};
        return layer;
    }

    static Scenario smallScenario(Random& random, const char* schedule, int ranks, int chunks) {
        Scenario scenario = scenarioOf(
            fmt::format(R"({{"parallel":{{"pp":{},"vpp":{},"microbatches":4,"schedule":"{}"}},"p2p":{{"time":1}}}})",
                        ranks, chunks, schedule));
        scenario.layerProfile = {MeasuredLayer{.forward = 1, .parameterMemory = 5},
                                 {randomLayer(random, 2), randomLayer(random, 4)},
                                 MeasuredLayer{.forward = 1.0 * random.between(2, 14), .parameterMemory = 5}};
        scenario.memoryLimit = evaluate(scenario).analysis.peakMemory() * (0.55 + 0.4 * random.unit());
        return scenario;
    }

    /// The fastest plan that fits, by simulating every split and every mix of modes from `stage` on.
    static double exhaustiveBest(const Evaluation& base, LayerPlan& plan, int stage, int layersLeft) {
        const int last = static_cast<int>(plan.size()) - 1;
        double best = std::numeric_limits<double>::infinity();
        if (stage > last) {
            const Analysis analysis =
                simulate(*base.order, stageCostsOf(base, *base.profile, plan), TimelineDetail::Blocks).analysis;
            return analysis.fits ? analysis.stepTime : best;
        }
        for (int layers = stage == last ? layersLeft : std::min(stage, 1); layers <= layersLeft; ++layers) {
            for (int full = 0; full <= layers; ++full) {
                for (int select = 0; select <= layers - full; ++select) {
                    plan[stage] = {{{layers - full - select, select, 0, 0, full}}};
                    best = std::min(best, exhaustiveBest(base, plan, stage + 1, layersLeft - layers));
                }
            }
        }
        return best;
    }

private slots:
    void itMendsTheExamplesOfUnevenLayers() {
        for (const char* name : {"hybrid-stack", "vision-tower", "packed-documents"}) {
            const Scenario given = loadText(std::string(resource("examples", name).value_or("")));
            const Analysis before = evaluate(given).analysis;
            const Analysis after = evaluate(balance(given).scenario).analysis;
            QVERIFY2(before.fits && after.fits && after.stepTime < 0.97 * before.stepTime, name);
        }
    }

    void transfersThatDwarfTheBlocksStillGiveAnOrder() {
        const Scenario scenario = scenarioOf(
            R"({"parallel":{"pp":4,"schedule":"auto-v","microbatches":16},"p2p":{"time":1e18},"memory_limit":17.7,
            "layer_profile":{"body":[{"forward":1.88,"backward":2.34,"count":12,"none":{"activation_memory":0}}],
            "head":{"forward":4.35,"none":{"extra_time":4.91,"activation_memory":4.34}}}})");
        QVERIFY(balance(scenario, {.effort = 0.02}).fits);
    }

    void aBoundOfZeroIsNotReported() {
        const Scenario scenario = scenarioOf(
            R"({"parallel":{"microbatches":2},"layer_profile":{"body":[{"forward":1e-30,"count":3,
            "none":{"extra_time":1},"select":{"activation_memory":2}}]}})");
        QVERIFY(balance(scenario, {.effort = 0.02}).lowerBound.value_or(1) > 0);
    }

    void megatronIsNotGivenPerOperatorRecompute() {
        Scenario scenario = scenarioOf(
            R"({"model":{"layers":8,"hidden":2048,"heads":16,"vocab":8000},"parallel":{"pp":2,"microbatches":4},
            "training":{"seq_len":4096,"micro_batch":4,"recompute":"per-operator"},"cluster":{"device":"a100-40g"}})");
        const Evaluation own = evaluate(scenario);
        scenario.memoryLimit = own.costs.reserve.needed(own.analysis.peakMemory());
        const auto selectLayersFor = [&](const Framework* target) {
            return evaluate(balance(scenario, {.target = target, .effort = 0.1}).scenario)
                .plan[0][RecomputeMode::Select];
        };
        QVERIFY(selectLayersFor(&frameworkNamed("torchtitan")) > 0);
        QCOMPARE(selectLayersFor(&frameworkNamed("megatron")), 0);
    }

    void matchesExhaustiveSearchAndBoundsIt() {
        Random random(11);
        for (const auto& [schedule, ranks, chunks] : {std::tuple{"1f1b", 3, 1},
                                                      {"gpipe", 2, 1},
                                                      {"zb-h1", 3, 1},
                                                      {"interleaved", 2, 2},
                                                      {"zbv", 2, 2},
                                                      {"dualpipe", 2, 2}}) {
            const Scenario scenario = smallScenario(random, schedule, ranks, chunks);
            const Evaluation base = evaluate(scenario);
            LayerPlan plan = base.plan;
            const double best = exhaustiveBest(base, plan, 0, 6);
            const BalanceResult result = balance(scenario);
            QVERIFY2(result.fits, schedule);
            VERIFY_NEAR(result.stepTime, best, 1e-9);
            QVERIFY2(*result.lowerBound <= best * (1 + 1e-7) && *result.lowerBound > 0.7 * best, schedule);
            QCOMPARE(evaluate(result.scenario).analysis.stepTime, result.stepTime);
        }
    }

    void isDeterministicAndReportsProgress() {
        Random random(5);
        const Scenario scenario = smallScenario(random, "1f1b", 3, 1);
        double share = 0;
        const BalanceResult first = balance(
            scenario, {.effort = 0.1, .progress = {{}, [&](double done, const std::string&) { share = done; }}});
        QCOMPARE(share, 1.0);
        QVERIFY(first.scenario == balance(scenario, {.effort = 0.1}).scenario);
    }

    void stopsWhenCancelled() {
        Random random(5);
        const std::stop_source source;
        const Progress cancelling{source.get_token(), [&](double, const std::string&) { source.request_stop(); }};
        QVERIFY_THROWS_EXCEPTION(Cancelled, balance(smallScenario(random, "1f1b", 3, 1), {.progress = cancelling}));
    }

    void keepsToWhatMegatronCanExpress() {
        Random random(2);
        const Evaluation result =
            evaluate(balance(smallScenario(random, "1f1b", 3, 1), {&frameworkNamed("megatron")}).scenario);
        const int mostFull = std::ranges::max(
            result.plan, {}, [](const StagePlan& stage) { return stage[RecomputeMode::Full]; })[RecomputeMode::Full];
        const bool selective = result.scenario.training.recomputeLayers->counts[RecomputeMode::Select].has_value();
        QVERIFY(result.analysis.fits && selective != (mostFull > 0));
        for (const StagePlan& stage : result.plan) {
            QCOMPARE(stage[RecomputeMode::Full], std::min(mostFull, stage.layers()));
            QCOMPARE(stage[RecomputeMode::Select], selective ? stage.layers() : 0);
        }
    }

    void saysByHowMuchWhenNothingFits() {
        const BalanceResult result = balance(scenarioOf(
            R"({"parallel":{"pp":2,"microbatches":2},"memory_limit":20,"layer_profile":{"body":[{"count":6,"forward":1,"parameter_memory":10}]}})"));
        QVERIFY(!result.fits);
        VERIFY_CONTAINS(result.diagnostics.at(0).message, "10 over the limit of 20 on rank 0");
    }

    void replacesASplitThatLosesLayers() {
        const BalanceResult result = balance(scenarioOf(
            R"({"parallel":{"pp":2,"microbatches":2,"layers_per_stage":[1,1]},"layer_profile":{"body":[{"count":6,"forward":1}]}})"));
        QVERIFY(!result.originalStepTime);
        QVERIFY(result.stepTime <= 27);
    }

    void movesLayersOffTheOutputStageOfAModel() {
        const BalanceResult result = balance(
            scenarioOf(
                R"({"model":{"layers":12,"hidden":1024,"heads":16,"vocab":128000},"parallel":{"pp":4,"microbatches":16},"training":{"seq_len":2048},"cluster":{"device":"a100-80g"}})"),
            {.effort = 0.1});
        QVERIFY(result.stepTime < 0.9 * *result.originalStepTime);
        QVERIFY(*result.lowerBound <= result.stepTime);
    }

    void moreMemoryNeverSlowsTheFrontier() {
        const auto points =
            memoryFrontier(scenarioOf(R"({"parallel":{"pp":3,"microbatches":5},"stages":{"forward":1}})"));
        QVERIFY(points.size() >= 4);
        QVERIFY(std::ranges::is_sorted(points, std::greater(), &FrontierPoint::stepTime));
        QCOMPARE(points.back().stepTime, 2.0 + 5 * 3);
    }
};

BUBBLESCOPE_TEST(BalanceTest)
#include "balance_test.moc"
