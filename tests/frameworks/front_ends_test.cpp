#include "support/loading.h"

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

constexpr std::string_view tinyModelFlags =
    "--num-layers 8 --hidden-size 512 --num-attention-heads 8 --vocab-size 1000 --seq-length 1024 ";

Scenario loadFile(const std::filesystem::path& path, std::vector<std::string> settings = {},
                  std::map<std::string, std::string> variables = {}) {
    return load({.files = {path}, .settings = std::move(settings), .variables = std::move(variables)}).scenarios[0];
}

} // namespace

class FrontEndsTest : public QObject {
    Q_OBJECT

private slots:
    void bridgeReadsEachSection() {
        const std::string text = configFixture("bridge.yaml");
        const Scenario scenario = loadText(text);
        COMPARE_KEY(scenario, "training.framework", R"("megatron-te")");
        COMPARE_KEY(scenario, "training.precision", R"("bf16")");
        COMPARE_KEY(scenario, "training.micro_batch", "2");
        COMPARE_KEY(scenario, "training.flash_attention", "true");
        COMPARE_KEY(scenario, "training.overlap.pp", "null");
        COMPARE_KEY(scenario, "parallel.zero_stage", "1");
        COMPARE_KEY(scenario, "model.kv_heads", "4");
        COMPARE_KEY(scenario, "unpriced", "null");
        COMPARE_KEY(loadText(replaced(text, "- 5", "- 3")), "training.flash_attention", "false");
        COMPARE_KEY(loadText(replaced(text, "bf16_mixed", "bf16_with_mxfp8_mixed")), "training.fp8_recipe",
                    R"("mxfp8")");
        COMPARE_KEY(loadText(replaced(text, "fp32: true", "fp32: false")), "training.grad_dtype", R"("bf16")");
        COMPARE_KEY(loadText(replaced(text, "peft: null", "peft: {_target_: a.LoRA, dim: 4}")), "training.lora.rank",
                    "4");
        VERIFY_CONTAINS(problemsOf(loadText(replaced(text, "peft: null", "peft: {_target_: a.DoRA}"))),
                        "another kind than LoRA");
        VERIFY_CONTAINS(refusalOfText("model: {seq_length: 8}\ntrain: {train_iters: 5}\nlogger: {log_interval: 1}\n"),
                        "only overrides");
    }

    void nemoRecipesTakeTheirClassesSizes() {
        const std::string text = configFixture("nemo_recipe.yaml");
        const Scenario scenario = loadText(text);
        COMPARE_KEY(scenario, "model.layers", "32");
        COMPARE_KEY(scenario, "model.kv_heads", "8");
        COMPARE_KEY(scenario, "model.vocab", "128256");
        COMPARE_KEY(scenario, "cluster.devices", "16");
        COMPARE_KEY(scenario, "training.seq_len", "4096");
        COMPARE_KEY(scenario, "training.overlap.dp", "true");
        COMPARE_KEY(loadText(replaced(text, "Config8B\n", "Config8B\n    num_layers: 4\n")), "model.layers", "4");
        COMPARE_KEY(loadText(replaced(text, "  tokenizer:\n    pretrained_model_name: my/tokenizer\n", "")),
                    "model.vocab", "50257");
        VERIFY_CONTAINS(problemsOf(loadText(replaced(text, "Llama3Config8B", "MyConfig"))),
                        "table of NeMo's model classes");
    }

    void hydraOverridesLieOverTheLaunchersFile() {
        const Scratch folder;
        const auto script = folder.write(
            "examples/gpt/run.sh",
            "python3 ${DIR:-/opt/launcher}/launcher_scripts/main.py training=gpt/small stages=[training] \\\n"
            "  training.model.global_batch_size=48 +training.model.context_parallel_size=2\n");
        VERIFY_CONTAINS(refusalOf([&] { loadFile(script); }), "small.yaml, which is missing");
        folder.write("launcher_scripts/conf/training/gpt/small.yaml", configFixture("nemo.yaml"));
        const Scenario scenario = loadFile(script);
        COMPARE_KEY(scenario, "training.global_batch", "48");
        COMPARE_KEY(scenario, "parallel.cp", "2");
        QCOMPARE(scenario.model->layers, loadText(configFixture("nemo.yaml")).model->layers);
    }

