#include "frameworks/megatron/layout_string.h"
#include "scenario/layering.h"
#include "support/loading.h"

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

Scenario loadFlags(std::string_view flags) {
    return loadText(fmt::format(
        "--num-layers 24 --hidden-size 1024 --num-attention-heads 16\n--pipeline-model-parallel-size 4 {}\n", flags));
}

Scenario loadLaunchScript(std::map<std::string, std::string> variables) {
    return load({.files = {sourcePath("tests/fixtures/configs/launch.sh")}, .variables = std::move(variables)})
        .scenarios[0];
}

} // namespace

class MegatronTest : public QObject {
    Q_OBJECT

private slots:
    void defaultsAreMegatrons() {
        const Scenario scenario = loadFlags("--max-position-embeddings=512 --num-query-groups 4");
        COMPARE_KEY(scenario, "model.ffn_hidden", "4096");
        COMPARE_KEY(scenario, "model.kv_heads", "16");
        COMPARE_KEY(scenario, "model.learned_positions", "512");
        COMPARE_KEY(scenario, "model.tied_embeddings", "true");
        COMPARE_KEY(scenario, "training.precision", R"("fp32")");
        COMPARE_KEY(loadFlags("--swiglu"), "model.ffn_hidden", "2688");
        VERIFY_CONTAINS(problemsOf(scenario), "--num-query-groups is ignored");
        VERIFY_CONTAINS(problemsOf(scenario), "do not give the world size");
    }

    void everyWayToSplit() {
        const std::string key = "parallel.layers_per_stage";
        COMPARE_KEY(loadFlags("--num-layers-per-virtual-pipeline-stage 2"), "parallel.vpp", "3");
        COMPARE_KEY(loadFlags("--decoder-last-pipeline-num-layers 3"), key, "[[7,7,7,3]]");
        COMPARE_KEY(loadFlags("--decoder-first-pipeline-num-layers 2 --decoder-last-pipeline-num-layers 6 "
                              "--num-virtual-stages-per-pipeline-rank 2"),
                    key, "[[1,4,4,3],[1,4,4,3]]");
        COMPARE_KEY(loadFlags("--num-layers 22 --account-for-embedding-in-pipeline-split "
                              "--account-for-loss-in-pipeline-split --num-layers-per-virtual-pipeline-stage 3"),
                    key, "[[2,3,3,3],[3,3,3,2]]");
        COMPARE_KEY(loadFlags("--mtp-num-layers 1 --pipeline-model-parallel-layout E|(t*4|)*6,mL"), key,
                    "[[0,4,4,4],[4,4,4,0]]");
        COMPARE_KEY(loadFlags("--num-layer-list 5,7,7,5"), key, "[[5,7,7,5]]");
    }

    void splitsThatWouldNotLaunchAreExplained() {
        const auto problemsWith = [](std::string_view flags) { return problemsOf(loadFlags(flags)); };
        VERIFY_CONTAINS(problemsWith("--num-layers 26"),
                        "--num-layers 26 does not divide by --pipeline-model-parallel-size 4");
        VERIFY_CONTAINS(problemsWith("--num-layers 26"), "Et*6|(t*7|)*2t*6L");
        VERIFY_CONTAINS(problemsWith("--num-layers-per-virtual-pipeline-stage 4"), "gives each rank 6 layers");
        VERIFY_CONTAINS(problemsWith("--decoder-first-pipeline-num-layers 4"),
                        "20 of the 24 layers remain for 3 other ranks");
        VERIFY_CONTAINS(problemsWith("--decoder-first-pipeline-num-layers 3 --account-for-loss-in-pipeline-split"),
                        "cannot be used together");
        VERIFY_CONTAINS(problemsWith("--pipeline-model-parallel-size 1 --decoder-last-pipeline-num-layers 1"),
                        "needs a pipeline");
        const auto ofLayout = [&](std::string_view layout) {
            return problemsWith(fmt::format("--pipeline-model-parallel-layout '{}'", layout));
        };
        VERIFY_CONTAINS(ofLayout("E(t*5|)*3t*5L"), "places 20 decoder layers, but --num-layers is 24");
        VERIFY_CONTAINS(ofLayout("Et*8|t*8|t*8L"), "has 3 stages");
        VERIFY_CONTAINS(ofLayout("(t*6|)*3t*6L"), "only E");
        VERIFY_CONTAINS(ofLayout("E(t*6|)*3t*6mL"), "--mtp-num-layers is 0");
        VERIFY_CONTAINS(ofLayout("E((t)*6|)*3t*6L"), "do not nest");
        VERIFY_CONTAINS(ofLayout("E(t*99999|)*99999L"), "past the limit");
    }

