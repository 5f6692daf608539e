#include "frameworks/registry.h"
#include "optimize/calibrate/runs_file.h"
#include "project/exporting.h"
#include "support/loading.h"

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

std::string problemsAfter(std::string_view fixture, std::string_view from, std::string_view to) {
    return problemsOf(loadText(replaced(configFixture(fixture), from, to)));
}

std::string withSettingsWrittenIn(const std::string& yaml, std::vector<std::string> settings) {
    const Scenario changed = loadText(yaml, std::move(settings));
    return exportInto(changed, "train.yaml", yaml).text;
}

} // namespace

/// Settings that would change the result unseen if they were passed over.
class SlipsTest : public QObject {
    Q_OBJECT

private slots:
    void misspeltKeysAreNamed() {
        VERIFY_CONTAINS(problemsAfter("mindformers.yaml", "recompute_config", "recompute_confg"),
                        "is no option, so the figures leave it out. Did you mean recompute_config.recompute?");
        VERIFY_CONTAINS(problemsAfter("mindformers.yaml", "batch_size", "Batch-Size"), "runner_config.Batch-Size");
        VERIFY_CONTAINS(problemsAfter("torchtitan.toml", "[parallelism]", "[paralellism]"), "mean parallelism.");
        VERIFY_CONTAINS(problemsAfter("torchtitan.toml", "seq_len", "seq_length"), "training.seq_length");
        QCOMPARE(problemsAfter("torchtitan.toml", "local_batch_size = 16", "global_batch_size = 64"), "");
        VERIFY_CONTAINS(problemsAfter("nemo.yaml", "sequence_parallel", "sequence_paralel"), "model.sequence_paralel");
        VERIFY_CONTAINS(problemsOf(loadText(R"({"train_batch_size": 8, "zero_optimisation": {"stage": 3}})")),
                        "mean zero_optimization.stage?");
        VERIFY_CONTAINS(problemsOf(loadText(R"({"model_type": "llama", "num_key_value_head": 8})")),
                        "mean num_key_value_heads?");
    }

    void aSwitchThatIsOffDoesNotHideOneThatIsOn() {
        VERIFY_CONTAINS(problemsOf(loadText("zero_optimization: {zero_quantized_weights: false, "
                                            "zero_quantized_gradients: true}")),
                        "zero_quantized_gradients is not priced");
        QCOMPARE(problemsAfter("mindformers.yaml", "context:", "context:\n  memory_offload: 'OFF'"), "");
    }

    void deepSpeedWithoutHalfPrecisionTrainsIn32Bits() {
        COMPARE_KEY(loadText("train_batch_size: 8\nfp16: {enabled: false}"), "training.precision", R"("fp32")");
    }

    void numbersInQuotesAreNumbers() {
        const Scenario scenario =
            loadText(R"({"model_type": "mistral", "attention_dropout": "0.0", "sliding_window": "4096"})");
        COMPARE_KEY(scenario, "model.dropout", "false");
        COMPARE_KEY(scenario, "model.sliding_window", "4096");
        VERIFY_CONTAINS(refusalOfText(R"({"model_type": "mistral", "attention_dropout": NaN})"),
                        "attention_dropout must be a finite number");
    }

    void aDeviceCountIsANumberOrLeftToTheMachine() {
        const std::string nemo = configFixture("nemo.yaml");
        COMPARE_KEY(loadText(replaced(nemo, "devices: 8", "devices: auto")), "cluster.devices", "null");
        VERIFY_CONTAINS(refusalOfText(replaced(nemo, "devices: 8", "devices: NaN")), "trainer.devices must be");
    }

    void theOptimisersTypesAreRead() {
        const std::string flags = "--num-layers 2 --exp-avg-dtype fp8 --exp-avg-sq-dtype bf16 --main-params-dtype fp16";
        COMPARE_KEY(loadText(flags), "training.moment_dtype", "null");
        const Scenario megatron = loadText(flags + " --use-precision-aware-optimizer");
        COMPARE_KEY(megatron, "training.moment_dtype", R"("fp8")");
        COMPARE_KEY(megatron, "training.second_moment_dtype", R"("bf16")");
        COMPARE_KEY(megatron, "training.master_dtype", R"("fp16")");

        const Scenario nemo = loadText(replaced(configFixture("nemo.yaml"), "  optim:", "  optim:\n    dtype: bf16"));
        COMPARE_KEY(nemo, "training.master_dtype", R"("bf16")");
        const Scenario titan =
            loadText(replaced(configFixture("torchtitan.toml"), "[training]", "[training]\ndtype = 'bfloat16'"));
        COMPARE_KEY(titan, "training.moment_dtype", R"("bf16")");
        VERIFY_CONTAINS(exportSettings(titan, exportDialectNamed("torchtitan")).text, R"(dtype = "bfloat16")");
    }

