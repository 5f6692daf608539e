#include "scenario/layering.h"
#include "support/loading.h"

#include <nlohmann/json.hpp>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

std::string launchProblemsWith(std::string_view flags) {
    return problemsOf(loadText(fmt::format(
        "CUDA_DEVICE_MAX_CONNECTIONS=1 torchrun --nnodes 4 --nproc_per_node 8 x.py "
        "--num-layers 24 --hidden-size 1536 --num-attention-heads 24 --seq-length 1024 "
        "--tensor-model-parallel-size 2 --pipeline-model-parallel-size 4 --micro-batch-size 1 --global-batch-size 32 "
        "{}",
        flags)));
}

} // namespace

class LaunchRulesTest : public QObject {
    Q_OBJECT

private slots:
    void megatronsRulesSpeakOfItsFlags() {
        QCOMPARE(launchProblemsWith("").c_str(), "");
        VERIFY_CONTAINS(launchProblemsWith("--nnodes 8 --tensor-model-parallel-size 16"),
                        "--num-attention-heads (24) do not divide by --tensor-model-parallel-size (16). Use a divisor, "
                        "such as 12.");
        VERIFY_CONTAINS(launchProblemsWith("--group-query-attention --num-query-groups 3"),
                        "--num-query-groups (3) do not divide");
        VERIFY_CONTAINS(launchProblemsWith("--nnodes 1 --context-parallel-size 2"), "is too small");
        VERIFY_CONTAINS(launchProblemsWith("--global-batch-size 30"), "--global-batch-size (30), does not divide");
        VERIFY_CONTAINS(launchProblemsWith("--context-parallel-size 2 --seq-length 1022"), "must divide by 4");
        VERIFY_CONTAINS(launchProblemsWith("--max-position-embeddings 512"), "longer than the position table");
        VERIFY_CONTAINS(launchProblemsWith("--use-torch-fsdp2"), "does not run with");
    }

    void experts() {
        VERIFY_CONTAINS(launchProblemsWith("--num-experts 6 --expert-model-parallel-size 4"),
                        "--num-experts (6) do not divide");
        VERIFY_CONTAINS(launchProblemsWith("--num-experts 8 --expert-model-parallel-size 8"),
                        "Launch a multiple of 64 devices");
        VERIFY_CONTAINS(launchProblemsWith("--num-experts 8"), "only with --sequence-parallel");
        VERIFY_CONTAINS(launchProblemsWith("--expert-model-parallel-size 2"), "the model has none");
        QCOMPARE(
            launchProblemsWith(
                "--num-experts 8 --expert-model-parallel-size 8 --expert-tensor-parallel-size 1 --sequence-parallel")
                .c_str(),
            "");
    }

    void interleaving() {
        const auto with = [](std::string_view flags) {
            return launchProblemsWith(fmt::format("--num-virtual-stages-per-pipeline-rank 2 {}", flags));
        };
        VERIFY_CONTAINS(with("--global-batch-size 8"), "--global-batch-size gives 2 micro-batches");
        VERIFY_CONTAINS(with("--global-batch-size 24"), "the last group of 2");
        VERIFY_CONTAINS(with("--microbatch-group-size-per-virtual-pipeline-stage 3"), "the group size");
        VERIFY_CONTAINS(with("--pipeline-model-parallel-size 2 --no-overlap-p2p-communication"),
                        "needs overlapped p2p");
    }

    void problemsFollowLaterEdits() {
        const Scenario scenario = withSetting(loadText(configFixture("mindformers.yaml")), "parallel.microbatches", 2);
        VERIFY_CONTAINS(problemsOf(scenario), "MindFormers with parallel_config.pipeline_stage (4) needs at least 4");
        QCOMPARE(problemsOf(withSetting(scenario, "parallel.microbatches", 4)).c_str(), "");
        VERIFY_CONTAINS(problemsOf(withSetting(scenario, "parallel.seq_splits", 2)),
                        "cannot be combined with full recompute");
    }