    void primusAddsUpItsPresets() {
        const Scratch folder;
        const auto experiment = folder.write(
            "examples/run.yaml",
            "modules:\n  pre_trainer:\n    framework: megatron\n    config: pre.yaml\n    model: ${MODEL:small}.yaml\n"
            "    overrides:\n      tensor_model_parallel_size: ${TP:1}\n      fp8: null\n      enable_primus_turbo: "
            "true\n      turbo_sync_free_moe_stage: 2\n");
        VERIFY_CONTAINS(refusalOf([&] { loadFile(experiment); }), "pre.yaml, which is missing");
        folder.write("primus/configs/modules/megatron/pre.yaml", "bf16: true\nfp8: hybrid\nseq_length: 512\n");
        folder.write("primus/configs/models/megatron/base.yaml",
                     "num_layers: 2\nhidden_size: 256\nnum_attention_heads: 8\n");
        folder.write("primus/configs/models/megatron/small.yaml",
                     "extends: [base.yaml]\nnum_layers: 6\nnum_experts: 4\n");
        const Scenario scenario = loadFile(experiment, {}, {{"TP", "4"}});
        COMPARE_KEY(scenario, "model.layers", "6");
        COMPARE_KEY(scenario, "model.hidden", "256");
        COMPARE_KEY(scenario, "parallel.tp", "4");
        COMPARE_KEY(scenario, "training.precision", R"("bf16")");
        COMPARE_KEY(scenario, "training.moe_dispatcher", R"("deepep")");
        QCOMPARE(scenario.provenance.digests.size(), 4U);
        folder.write("primus/configs/models/megatron/base.yaml", "extends: small.yaml\n");
        VERIFY_CONTAINS(refusalOf([&] { loadFile(experiment); }), "in a circle");
    }

    void swiftHasDefaultsOfItsOwn() {
        const std::string text = configFixture("swift.sh");
        const Scenario scenario = loadText(text);
        COMPARE_KEY(scenario, "model.layers", "36");
        COMPARE_KEY(scenario, "cluster.devices", "16");
        COMPARE_KEY(scenario, "parallel.zero_stage", "1");
        COMPARE_KEY(scenario, "training.recompute", R"("selective")");
        COMPARE_KEY(scenario, "training.fused_cross_entropy", "false");
        COMPARE_KEY(loadText(replaced(text, "--packing", "--tuner_type lora --packing")), "training.lora.rank", "8");
        COMPARE_KEY(loadTexts({R"({"model": "gpt2"})", text}).scenarios[0], "model.layers", "12");
        VERIFY_CONTAINS(problemsOf(loadText(replaced(text, "packing true", "packing false"))), "CSV of their lengths");
        VERIFY_CONTAINS(problemsOf(loadText(replaced(text, "--packing", "--recompute_method uniform --packing"))),
                        "ms-swift takes --recompute_method only");
    }

    void slimeFillsMicroBatchesByTokens() {
        const Scenario scenario = loadText(
            std::string(tinyModelFlags) +
            "--actor-num-nodes 1 --actor-num-gpus-per-node 8 --rollout-batch-size 12 "
            "--n-samples-per-prompt 8 --num-steps-per-rollout 1 --use-dynamic-batch-size --max-tokens-per-gpu 5200");
        COMPARE_KEY(scenario, "training.global_batch", "96");
        COMPARE_KEY(scenario, "training.micro_batch",
                    "4"); // Five would fit, but twelve samples need three batches either way.
        COMPARE_KEY(scenario, "training.precision", R"("bf16")");
        COMPARE_KEY(scenario, "parallel.zero_stage", "1");
    }

    void mindSpeedsEmptyLayersLeaveTheirStages() {
        const Scenario scenario =
            loadText(std::string(tinyModelFlags) +
                     "--pipeline-model-parallel-size 2 --noop-layers 0,6,7 --num-experts 4 --first-k-dense-replace 2");
        COMPARE_KEY(scenario, "model.layers", "5");
        COMPARE_KEY(scenario, "model.dense_layers", "1");
        COMPARE_KEY(scenario, "parallel.layers_per_stage", "[[3,2]]");
        COMPARE_KEY(loadText(std::string(tinyModelFlags) + "--gelu-tanh"), "model.gated_mlp", "true");
    }

    void nanotronIsNoMindFormers() {
        const std::string text = configFixture("nanotron.yaml");
        COMPARE_KEY(loadText(text), "training.framework", R"("nanotron")");
        COMPARE_KEY(loadText(text), "parallel.sequence_parallel", "true");
        COMPARE_KEY(loadText(replaced(text, "  pp_engine: 1f1b\n", "")), "parallel.schedule", R"("gpipe")");
        // The output layer weighs as four layers, and a stage ends with the layer that passes half of the sixteen.
        QCOMPARE(problemsOf(loadText(text, {"parallel.layers_per_stage=[9,3]"})).c_str(), "");
        VERIFY_CONTAINS(problemsOf(loadText(text, {"parallel.layers_per_stage=[6,6]"})), "splits the layers by itself");
    }

