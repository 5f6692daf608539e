#include "scenario/layering.h"
#include "support/loading.h"

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

std::string mindFormersWith(std::string_view from, std::string_view to) {
    return replaced(configFixture("mindformers.yaml"), from, to);
}

constexpr std::string_view fixtureOffset = "offset: [[0, 1, 1, 1], [1, 1, 1, 0]]";

} // namespace

class MindFormersTest : public QObject {
    Q_OBJECT

private slots:
    void readsLayoutModelAndOrigins() {
        const Scenario scenario = loadText(configFixture("mindformers.yaml"));
        COMPARE_KEY(scenario, "parallel.layers_per_stage", "[[2,3,3,3],[3,3,3,2]]");
        COMPARE_KEY(scenario, "parallel.schedule", R"("interleaved-mindspore")");
        COMPARE_KEY(scenario, "parallel.microbatches", "8");
        COMPARE_KEY(scenario, "parallel.zero_stage", "1");
        COMPARE_KEY(scenario, "model.ffn_hidden", "14336");
        COMPARE_KEY(scenario, "memory_limit", "58");
        QCOMPARE(scenario.name, "small_llama");
        QCOMPARE(originOf(scenario, "parallel.tp").text(), "layer1: parallel_config.model_parallel");
        QCOMPARE(originOf(scenario, "parallel.cp").text(), "layer1: parallel_config.context_parallel (default)");
        QCOMPARE(problemsOf(scenario).c_str(), "");
    }

    void slicedCheckpointsAreRead() {
        const Scenario scenario =
            loadText(mindFormersWith("recompute_config:", "recompute_config:\n  recompute_slice_activation: True"));
        COMPARE_KEY(scenario, "training.sliced_checkpoints", "true");
    }

    void recomputeCountsAreDealtOutAndOverlap() {
        const Scenario scenario = loadText(configFixture("mindformers.yaml"));
        COMPARE_KEY(scenario, "training.recompute_layers.full", "[[2,1,0,0],[1,0,0,0]]");
        COMPARE_KEY(scenario, "training.recompute_layers.both", "[[0,0,1,0],[0,0,0,0]]");
        COMPARE_KEY(scenario, "training.recompute_layers.select", "[[0,1,0,0],[2,2,1,0]]");
        COMPARE_KEY(scenario, "training.recompute_layers.comm", "[[0,0,1,1],[0,0,0,0]]");
    }

    void operatorMapsAndSwapIndicesAreRead() {
        const Scenario byOperator = loadText(mindFormersWith(
            "[True, 4, 2, 0]", "{'feed_forward\\.mul': [0, 0, 0, 1], 'ffn_norm\\.norm': [0, 0, 0, 4]}"));
        COMPARE_KEY(byOperator, "training.recompute_layers.select", "[[0,0,0,1],[0,0,0,2]]");
        COMPARE_KEY(byOperator, "training.recompute_modules", R"(["mlp_act","layernorm"])");
        VERIFY_CONTAINS(problemsOf(byOperator), "select_recompute is not priced");
        const Scenario swapped =
            loadTexts({"model: {layers: 8}",
                       "parallel_config: {pipeline_stage: 2, micro_batch_num: 2}\nswap_config: {swap: True}\n"
                       "recompute_config: {recompute: [0, 1, 2, 7]}"})
                .scenarios[0];
        COMPARE_KEY(swapped, "training.recompute_layers.full", "[[3,1]]");
        VERIFY_CONTAINS(problemsOf(swapped), "swap_config.swap is not priced");
    }

    void offsetsThatLoseLayersGetAFix() {
        const auto problemsWith = [](std::string_view offset) {
            return problemsOf(loadText(mindFormersWith(fixtureOffset, offset)));
        };
        VERIFY_CONTAINS(problemsWith("offset: 0"),
                        "error layer1: model.model_config.offset sums to 0, but must sum to 6");
        VERIFY_CONTAINS(problemsWith("offset: 0"), "Write offset: [[0, 1, 1, 1], [1, 1, 1, 0]]");
        VERIFY_CONTAINS(problemsWith("offset: [1, 2, 2, 1]"), "places 28 of the model's 22 layers");
        VERIFY_CONTAINS(problemsWith("offset: [3, 3]"), "has 2 values in a row, but the pipeline has 4 stages");
        VERIFY_CONTAINS(problemsWith("offset: [[-3, 9, 0, 0], [0, 0, 0, 0]]"), "negative");
        VERIFY_CONTAINS(problemsWith("offset: [[0, -2, 8, 0], [0, 0, 0, 0]]"), "middle stage empty");
    }

    void legacyOffsetsCountThePredictionLayers() {
        const std::string text = mindFormersWith(fixtureOffset, "mtp_depth: 2\n    offset: 0");
        COMPARE_KEY(loadText(text), "parallel.layers_per_stage", "[[3,3,3,3],[3,3,3,1]]");
        VERIFY_CONTAINS(problemsOf(loadText(text + "use_legacy: False\n")), "must sum to 6");
    }