    void deepSpeed() {
        const std::string config =
            R"({"train_batch_size": 64, "train_micro_batch_size_per_gpu": 2, "gradient_accumulation_steps": 8,
            "bf16": {"enabled": "auto"}, "zero_optimization": {"stage": 2, "offload_optimizer": {"device": "cpu"}}})";
        const Scenario scenario = loadText(config, {"parallel.pp=2"});
        COMPARE_KEY(scenario, "parallel.dp", "4");
        COMPARE_KEY(scenario, "training.precision", "null");
        VERIFY_CONTAINS(problemsOf(scenario), "rejects ZeRO-2, which zero_optimization.stage asks for");
        COMPARE_KEY(scenario, "training.offload.optimizer", "1");
        VERIFY_CONTAINS(problemsOf(loadText(replaced(config, "64", "60"))), "train_batch_size 60 does not divide");
    }

    void torchtitansRules() {
        const auto with = [](std::vector<std::string> settings) {
            return problemsOf(loadText("model: llama3-8b\nparallel: {pp: 2, dp: 2, zero_stage: 3, microbatches: "
                                       "8}\ntraining: {framework: torchtitan, seq_len: 1024}",
                                       std::move(settings)));
        };
        QCOMPARE(with({"parallel.schedule=zbv", "training.recompute=full"}), "");
        VERIFY_CONTAINS(with({"parallel.schedule=zbv", "training.recompute=per-operator"}), "allows one backward pass");
        VERIFY_CONTAINS(with({"parallel.schedule=zbv", "training.compiled=true"}), "a compiled model cannot");
        VERIFY_CONTAINS(with({"model=qwen3-8b"}), "no pipelining");
        VERIFY_CONTAINS(with({"model=deepseek-v2-lite", "parallel.cp=2"}), "no context parallelism");
        VERIFY_CONTAINS(with({"parallel.zero_stage=0"}), "unsharded replicas");
        VERIFY_CONTAINS(with({"parallel.tp=2", "parallel.sequence_parallel=true", "training.overlap.tp=true"}),
                        "needs a compiled model");
    }

    void mindFormersAndDeepSpeedRulesBetweenKeys() {
        VERIFY_CONTAINS(
            problemsOf(loadText(
                "use_legacy: False\nparallel_config: {pipeline_stage: 2, micro_batch_num: 4, seq_split_num: 2}")),
            "with use_legacy: False");
        VERIFY_CONTAINS(problemsOf(loadText("train_batch_size: 8\nfp16: {enabled: true}\nbf16: {enabled: true}")),
                        "both enabled");
    }

    void whatAFrameworkLacks() {
        const auto with = [](const char* setting) {
            return problemsOf(loadText(
                "parallel: {pp: 2, vpp: 2, dp: 2, microbatches: 4}\ntraining: {framework: mindformers}", {setting}));
        };
        QCOMPARE(with("parallel.schedule=interleaved").c_str(), "");
        VERIFY_CONTAINS(with("parallel.microbatches=5"), "mindformers does not have the schedule interleaved");
        VERIFY_CONTAINS(with("parallel.schedule=zbv"), "does not have the schedule zbv");
        VERIFY_CONTAINS(with("training.recompute=per-operator"), "no per-operator recompute");
    }

    void misspeltSettingsAreNamed() {
        VERIFY_CONTAINS(launchProblemsWith("--context-paralel-size 2"), "Did you mean --context-parallel-size?");
        VERIFY_CONTAINS(problemsOf(loadText("parallel_config: {pipeline_stages: 2}")),
                        "mean parallel_config.pipeline_stage?");
        VERIFY_CONTAINS(problemsOf(loadText("[parallelism]\ntensor_degree = 2")),
                        "no effect: parallelism.tensor_degree");
    }

    void aScenarioOfNoFrameworkHasNone() {
        QCOMPARE(problemsOf(loadText("parallel: {pp: 4, zero_stage: 3, microbatches: 1}")).c_str(), "");
    }
};

BUBBLESCOPE_TEST(LaunchRulesTest)
#include "launch_rules_test.moc"
