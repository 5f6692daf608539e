#include "evaluate/evaluation.h"
#include "frameworks/mindformers/yaml_update.h"
#include "frameworks/registry.h"
#include "optimize/express/framework_export.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "support/loading.h"

#include <nlohmann/json.hpp>

#include <random>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

/// Costs and devices only, which an export leaves to the other files.
Json exportBase(int layers, int devices) {
    Json body{{"count", layers}, {"forward", 10}};
    int extra = 0;
    for (const RecomputeMode mode : recomputeModes) {
        body[std::string(nameOf(mode))] = {{"extra_time", extra}, {"activation_memory", 9 - extra}};
        extra += 2;
    }
    return {{"layer_profile", {{"body", Json::array({body})}}}, {"cluster", {{"devices", devices}}}};
}

Scenario randomPlan(std::mt19937& random) {
    const auto below = [&](int end) { return static_cast<int>(random() % end); };
    const std::vector<std::string> schedules{"1f1b",
                                             "gpipe",
                                             "zb-h1",
                                             "interleaved",
                                             "interleaved-pytorch",
                                             "interleaved-mindspore",
                                             "interleaved-less-memory",
                                             "interleaved-zb",
                                             "looped-bfs",
                                             "zbv",
                                             "dualpipev"};
    const int choice = below(static_cast<int>(schedules.size()));
    const int pp = choice == 0 ? 1 + below(4) : 2 + below(3);
    const int vpp = choice < 3 ? 1 : 2 + (choice < 9 ? below(2) : 0);
    const int dp = 1 << below(3);
    const int tp = 1 << below(2);
    const int cp = 1 << below(2);
    const bool isEven = below(3) == 0;
    const int style = below(4);
    LayerPlan plan(static_cast<std::size_t>(pp) * vpp);
    int layers = 0;
    for (StagePlan& stage : plan) {
        const int count = isEven ? 3 : 1 + below(5);
        for (int layer = 0; layer < count; ++layer) {
            const std::array modes{RecomputeMode::None, RecomputeMode::Select,
                                   layer < 2 ? RecomputeMode::Full : RecomputeMode::None, recomputeModes.at(below(5))};
            ++stage[modes.at(style)];
        }
        layers += count;
    }
    Json json = exportBase(layers, dp * tp * cp * pp);
    json["parallel"] = {{"pp", pp},
                        {"vpp", vpp},
                        {"tp", tp},
                        {"cp", cp},
                        {"sequence_parallel", tp > 1 && below(4) > 0},
                        {"zero_stage", dp * cp > 1 ? below(4) : 0},
                        {"schedule", schedules[choice]},
                        {"microbatches", pp * (2 + below(2))}};
    json["training"]["micro_batch"] = 1 + below(2);
    const Scenario scenario = readScenario(json);
    return withLayerPlan(scenario, plan, placementOf(scenario), Origin::user());
}

auto planFactsOf(const Scenario& scenario) {
    const Evaluation evaluation = evaluate(scenario);
    const Layout& layout = evaluation.layout;
    return std::tuple(evaluation.plan, *evaluation.order, layout.dp, layout.tp, layout.cp,
                      *scenario.training.microBatch, *scenario.parallel.zeroStage, *scenario.parallel.sequenceParallel,
                      evaluation.analysis.stepTime);
}

} // namespace

class FrameworkExportTest : public QObject {
    Q_OBJECT

private slots:
    void exportingAndImportingGivesTheSamePlan() {
        std::mt19937 random(5); // NOLINT(cert-msc32-c,cert-msc51-cpp)
        std::map<const ExportDialect*, int> exact;
        for (int trial = 0; trial < 60; ++trial) {
            const Scenario original = randomPlan(random);
            const std::string base =
                exportBase(inspect(original).derived.layers.value_or(0), original.cluster.devices.value_or(0)).dump();
            for (const ExportDialect* target : exportDialects()) {
                const FrameworkSettings settings = exportSettings(original, *target);
                const Scenario again = loadTexts({base, settings.text}).scenarios[0];
                const std::string context = writeSettings(original).dump() + '\n' + settings.text;
                QVERIFY2(problemsOf(again).find("error") == std::string::npos, (context + problemsOf(again)).c_str());
                QVERIFY2(planFactsOf(again) == planFactsOf(settings.isExact ? original : settings.scenario),
                         context.c_str());
                QVERIFY2(settings.isExact || settings.stepTime == evaluate(again).analysis.stepTime, context.c_str());
                exact[target] += settings.isExact ? 1 : 0;
            }
        }
        for (const ExportDialect* target : exportDialects()) {
            QVERIFY(exact[target] >= 5 && exact[target] <= 55);
        }
    }

    void theNearestPlanIsTheFastestThatFits() {
        Json json = exportBase(8, 2);
        json.update(Json::parse(
            R"({"parallel": {"pp": 2, "microbatches": 4}, "memory_limit": 45, "training": {"recompute_layers": {"full": [2, 0]}}})"));
        const FrameworkSettings settings = exportSettings(readScenario(json), exportDialectNamed("megatron"));
        QVERIFY(!settings.isExact);
        VERIFY_CONTAINS(settings.text, "# Megatron-LM cannot express this recompute plan");
        VERIFY_CONTAINS(settings.text, "--recompute-method block\n--recompute-num-layers 2\n");
        QCOMPARE(settings.stepTime.value_or(0), 5 * (40 + 80 + 16.0));
    }

    void aPlanThatCannotBeSimulatedKeepsItsRecompute() {
        const FrameworkSettings settings =
            exportSettings(loadText(configFixture("mindformers.yaml")), exportDialectNamed("megatron"));
        VERIFY_CONTAINS(settings.text, "no step time");
        VERIFY_CONTAINS(settings.text, "--recompute-method uniform");
    }

    void theUsersTextNeverReachesTheSettings() {
        const Scenario scenario =
            loadText(configFixture("megatron.log"),
                     {"name=x\n$(evil)", "training.recompute_modules=[\"; evil\"]", "parallel.tp=3", "parallel.dp=1"});
        for (const ExportDialect* target : exportDialects()) {
            const std::string text = exportSettings(scenario, *target).text;
            QVERIFY2(text.find("evil") == std::string::npos, text.c_str());
            VERIFY_CONTAINS(text, "It will not launch");
        }
    }

    void aYamlKeepsItsAnchorsAndComments() {
        const std::string original = configFixture("mindformers.yaml");
        const Scenario changed = loadText(original, {"parallel.dp=4", "training.recompute=full", "parallel.cp=2"});
        const std::string text =
            updatedMindFormersYaml(original, exportSettings(changed, exportDialectNamed("mindformers")).text);
        VERIFY_CONTAINS(text, "# A small legacy Llama");
        VERIFY_CONTAINS(text, "  data_parallel: &dp 4  # replicas\n");
        VERIFY_CONTAINS(text, "  select_comm_recompute: False\nmodel:\n");
        const Scenario again = loadText(text);
        QCOMPARE(valueOf(again, "parallel"), valueOf(changed, "parallel"));
        COMPARE_KEY(again, "training.recompute", R"("full")");
        VERIFY_CONTAINS(
            refusalOf([] { updatedMindFormersYaml("runner_config: {b: 1}\n", "runner_config:\n  b: 2\n"); }),
            "runner_config.b cannot be changed in place");
    }
};

BUBBLESCOPE_TEST(FrameworkExportTest)
#include "framework_export_test.moc"