    void schedulersAndTheInterleaveSwitch() {
        COMPARE_KEY(loadText(mindFormersWith("'1f1b'", "seqsmartvpp")), "parallel.schedule",
                    R"("interleaved-less-memory")");
        const Scenario v = loadText(mindFormersWith("'1f1b'", "zero_bubble_v"));
        COMPARE_KEY(v, "parallel.schedule", R"("dualpipev")");
        COMPARE_KEY(v, "parallel.layers_per_stage", "[[2,3,3,3],[3,3,3,2]]");
        VERIFY_CONTAINS(problemsOf(v), "zero_bubble_v needs one row for each");
        const Scenario off = loadText(mindFormersWith("pipeline_interleave: True", "pipeline_interleave: False"));
        COMPARE_KEY(off, "parallel.vpp", "1");
        VERIFY_CONTAINS(problemsOf(off), "pp_interleave_num is ignored");
    }

    void theModelMayComeBeforeOrAfter() {
        const std::string yaml =
            "use_legacy: False\npretrained_model_dir: x\nparallel_config: {pipeline_stage: 2, micro_batch_num: 4}\n"
            "train_dataset: {data_loader: {handler: [{type: take}, {seq_length: 512}]}}\n"
            "model: {model_config: {offset: [-1, 1]}}\nrecompute_config: {recompute: [9, 2]}\n";
        const std::string model = R"({"model_type": "gpt2"})";
        for (const auto& texts : {std::vector{yaml, model}, std::vector{model, yaml}}) {
            const Scenario scenario = loadTexts(texts).scenarios[0];
            COMPARE_KEY(scenario, "parallel.layers_per_stage", "[[5,7]]");
            COMPARE_KEY(scenario, "training.recompute_layers.full", "[[5,2]]");
            COMPARE_KEY(scenario, "training.seq_len", "512");
            QCOMPARE(problemsOf(scenario).c_str(), "");
        }
        COMPARE_KEY(loadText(yaml), "parallel.layer_offsets", "[[-1,1]]");
        VERIFY_CONTAINS(problemsOf(loadText(yaml)), "config.json");
    }

    void aRepeatedKeyCountsAsPythonCountsIt() {
        const Scenario scenario =
            loadText(mindFormersWith("  model_parallel: 2\n", "  model_parallel: 2\n  model_parallel: 4\n"));
        COMPARE_KEY(scenario, "parallel.tp", "4");
        VERIFY_CONTAINS(problemsOf(scenario), "line 14: the key parallel_config.model_parallel is given twice");
    }

    void hyperParallelSharesTheOffsets() {
        const Scenario scenario = loadText(
            "model:\n  name: deepseek\n  config_overrides: {num_hidden_layers: 7, hidden_size: 64, mtp_depth: 1,"
            " offset: [-1, 1], full_rec: [2, 0]}\ndata: {max_seq_len: 128}\n"
            "train:\n  micro_batch_num: 4\n  accelerator: {dp_shard: 2, dp_replicate: 3, pipeline_parallel_degree: "
            "2}\n");
        COMPARE_KEY(scenario, "parallel.layers_per_stage", "[[3,4]]");
        COMPARE_KEY(scenario, "training.recompute_layers.full", "[[2,0]]");
        COMPARE_KEY(scenario, "parallel.dp", "6");
        COMPARE_KEY(scenario, "parallel.zero_group", "2");
    }

    void sappLayersTakeEveryOptionalKey() {
        const Scenario scenario = loadText(configFixture("sapp_layers.json"));
        const MeasuredLayers profile = scenario.layerProfile.value_or(MeasuredLayers());
        const auto extra = [&](int body, RecomputeMode mode) {
            return profile.body.at(body).modes[mode].value_or(MeasuredMode{-1}).extraTime;
        };
        VERIFY_NEAR(extra(0, RecomputeMode::Select), 0.8, 1e-12);
        QCOMPARE(extra(0, RecomputeMode::Full), 5.0);
        QCOMPARE(extra(0, RecomputeMode::Comm), -1.0);
        QCOMPARE(extra(1, RecomputeMode::Full), 17.0);
        QCOMPARE(profile.body[1].forward, 18.0);
        COMPARE_KEY(scenario, "layer_profile.tail.backward", "16");
        COMPARE_KEY(scenario, "layer_profile.constant_memory", "-50");
        VERIFY_CONTAINS(refusalOfText(replaced(configFixture("sapp_layers.json"), "10,", "-10,")),
                        "layers_description[1].time must be zero or more");
    }

    void manualPlansBecomeScenarios() {
        const Project project = loadTexts({"flat:\n  offset: [-1, 1]\n  recompute: [1, 0]\nnested:\n  offset: [[0, 0], "
                                           "[1, -1]]\n  interleave_num: 2\n",
                                           configFixture("sapp_layers.json")},
                                          {"parallel.microbatches=4"});
        QCOMPARE(project.scenarios.size(), 2U);
        QCOMPARE(project.scenarios[1].name, "nested");
        COMPARE_KEY(project.scenarios[0], "parallel.layers_per_stage", "[[3,5]]");
        COMPARE_KEY(project.scenarios[1], "parallel.layers_per_stage", "[[2,2],[3,1]]");
        COMPARE_KEY(project.scenarios[1], "parallel.microbatches", "4");
    }
};

BUBBLESCOPE_TEST(MindFormersTest)
#include "mindformers_test.moc"
