#include "evaluate/evaluation.h"
#include "frameworks/launch_rules.h"
#include "frameworks/registry.h"
#include "project/exporting.h"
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

std::vector<const ExportDialect*> wholeDialects() {
    std::vector<const ExportDialect*> dialects = exportDialects();
    std::erase_if(dialects, [](const ExportDialect* dialect) {
        return dialect->wholeText == nullptr || dialect->readableText != nullptr;
    });
    return dialects;
}

/// It need not launch.
Scenario randomModelJob(std::mt19937& random, const ExportDialect& dialect) {
    const auto oneOf = [&](const Json& choices) { return choices.at(random() % choices.size()); };
    // Only models that its whole files can spell.
    const bool hasExperts = oneOf({true, false}) == true && dialect.key != "nanotron";
    const char* const dense = dialect.key == "mindformers-pynative" ? "qwen3-8b" : "llama3-8b";
    const Json tp = oneOf({1, 2});
    const Json pp = oneOf({1, 2, 4});
    return layered({}, {{"model", hasExperts ? "deepseek-v2-lite" : dense},
                        {"cluster", {{"device", "h100-80g"}, {"devices", oneOf({16, 32})}}},
                        {"parallel",
                         {{"tp", tp},
                          {"sequence_parallel", tp > 1},
                          {"pp", pp},
                          {"cp", oneOf({1, 1, 2})},
                          {"ep", hasExperts ? 2 : 1},
                          {"expert_tp", hasExperts ? Json(1) : Json()},
                          {"zero_stage", oneOf({0, 1, 2, 3})}}},
                        {"training",
                         {{"framework", dialect.checkedAs},
                          {"seq_len", oneOf({1024, 2048})},
                          {"global_batch", 128},
                          {"micro_batch", oneOf({1, 2})},
                          {"recompute", oneOf({"none", "full", nameOf(dialect.selectPolicy)})},
                          {"precision", oneOf({"bf16", "bf16", "fp8"})}}}});
}

} // namespace

class ExportTest : public QObject {
    Q_OBJECT

private slots:
    void exportingAndImportingGivesTheSamePlan() {
        std::mt19937 random(5);
        std::map<const ExportDialect*, int> exact;
        for (int trial = 0; trial < 60; ++trial) {
            const Scenario original = randomPlan(random);
            const std::string base =
                exportBase(inspect(original).derived.layers.value_or(0), original.cluster.devices.value_or(0)).dump();
            for (const ExportDialect* target : wholeDialects()) {
                const FrameworkSettings settings = exportSettings(original, *target);
                const Scenario again = loadTexts({base, settings.text}).scenarios[0];
                const std::string context = writeSettings(original).dump() + '\n' + settings.text;
                QVERIFY2(problemsOf(again).find("error") == std::string::npos, (context + problemsOf(again)).c_str());
                QVERIFY2(planFactsOf(again) == planFactsOf(settings.scenario), context.c_str());
                QVERIFY2(settings.stepTime == evaluate(again).analysis.stepTime, context.c_str());
                QVERIFY2(!settings.isExact || settings.stepTime == evaluate(original).analysis.stepTime,
                         context.c_str());
                exact[target] += settings.isExact ? 1 : 0;
            }
        }
        for (const ExportDialect* target : wholeDialects()) {
            // A framework that splits the layers by itself takes hardly any random plan as it is.
            const int fewest = frameworkNamed(target->checkedAs).ownSplit != nullptr ? 0 : 5;
            QVERIFY2(exact[target] >= fewest && exact[target] <= 55, std::string(target->key).c_str());
        }
    }

    void whatLaunchesIsExportedExactlyAndIntoAnotherPlansFile() {
        std::mt19937 random(11);
        for (const ExportDialect* dialect : wholeDialects()) {
            std::map<std::string, std::string> earlier;
            for (int launchable = 0; launchable < 8;) {
                const Scenario job = randomModelJob(random, *dialect);
                const FrameworkSettings complete = exportSettings(job, *dialect, ExportForm::Complete);
                if (!launchErrors(job).empty()) {
                    continue;
                }
                ++launchable;
                QVERIFY2(complete.isExact, complete.text.c_str());
                VERIFY_CONTAINS(complete.text, "PLACEHOLDER");
                const double promised = evaluate(job).analysis.stepTime;
                const std::string devices = fmt::format("cluster.devices={}", job.cluster.devices.value_or(0));
                std::string& other = earlier.try_emplace(valueOf(job, "model.name"), complete.text).first->second;
                other = exportInto(job, "other", other).text;
                for (const std::string& text : {complete.text, other}) {
                    VERIFY_NEAR(evaluate(loadText(text, {"cluster.device=h100-80g", devices})).analysis.stepTime /
                                    promised,
                                1, 1e-3);
                }
                QCOMPARE(exportInto(job, "other", other).text, other);
            }
        }
    }