    void aRunsFileNamesItsOwnLine() {
        const Scratch scratch;
        const auto refusalOfRuns = [&](std::string_view text) {
            return refusalOf([&] { readRunsFile(scratch.write("runs", text)); });
        };
        VERIFY_CONTAINS(refusalOfRuns("\n\n{name}\n"), "runs: line 3: malformed JSON");
        VERIFY_CONTAINS(refusalOfRuns("[\n{}\n]\n"), "one JSON object a line");
    }

    void sizesThatDifferByLayerAreNamed() {
        VERIFY_CONTAINS(problemsOf(loadText(R"({"model_type": "llama", "intermediate_size": [64, 128]})")),
                        "intermediate_size is not priced");
        QCOMPARE(problemsOf(loadText(R"({"model_type": "llama", "intermediate_size": [64, 64]})")), "");
    }

    void aParamsFileGivesItsMlpWidth() {
        COMPARE_KEY(loadText(R"({"dim": 8192, "n_layers": 80, "ffn_dim_multiplier": 1.3, "multiple_of": 4096})"),
                    "model.ffn_hidden", "28672");
        const Scenario mixtral =
            loadText(R"({"dim": 4096, "n_layers": 32, "hidden_dim": 14336, "moe": {"num_experts": 8}})");
        COMPARE_KEY(mixtral, "model.ffn_hidden", "14336");
        COMPARE_KEY(mixtral, "model.experts", "8");
    }

    void aMemoryCapHoldsOnAscendAndDoesNotEnlargeTheDevice() {
        const std::string yaml = configFixture("mindformers.yaml");
        COMPARE_KEY(loadText(yaml, {"cluster.device=ascend-a2"}), "memory_limit", "58");
        COMPARE_KEY(loadText(yaml, {"cluster.device=a100-80g"}), "memory_limit", "null");
        const Scenario large = loadText(replaced(yaml, "58GB", "99GB"), {"cluster.device=ascend-a2"});
        COMPARE_KEY(large, "memory_limit", "null");
        VERIFY_CONTAINS(problemsOf(large), "max_device_memory is 99GB, but the device has only");
    }

    void aSecondYamlDocumentIsRefused() {
        VERIFY_CONTAINS(refusalOfText("name: a\n---\nparallel: {pp: 2}\n"), "line 2: a second YAML document");
        QCOMPARE(loadText("---\nname: a\n---\n# nothing\n").name, "a");
    }

    void pastedJsonLosesOnlyTheNoBreakSpacesBetweenItsValues() {
        QCOMPARE(loadText("// note\n{\u00A0\"name\":\u00A0\"a\u00A0b\"}").name, "a\u00A0b");
    }

    void settingsWrittenInLeaveNoStaleKey() {
        const std::string yaml = replaced(
            replaced(configFixture("mindformers.yaml"), "  model_parallel: 2",
                     "  model_parallel: *dp\n  seq_split_num: 2"),
            "  pipeline_config:", "  parallel_optimizer_config:\n    optimizer_level: level3\n  pipeline_config:");
        const Scenario again =
            loadText(withSettingsWrittenIn(yaml, {"parallel.seq_splits=1", "parallel.zero_stage=1", "parallel.dp=4"}));
        COMPARE_KEY(again, "parallel.seq_splits", "1");
        COMPARE_KEY(again, "parallel.zero_stage", "1");
        COMPARE_KEY(again, "parallel.dp", "4");
        COMPARE_KEY(again, "parallel.tp", "2");
        VERIFY_CONTAINS(refusalOf([&] { exportInto(again, "a.yaml", "name: a\n"); }), "no job is launched with");
    }

    void onlyAProjectMayBeLargerThanAConfig() {
        const std::string padding = "\n" + std::string(16 << 20, ' ');
        VERIFY_CONTAINS(refusalOfText("--num-layers 2 # \"format_version\"" + padding), "size limit of 16 MiB");
    }

    void filesThatWouldTakeLongAreRefused() {
        std::string toml = "[job]\n";
        for (int key = 0; key <= 25'000; ++key) {
            toml += fmt::format("a.b{}.c = 1\n", key);
        }
        VERIFY_CONTAINS(refusalOfText(toml), "limit of 50000 dotted keys");
    }
};

BUBBLESCOPE_TEST(SlipsTest)
#include "slips_test.moc"