    void pyNativeListsLayersByRange() {
        const std::string text = configFixture("pynative.yaml");
        COMPARE_KEY(loadText(text), "parallel.layers_per_stage", "[[7,5]]");
        COMPARE_KEY(loadText(text), "training.recompute_layers.full", "[[3,1]]");
        COMPARE_KEY(loadText(text, {"cluster.devices=32"}), "parallel.zero_group", "4");
        VERIFY_CONTAINS(problemsOf(loadText(replaced(text, "7-11", "8-11"))), "layers 0 to 11 in order");
    }

    void torchtitanMainCountsTokens() {
        const std::string text = configFixture("torchtitan_main.json");
        const Scenario scenario = loadText(text);
        COMPARE_KEY(scenario, "model.kv_heads", "2");
        COMPARE_KEY(scenario, "model.ffn_hidden", "1536");
        COMPARE_KEY(scenario, "training.micro_batch", "2");
        COMPARE_KEY(scenario, "parallel.microbatches", "8");
        COMPARE_KEY(scenario, "training.recompute", R"("full")");
        COMPARE_KEY(scenario, "training.loss_chunks", "8");
        const Scenario accumulating = loadText(replaced(text, "step\": -1", "step\": 262144"));
        COMPARE_KEY(accumulating, "training.global_batch", "128");
        COMPARE_KEY(accumulating, "parallel.microbatches_per_run", "8");
        VERIFY_CONTAINS(problemsOf(loadText(replaced(text, "graphs\": true", "graphs\": false"))),
                        "no CUDA graphs in a pipeline");
    }

    void aFileIsClaimedOnlyOnEvidence() {
        VERIFY_CONTAINS(refusalOfText("model:\n  model_config:\n    width: 3\nsolver: {kind: sgd}\n"),
                        "no known format");
        VERIFY_CONTAINS(refusalOfText(R"({"name": "app", "version": "1", "scripts": {}})"), "no known format");
        VERIFY_CONTAINS(refusalOfText(R"({"paralel": {"pp": 2}})"), "unknown key");
        VERIFY_CONTAINS(refusalOfText("from megatron.bridge import recipes\nflags = '--num-layers 4'\n"),
                        "run_config.yaml");
        VERIFY_CONTAINS(refusalOfText("# A recipe.\nimport torchtitan\n"), "--debug.save_config_file");
    }

    void aWrapperPassesOnOnlyWhatItExports() {
        const Scratch folder;
        folder.write("scripts/train.sh", "torchrun pretrain_gpt.py --num-layers $1 --tensor-model-parallel-size $TP "
                                         "--context-parallel-size ${CP:-1} --micro-batch-size $MBS\n");
        const Scenario scenario =
            loadFile(folder.write("jobs/a/run.sh", "CP=4\nexport MBS=3\nTP=2 bash scripts/train.sh 6\n"));
        COMPARE_KEY(scenario, "model.layers", "6");
        COMPARE_KEY(scenario, "parallel.tp", "2");
        COMPARE_KEY(scenario, "parallel.cp", "1");
        COMPARE_KEY(scenario, "training.micro_batch", "3");
    }

    void aFolderOrATokenizerGivesTheVocabulary() {
        const Scratch folder;
        const auto script = folder.write(
            "run.txt", "--num-layers 2 --hidden-size 64 --num-attention-heads 2 --tokenizer-type HuggingFaceTokenizer");
        const auto vocabularyWith = [&](const std::filesystem::path& path) {
            const Model model = load({.files = {script, path}}).scenarios[0].model.value_or(Model());
            return model.layers == 2 ? model.vocab : std::nullopt;
        };
        QCOMPARE(vocabularyWith(folder.write(
                     "a/tokenizer.json",
                     R"({"added_tokens": [{"id": 4}], "model": {"vocab": {"a": 0, "b": 1}, "merges": [["a", "b"]]}})")),
                 5);
        QCOMPARE(vocabularyWith(folder.path("a")), 5);
        QCOMPARE(
            vocabularyWith(folder.write(
                "unigram.json", R"({"added_tokens": [], "model": {"vocab": [["a", 0.0], ["b", -1.5], ["c", -2]]}})")),
            3);
        QCOMPARE(vocabularyWith(folder.write("vocab.json", R"({"a": 0, "b": 6})")), 7);
        QCOMPARE(vocabularyWith(folder.write("tokenizer.model", "\n\x03\n\x01x\n\x03\n\x01y\x12\x01z")), 2);
        folder.write("a/config.json",
                     R"({"model_type": "llama", "num_hidden_layers": 40, "hidden_size": 64, "vocab_size": 128})");
        QCOMPARE(vocabularyWith(folder.path("a")), 128);
        VERIFY_CONTAINS(refusalOf([&] { vocabularyWith(folder.write("tokenizer_config.json", "{}")); }),
                        "Give the whole tokenizer.json");
    }
};

BUBBLESCOPE_TEST(FrontEndsTest)
#include "front_ends_test.moc"