    void aModelThatTheFileCannotHoldIsNotExact() {
        const Scenario job =
            loadText("model: {layers: 4, hidden: 256, heads: 4, vocab: 1000, norms_per_layer: 4}\ncluster: {device: "
                     "h100-80g}\ntraining: {seq_len: 128, global_batch: 4, framework: megatron-te}");
        const FrameworkSettings settings = exportSettings(job, exportDialectNamed("megatron"), ExportForm::Complete);
        QVERIFY(!settings.isExact);
        VERIFY_CONTAINS(settings.text, "parameter count differs");
    }

    void pastedFlagsNameWhatToRemoveAndToExport() {
        const Scenario job = loadText("--num-layers 8 --hidden-size 256 --num-attention-heads 4 --seq-length 128 "
                                      "--micro-batch-size 1 --bf16 --recompute-activations",
                                      {"training.recompute=none", "parallel.tp=2"});
        const std::string text = exportSettings(job, exportDialectNamed("megatron")).text;
        VERIFY_CONTAINS(
            text,
            "export CUDA_DEVICE_MAX_CONNECTIONS=1\n# Remove these from the launch:\n#   --recompute-activations\n");
    }

    void everyKindOfConfigTakesAPlan_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("setting");
        QTest::addColumn<QString>("written");
        const QString flags = "MODEL_ARGS:\n  --num-layers: 8\n  --hidden-size: 256\n  --num-attention-heads: 4\n  "
                              "--seq-length: 128\n  --micro-batch-size: 1\n  --bf16: true\n";
        QTest::newRow("flags as YAML") << flags << "training.recompute=selective"
                                       << "  --recompute-granularity: selective\n";
        QTest::newRow("Python names")
            << "seq_length: 128\nmicro_batch_size: 1\nbf16: True\nlanguage_model:\n  num_layers: 8\n  hidden_size: "
               "256\n  num_attention_heads: 4\nmodel_parallel:\n  pipeline_model_parallel_size: 1\n"
            << "parallel.pp=2"
            << "model_parallel:\n  pipeline_model_parallel_size: 2\n";
        QTest::newRow("NeMo") << QString::fromStdString(configFixture("nemo.yaml")) << "training.recompute=none"
                              << "  activations_checkpoint_granularity: null\n";
        QTest::newRow("DeepSpeed")
            << R"({"train_batch_size": 64, "gradient_accumulation_steps": 2, "bf16": {"enabled": true}, "zero_optimization": {"stage": 1}})"
            << "parallel.zero_stage=2"
            << R"("zero_optimization": {"stage": 2}})";
        QTest::newRow("HyperParallel") << "train:\n  micro_batch_size: 1\n  global_batch_size: 64\n  accelerator: "
                                          "{tp_degree: 1, dp_replicate: 16}\n"
                                       << "parallel.tp=2"
                                       << "{tp_degree: 2, dp_replicate: 8}";
    }

    void everyKindOfConfigTakesAPlan() {
        QFETCH(const QString, file);
        QFETCH(const QString, setting);
        QFETCH(const QString, written);
        const Scenario job =
            loadTexts({"model: llama2-7b\ncluster: {device: h100-80g, devices: 16}\ntraining: {seq_len: 128}",
                       file.toStdString()},
                      {setting.toStdString(), "cluster.devices=16"})
                .scenarios[0];
        const FrameworkSettings settings = exportInto(job, "config", file.toStdString());
        VERIFY_CONTAINS(settings.text, written.toStdString());
        QVERIFY2(settings.isExact, settings.notes.empty() ? "" : settings.notes.back().message.c_str());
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
        for (const ExportDialect* target : wholeDialects()) {
            const std::string text = exportSettings(scenario, *target).text;
            QVERIFY2(text.find("evil") == std::string::npos, text.c_str());
            VERIFY_CONTAINS(text, "It will not launch");
        }
    }

    void aYamlKeepsItsOwnOperatorsUnderNewCounts() {
        const std::string yaml = replaced(configFixture("mindformers.yaml"), "[True, 4, 2, 0]", "['ffn_norm\\.norm']");
        const Scenario job =
            loadText(yaml, {"cluster.device=ascend-a2", "training.recompute_layers.select=[[0,0,0,0],[0,0,0,1]]"});
        const FrameworkSettings settings = exportInto(job, "train.yaml", yaml);
        VERIFY_CONTAINS(settings.text, R"(select_recompute: {"ffn_norm\\.norm":[[)");
        QVERIFY2(settings.isExact, settings.text.c_str());
    }

    void aYamlKeepsItsAnchorsAndComments() {
        const std::string original = configFixture("mindformers.yaml");
        const Scenario changed = loadText(original, {"parallel.dp=4", "training.recompute=full", "parallel.cp=2"});
        const std::string text = exportInto(changed, "train.yaml", original).text;
        VERIFY_CONTAINS(text, "# A small legacy Llama");
        VERIFY_CONTAINS(text, "  data_parallel: &dp 4  # replicas\n");
        VERIFY_CONTAINS(text, "  select_comm_recompute: False\nmodel:\n");
        const Scenario again = loadText(text);
        QCOMPARE(valueOf(again, "parallel"), valueOf(changed, "parallel"));
        COMPARE_KEY(again, "training.recompute", R"("full")");
    }
};

BUBBLESCOPE_TEST(ExportTest)
#include "export_test.moc"