    void layoutStringsSurviveWritingAndReading() {
        QCOMPARE(layoutString(std::vector{3, 2, 2, 0, 7, 1}, 1), "Ettt|(tt|)*2|t*7|tmL");
        QVERIFY((layoutStages("Ettt|(tt|)*2|t*7|tmL") ==
                 std::vector<std::string>{"Ettt", "tt", "tt", "", "ttttttt", "tmL"}));
    }

    void expertPatternsArePythonLists() {
        const Scenario scenario = loadFlags("--num-layers 8 --num-experts 8 --moe-layer-freq '([0]*2 + [1, 0]*3)'");
        COMPARE_KEY(scenario, "model.dense_layers", "2");
        COMPARE_KEY(scenario, "model.dense_layer_indices", "[3,5,7]");
        VERIFY_CONTAINS(problemsOf(loadFlags("--num-experts 8 --moe-layer-freq [1]*3")), "has 3 entries");
    }

    void recomputeFlags() {
        COMPARE_KEY(loadFlags("--recompute-activations"), "training.recompute", R"("selective")");
        COMPARE_KEY(loadFlags("--checkpoint-activations"), "training.recompute", R"("full")");
        COMPARE_KEY(loadFlags("--recompute-granularity full --recompute-method block --recompute-num-layers 2"),
                    "training.recompute_layers", R"({"full":2})");
        VERIFY_CONTAINS(problemsOf(loadFlags("--recompute-granularity full")), "needs --recompute-method");
    }

    void aScriptIsFollowedThroughItsFilesAndBranches() {
        const Scenario scenario = loadLaunchScript({});
        COMPARE_KEY(scenario, "model.heads", "16");
        COMPARE_KEY(scenario, "model.vocab", "50257");
        COMPARE_KEY(scenario, "parallel.layers_per_stage", "[[5,7,7,5]]");
        COMPARE_KEY(scenario, "cluster.devices", "32");
        COMPARE_KEY(scenario, "parallel.dp", "4");
        COMPARE_KEY(scenario, "training.global_batch", "64");
        QCOMPARE(problemsOf(scenario).c_str(), "");
        const Scenario small =
            loadLaunchScript({{"1", "tiny"}, {"TP", "4"}, {"EXTRA", "--sequence-parallel"}, {"WIDTH", "1"}});
        COMPARE_KEY(small, "model.layers", "12");
        COMPARE_KEY(small, "training.global_batch", "128");
        COMPARE_KEY(small, "parallel.sequence_parallel", "true");
        VERIFY_CONTAINS(problemsOf(small), "the value given for WIDTH has no effect");
    }

    void unknownValuesAreAskedForByVariable() {
        const std::string script =
            "#!/bin/sh\nGPUS=$(nvidia-smi -L | wc -l)\nif [ $SIZE = 7B ]; then LAYERS=32; else exit 1; fi\n"
            "torchrun --nproc_per_node $GPUS x.py --num-layers $LAYERS --tensor-model-parallel-size $((2 * HALF)) "
            "--save $OUT\n";
        const Scenario scenario = loadText(script);
        QVERIFY((neededVariables(scenario) == std::vector<std::string>{"GPUS", "SIZE", "HALF"}));
        COMPARE_KEY(scenario, "parallel.tp", "null");
        VERIFY_CONTAINS(problemsOf(scenario), "--num-layers depends on $SIZE");
        const Scenario given = loadTexts({script}, {"parallel.tp=2"}, {{"GPUS", "8"}, {"SIZE", "7B"}}).scenarios[0];
        QVERIFY(neededVariables(given).empty());
        COMPARE_KEY(given, "model.layers", "32");
        COMPARE_KEY(given, "cluster.devices", "8");
    }

