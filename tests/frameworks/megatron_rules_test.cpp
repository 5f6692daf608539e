#include "scenario/layering.h"
#include "support/loading.h"

#include <nlohmann/json.hpp>

using namespace bubblescope;
using namespace bubblescope::testing;

namespace {

Scenario megatronJob(std::string_view before, std::string_view flags, std::vector<std::string> settings = {}) {
    return loadText(
        fmt::format("{} torchrun --nproc_per_node 8 pretrain_gpt.py --num-layers 8 --hidden-size 256 "
                    "--num-attention-heads 4 --seq-length 128 --max-position-embeddings 128 --position-embedding-type "
                    "rope --disable-bias-linear --micro-batch-size 1 --global-batch-size 32 --bf16 {}\n",
                    before, flags),
        std::move(settings));
}

} // namespace

class MegatronRulesTest : public QObject {
    Q_OBJECT

private slots:
    void flagsAreJudged() {
        const std::initializer_list<std::pair<std::string_view, std::string_view>> causes{
            {"--sequence-parallel --tensor-model-parallel-size 2 --tp-comm-overlap", ""},
            {"--tensor-model-parallel-size 2 --tp-comm-overlap", "needs --sequence-parallel"},
            {"--tp-comm-overlap", "needs tensor parallelism"},
            {"--overlap-param-gather --use-distributed-optimizer", "needs --overlap-grad-reduce"},
            {"--use-megatron-fsdp", "fsdp_dtensor"},
            {"--use-megatron-fsdp --ckpt-format fsdp_dtensor --pipeline-model-parallel-size 2", "takes Megatron-FSDP"},
            {"--use-torch-fsdp2 --no-gradient-accumulation-fusion", "needs --untie-embeddings"},
            {"--recompute-activations --recompute-num-layers 1", "must not be given with selective"},
            {"--recompute-activations --recompute-modules mla_up_proj", "needs latent attention"},
            {"--recompute-activations --recompute-modules layernorm --fp8-format hybrid", "delayed scaling"},
            {"--recompute-activations --recompute-modules layernorm --fp8-format hybrid --fp8-recipe tensorwise", ""},
            {"--seq-length 256", "longer than --max-position-embeddings"},
            {"--fp16", "exclude each other"},
            {"--exp-avg-dtype bf16", "need --use-precision-aware-optimizer"},
            {"--num-layers-per-virtual-pipeline-stage 8", ""},
            {"--num-virtual-stages-per-pipeline-rank 2", "needs a pipeline"},
            {"--pipeline-model-parallel-size 2 --decoder-first-pipeline-num-layers 0", "must be above 0"},
            {"--context-parallel-size 2 --window-size 63,0", "no sliding window"},
            {"--context-parallel-size 2 --window-size 63,0 --cp-comm-type a2a", ""},
            {"--hybrid-context-parallel", "--calculate-per-token-loss"},
            {"--transformer-impl local --enable-cuda-graph", "--te-rng-tracker"},
            {"--cuda-graph-impl local --recompute-granularity full --recompute-method block --recompute-num-layers 1",
             "full recompute"},
            {"--num-experts 8 --moe-router-topk 1", "--moe-router-pre-softmax"},
            {"--num-experts 8 --moe-token-dispatcher-type flex", "DeepEP needs"},
            {"--num-experts 8 --expert-model-parallel-size 8 --num-distributed-optimizer-instances 2",
             "replicas of each expert"},
            {"--num-experts 8 --expert-model-parallel-size 2 --pipeline-model-parallel-size 2 --use-tp-pp-dp-mapping",
             "must equal tp x cp"},
            {"--num-experts 8 --expert-model-parallel-size 2 --overlap-moe-expert-parallel-comm", "alltoall or flex"},
            {"--eval-global-batch-size 12", "evaluation's global batch"}};
        for (const auto& [flags, cause] : causes) {
            const std::string problems = problemsOf(megatronJob("", flags));
            QVERIFY2((problems.find("error") == std::string::npos) == cause.empty(),
                     (std::string(flags) + problems).c_str());
            VERIFY_CONTAINS(problems, cause);
        }
    }

    void aWrongVariableIsAnErrorAndAMissingOneAWarning() {
        const auto problems = [](std::string_view before, const char* device = "h100-80g") {
            return problemsOf(
                megatronJob(before, "--tensor-model-parallel-size 2", {fmt::format("cluster.device={}", device)}));
        };
        for (const char* right : {"export CUDA_DEVICE_MAX_CONNECTIONS=1;", "CUDA_DEVICE_MAX_CONNECTIONS=1",
                                  "env CUDA_DEVICE_MAX_CONNECTIONS=1", "set -a; CUDA_DEVICE_MAX_CONNECTIONS=1;"}) {
            QCOMPARE(problems(right), "");
        }
        for (const char* wrong : {"export CUDA_DEVICE_MAX_CONNECTIONS=8;", "unset CUDA_DEVICE_MAX_CONNECTIONS;"}) {
            VERIFY_CONTAINS(problems(wrong), "error tensor or context parallelism needs");
        }
        for (const char* missing : {"", "CUDA_DEVICE_MAX_CONNECTIONS=1;"}) {
            VERIFY_CONTAINS(problems(missing), "warning tensor or context parallelism needs");
        }
        QCOMPARE(problems("export CUDA_DEVICE_MAX_CONNECTIONS=8;", "b200"), "");
    }

    void theRulesFollowEditsAndOutliveTheFile() {
        const Scenario job =
            reopened({{megatronJob("export CUDA_DEVICE_MAX_CONNECTIONS=1;", "--cuda-graph-impl local")}}).scenarios[0];
        VERIFY_CONTAINS(problemsOf(withSetting(job, "training.recompute", "full")), "error CUDA graphs of layers");
        VERIFY_CONTAINS(problemsOf(withSetting(job, "parallel.zero_stage", 3)), "error FSDP refuses");
        VERIFY_CONTAINS(problemsOf(withSetting(job, "training.seq_len", 256)),
                        "error training.seq_len (256) is longer");
    }

    void aForkGetsWarningsForThisReleasesRules() {
        const std::string problems = problemsOf(
            megatronJob("", "--use-fused-swiglu --mtp-num-layers 1 --position-embedding-type learned_absolute"));
        VERIFY_CONTAINS(problems, "whose rule may differ");
        QVERIFY(problems.find("error") == std::string::npos);
    }
};

BUBBLESCOPE_TEST(MegatronRulesTest)
#include "megatron_rules_test.moc"
