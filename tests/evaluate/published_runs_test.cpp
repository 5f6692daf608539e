#include "base/text.h"
#include "evaluate/explanation.h"
#include "support/loading.h"

using namespace bubblescope;
using namespace bubblescope::testing;

class PublishedRunsTest : public QObject {
    Q_OBJECT

    struct Run {
        const char* origin; ///< Each is under the Apache 2.0 or the BSD licence.
        const char* model;
        const char* cluster;
        const char* parallel;
        const char* training;
        double stepTime;
    };

    static Evaluation estimateOf(const Run& run) {
        std::vector<std::string> settings;
        for (const auto& [section, values] : {std::pair{"model", run.model},
                                              {"cluster.", run.cluster},
                                              {"parallel.", run.parallel},
                                              {"training.", run.training}}) {
            for (const std::string_view value : splitAt(values, " ")) {
                settings.push_back(section + std::string(value));
            }
        }
        return evaluate(loadTexts({}, settings).scenarios[0], {TimelineDetail::FiguresOnly});
    }

    static constexpr Run cutLlama{
        "MooreThreads/SimuMax",
        "=llama3-70b .layers=12",
        "device=b200 devices=8",
        "tp=2 sequence_parallel=true zero_stage=1",
        "framework=megatron-te seq_len=4096 global_batch=16 overlap.dp=false fused_cross_entropy=true",
        0.7255};

private slots:
    void stepTimesLieInTheirRanges() {
        const auto runs = std::to_array<Run>(
            {cutLlama,
             {"pytorch/torchtitan", "=llama3-8b", "device=h100-96g-500w devices=128", "zero_stage=3",
              "framework=torchtitan seq_len=8192 micro_batch=2 global_batch=256 recompute=per-operator compiled=true",
              2.515},
             {"NVIDIA-NeMo/NeMo", "=llama2-7b", "device=h100-80g devices=8", "zero_stage=1",
              "framework=megatron-te seq_len=4096 global_batch=128 precision=fp8 grad_reduce_dtype=bf16", 3.870},
             {"NVIDIA-NeMo/NeMo", "=llama2-70b", "device=h100-80g devices=64",
              "tp=4 pp=4 vpp=20 sequence_parallel=true zero_stage=1",
              "framework=megatron-te seq_len=4096 global_batch=128 precision=fp8 grad_reduce_dtype=bf16 "
              "overlap.tp=true",
              4.741},
             {"NVIDIA-NeMo/Megatron-Bridge", "=llama3-8b", "device=gb200 devices=8", "zero_stage=1",
              "framework=megatron-te seq_len=8192 micro_batch=2 global_batch=128 precision=fp8 fp8_recipe=mxfp8 "
              "grad_dtype=bf16 fused_cross_entropy=true cuda_graphs=layers",
              4.4},
             {"NVIDIA-NeMo/Megatron-Bridge", "=qwen3-30b-a3b", "device=gb200 devices=8", "ep=8 zero_stage=1",
              "framework=megatron-te seq_len=4096 micro_batch=4 global_batch=512 precision=fp8 fp8_recipe=mxfp8 "
              "fp8_attention=true grad_dtype=bf16 fused_cross_entropy=true cuda_graphs=step overlap.ep=true "
              "moe_routing=balanced moe_dispatcher=hybridep",
              6.4},
             {"mindspore-lab/mindformers", "=llama2-70b", "device=ascend-a2-pod devices=32",
              R"(tp=4 pp=8 sequence_parallel=true)",
              R"(framework=mindformers seq_len=4096 global_batch=256 master_dtype=bf16 overlap.tp=true recompute_layers.both=[[8,4,4,1,1,1,1,1]])",
              81.11}});
        double error = 0;
        for (const Run& run : runs) {
            const Evaluation estimate = estimateOf(run);
            const Bracket range = explain(estimate)->interval->stepTime;
            QVERIFY2(range.low < run.stepTime && run.stepTime < range.high, run.origin);
            QVERIFY2(estimate.analysis.fits, run.origin);
            error += std::abs(estimate.analysis.stepTime / run.stepTime - 1) / runs.size();
        }
        VERIFY_NEAR(error, 0, 0.06);
    }

    void allocatedMemoryIsThePublished() { VERIFY_NEAR(estimateOf(cutLlama).analysis.peakMemory(), 60.68, 0.3); }
};

BUBBLESCOPE_TEST(PublishedRunsTest)
#include "published_runs_test.moc"