    void guessesAndBrokenLinesAreReported() {
        const Scenario scenario =
            loadText("#!/bin/sh\n. ./gone.sh\n[ -n \"$FAST\" ] && EXTRA=--fp8-format=hybrid\npython x.py $EXTRA "
                     "--num-layers 2 \\\n# why\n --hidden-size 64\n");
        VERIFY_CONTAINS(problemsOf(scenario), "test FAST, taken here as not set");
        VERIFY_CONTAINS(problemsOf(scenario), "sources or starts ./gone.sh");
        VERIFY_CONTAINS(problemsOf(scenario), "line 6 starts with a flag");
    }

    void testYamlTakesItsVariables() {
        const Scenario scenario = loadText("ENV_VARS: {PP: 2}\nMODEL_ARGS:\n  --num-layers: 4\n  --hidden-size: 64\n  "
                                           "--swiglu: false\n  --bf16: true\n"
                                           "  --pipeline-model-parallel-size: ${PP}\n  "
                                           "--pipeline-model-parallel-layout: Et\\\\|t*3L\n  --save: ${OUT}\n");
        COMPARE_KEY(scenario, "parallel.layers_per_stage", "[[1,3]]");
        COMPARE_KEY(scenario, "model.gated_mlp", "false");
        QVERIFY(neededVariables(scenario).empty());
    }

    void aLogsArgumentDump() {
        const Scenario scenario = loadText(configFixture("megatron.log"));
        COMPARE_KEY(scenario, "parallel.vpp", "2");
        COMPARE_KEY(scenario, "parallel.dp", "4");
        COMPARE_KEY(scenario, "model.kv_heads", "16");
        COMPARE_KEY(scenario, "model.vocab", "50000");
        COMPARE_KEY(scenario, "model.mlp_bias", "false");
        COMPARE_KEY(scenario, "training.recompute_modules", R"(["core_attn","layernorm"])");
        QCOMPARE(originOf(scenario, "parallel.tp").text(), "layer1: tensor_model_parallel_size");
        QCOMPARE(problemsOf(scenario).c_str(), "");
        COMPARE_KEY(loadText(replaced(configFixture("megatron.log"), "padded vocab", "padded\u00A0vocab")),
                    "model.vocab", "50000");
    }

    void nemoInterpolates() {
        const std::string text = configFixture("nemo.yaml");
        const Scenario scenario = loadTexts({text}, {}, {{"NODES", "4"}}).scenarios[0];
        COMPARE_KEY(scenario, "model.ffn_hidden", "4096");
        COMPARE_KEY(scenario, "model.heads", "16");
        COMPARE_KEY(scenario, "model.kv_heads", "4");
        COMPARE_KEY(scenario, "model.gated_mlp", "true");
        COMPARE_KEY(scenario, "parallel.dp", "8");
        COMPARE_KEY(scenario, "training.global_batch", "64");
        COMPARE_KEY(scenario, "training.precision", R"("bf16")");
        COMPARE_KEY(scenario, "training.recompute_layers", R"({"full":1})");
        QCOMPARE(problemsOf(scenario).c_str(), "");
        QVERIFY(neededVariables(loadText(replaced(text, "num_layers: 12", "num_layers: ${depth}"))) ==
                std::vector<std::string>{"depth"});
        VERIFY_CONTAINS(refusalOfText(replaced(text, "1024", "${.ffn_hidden_size}")), "refers to itself");
    }
};

BUBBLESCOPE_TEST(MegatronTest)
#include "megatron_test.moc"
