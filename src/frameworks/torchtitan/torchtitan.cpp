#include "frameworks/launch_check.h"
#include "frameworks/torchtitan/torchtitan_files.h"
#include "syntax/edit/document_edit.h"

#include <algorithm>

namespace bubblescope {
namespace {

constexpr Practice pytorchPractice{.sharding = {.pytorch = true},
                                   .overlaps = {.tensorBackward = false},
                                   .kernels = {.launching = Launching::Eager,
                                               .attention = AttentionKernel::Flash2,
                                               .fusedAccumulation = false,
                                               .keepsGradientStandIns = false},
                                   .recompute = {.regathers = false, .repeatsForEachWeight = true}};

Practice torchtitanPractice() {
    Practice practice = pytorchPractice;
    practice.sharding.reducesInFp32 = true;
    practice.sharding.mixesPrecisionByFsdp = true;
    practice.recompute.stopsEarly = true;
    return practice;
}

Practice plainFsdpPractice() {
    Practice practice = pytorchPractice;
    // Given a mask or a bias, PyTorch's attention falls back from FlashAttention-2 to an older kernel.
    practice.kernels.uncompiledAttention = AttentionKernel::Flash1;
    practice.kernels.fusedLoss = true;
    return practice;
}

bool splitsBackward(const LaunchCheck& check) {
    const std::string schedule = check.schedule();
    const auto hasWeightPass = [](const std::string& row) { return row.find('W') != std::string::npos; };
    return check.pp > 1 && (schedule.find("zb") != std::string::npos || schedule.starts_with("dualpipe") ||
                            schedule.starts_with("auto") || std::ranges::any_of(check.scenario.order, hasWeightPass));
}

void checkPytorchPipeline(LaunchCheck& check) {
    if (check.schedule() == "dualpipev") {
        check.requireMicrobatches(2 * check.pp, "DualPipeV");
    }
    const bool perOperator =
        check.recomputes(RecomputeMode::Select) && *check.training.recompute == RecomputePolicy::PerOperator;
    check.apply({{splitsBackward(check) && perOperator, "training.recompute",
                  "per-operator checkpointing allows one backward pass, but {parallel.schedule} splits it in two. Use "
                  "no recompute, or an unsplit schedule."},
                 {splitsBackward(check) && *check.training.compiled, "parallel.schedule",
                  "{parallel.schedule} splits the backward, which a compiled model cannot. Turn {training.compiled} "
                  "off, or use an unsplit schedule."},
                 {*check.parallel.seqSplits > 1, "parallel.seq_splits",
                  "PyTorch's pipelines do not split sequences. Set {parallel.seq_splits} to 1."},
                 {check.pp == 1 && *check.parallel.vpp > 1, "parallel.vpp",
                  "{parallel.vpp} needs a pipeline. Use one chunk."}});
}

/// Without a file, a model's traits tell which of torchtitan's families it is.
void checkTorchtitanModel(LaunchCheck& check, const Model& model) {
    const std::string_view name = check.option("name");
    const std::string_view flavor = check.option("flavor");
    const bool isGptOss = name == "gpt_oss" || *model.attentionSinks;
    const bool isQwen = name.empty() ? *model.qkNorm == QkNorm::PerHead : name == "qwen3";
    const bool hasOwnKernel = flavor.ends_with("_irope") || flavor.find("varlen") != std::string_view::npos ||
                              (model.mla && flavor != "debugmodel");
    const bool isDeepEp = check.hasExperts() && *check.training.moeDispatcher == MoeDispatcher::DeepEp;
    check.applyOfRelease(
        {{(isQwen || isGptOss) && check.pp > 1, "parallel.pp",
          "torchtitan's qwen3 and gpt_oss models have no pipelining. Set {parallel.pp} to 1."},
         {(isGptOss || hasOwnKernel) && check.cp > 1, "parallel.cp",
          "this model's attention kernel has no context parallelism in torchtitan. Set {parallel.cp} to 1."},
         {isDeepEp && (check.ep() == 1 || check.expertTp() > 1), "parallel.ep",
          "DeepEP needs {parallel.ep} above 1, and whole experts. Change that or {parallel.expert_tp}, or use the "
          "standard backend."},
         {isDeepEp && (isQwen || isGptOss), "training.moe_dispatcher",
          "only torchtitan's llama4 and deepseek_v3 models have DeepEP. Use the standard backend."},
         {model.mla && check.tp > 1 && *check.training.precision == Precision::Fp8 && !check.has("recipe_name"),
          "parallel.tp",
          "deepseek_v3 takes tensorwise FP8 only without {parallel.tp}. Use the rowwise recipe, or no tensor "
          "parallelism."}});
}

/// Those of commit b5bcd76c that differ from v0.2.2's.
void checkTorchtitanMain(LaunchCheck& check) {
    const Training& training = check.training;
    const bool captures = *training.cudaGraphs != CudaGraphs::None;
    const std::int64_t cuts = (*check.parallel.sequenceParallel ? check.tp : 1) * (check.cp > 1 ? 2 * check.cp : 1);
    check.apply(
        {{check.pp > 1 && check.scenario.model && *check.scenario.model->tiedEmbeddings, "parallel.pp",
          "torchtitan ties weights only without a pipeline. Set {parallel.pp} to 1."},
         {captures && check.pp > 1, "training.cuda_graphs",
          "torchtitan captures no CUDA graphs in a pipeline. Set training.disable_cuda_graphs."},
         {captures && check.ep() > 1 && !sendsByNode(*training.moeDispatcher), "training.cuda_graphs",
          "the standard dispatcher waits for the host, so it cannot be captured. Set training.disable_cuda_graphs."},
         {check.ep() > 1 && check.expertTp() > 1, "parallel.expert_tp",
          "with {parallel.ep}, torchtitan keeps each expert whole. Set {parallel.expert_tp} to 1."},
         {std::int64_t{training.seqLen.value_or(0)} * *training.microBatch % cuts != 0, "training.seq_len",
          "a micro-batch's tokens must divide by {parallel.tp}, times twice {parallel.cp}. Change them."}});
}

/// The rules are those of v0.2.2, unless the file is for main.
void checkTorchtitanLaunch(LaunchCheck& check) {
    checkPytorchPipeline(check);
    if (check.schedule() == "1f1b") {
        check.requireMicrobatches(check.pp, "PyTorch's 1F1B");
    }
    const bool isMain = isForTorchtitanMain(check.scenario);
    if (isMain) {
        checkTorchtitanMain(check);
    } else if (check.scenario.model) {
        checkTorchtitanModel(check, *check.scenario.model);
    }
    const Training& training = check.training;
    const int stage = *check.parallel.zeroStage;
    const std::int64_t replicas = check.dp.value_or(1) * check.cp;
    const std::int64_t group = std::min<std::int64_t>(check.parallel.zeroGroup.value_or(limits::devices), replicas);
    const bool selects = check.recomputes(RecomputeMode::Select);
    const bool isModel = costSourceOf(check.scenario) == CostSource::Model;
    check.apply({{stage == 1 && replicas > 1, "parallel.zero_stage",
                  "torchtitan has no ZeRO-1: FSDP shards the gradients too. Use stage 0, 2 or 3."},
                 {stage == 0 && replicas > 1 && check.tp * check.pp * check.cp * check.ep() > 1, "parallel.zero_stage",
                  "torchtitan's unsharded replicas work with no other kind of parallelism. Use ZeRO stage 2 or 3."},
                 {check.dp && (replicas % group != 0 || group % check.cp != 0), "parallel.zero_group",
                  "{parallel.zero_group} must hold the cp ranks and divide the replicas. Change it."},
                 {check.dp && check.ep() > 1 && group * check.tp % (check.ep() * check.expertTp()) != 0, "parallel.ep",
                  "{parallel.ep} x {parallel.expert_tp} must divide the shard degree x cp x tp. Lower it."},
                 {!isMain && check.tp > 1 && !*check.parallel.sequenceParallel, "parallel.sequence_parallel",
                  "torchtitan's tensor parallelism always includes sequence parallelism. Turn "
                  "{parallel.sequence_parallel} on."},
                 {check.hasExperts() && check.expertTp() != check.tp && (check.ep() == 1 || check.expertTp() != 1),
                  "parallel.expert_tp",
                  "torchtitan splits an expert over all the tp ranks or, with expert parallelism, over one. Change "
                  "{parallel.expert_tp}."},
                 {check.cp > 1 && *training.cpMode != ContextMode::Ring, "parallel.cp",
                  "torchtitan's context parallelism is ring attention. Change {training.cp_mode}."},
                 {!check.hasUsualRankOrder(), "parallel.rank_order",
                  "torchtitan orders its ranks as tp-cp-dp-pp. Change {parallel.rank_order}."},
                 {isModel && selects && *training.recompute != RecomputePolicy::PerOperator, "training.recompute",
                  "torchtitan's selective checkpointing is per operator. Set {training.recompute} to per-operator."},
                 {*training.precision == Precision::Fp16, "training.precision",
                  "torchtitan computes in bf16 or fp32. Change {training.precision}."}});
    check.applyOfRelease(
        {{!isMain && training.seqLen.value_or(0) % (2 * check.tp * check.cp) != 0, "training.seq_len",
          "{training.seq_len} must divide by twice {parallel.tp} x {parallel.cp}. Change it."},
         {training.overlap.tp == true && check.tp > 1 && !*training.compiled, "training.overlap.tp",
          "{training.overlap.tp} needs a compiled model. Turn {training.compiled} on, or the overlap off."},
         {check.schedule() == "dualpipev" && check.ep() > 1 && training.overlap.ep != false &&
              (selects || check.recomputes(RecomputeMode::Full)),
          "training.recompute",
          "DualPipeV overlaps expert traffic only without activation checkpointing. Turn {training.recompute} or "
          "{training.overlap.ep} off."}});
}

std::string editedTorchtitanConfig(const Source& source, Assignments settings,
                                   const std::map<std::string, std::string>& /*variables*/) {
    if (source.root().firstOf(
            {"training.batch_size", "training.data_parallel_degree", "experimental.pipeline_parallel_degree"})) {
        refuse("", "has the keys of a torchtitan from before [parallelism], which would not know the new ones. Use "
                   "--complete for a file of v0.2.2.");
    }
    return source.syntax() == Syntax::Toml ? editedToml(source.text(), settings) : editedJson(source.text(), settings);
}

} // namespace

const FrameworkFolder& torchtitanFolder() {
    static const std::vector<std::string_view> schedules{"1f1b",      "interleaved-pytorch", "interleaved-zb", "zbv",
                                                         "dualpipev", "looped-bfs",          "gpipe"};
    static const FrameworkFolder folder{
        {&torchtitanMainImporter(), &torchtitanImporter()},
        {{.name = "torchtitan",
          .title = "torchtitan",
          .schedules = schedules,
          .practice = torchtitanPractice(),
          .limits = {.recomputeByStage = false},
          .abilities = {.blocks = {"attention", "mlp", "experts"},
                        .fp8Recipes = {Fp8Recipe::Current, Fp8Recipe::Rowwise, Fp8Recipe::Mxfp8},
                        .fp4 = false,
                        .muon = false,
                        .offloadsOptimizer = false,
                        .offloadsActivations = false},
          .loadsOrders = true,
          .hasPerOperatorRecompute = true,
          .checkLaunch = checkTorchtitanLaunch,
          .dialect = &torchtitanDialect(),
          .switches = {.tensorOverlap = true, .deepEp = true}},
         {.name = "fsdp",
          .title = "PyTorch FSDP",
          .schedules = schedules,
          .practice = plainFsdpPractice(),
          .hasPerOperatorRecompute = true,
          .checkLaunch = checkPytorchPipeline}},
        nullptr,
        {{&torchtitanImporter(), &torchtitanDialect(), editedTorchtitanConfig},
         {&torchtitanMainImporter(), &torchtitanMainDialect(), editedTorchtitanConfig}},
        {&torchtitanLog()}};
    return folder;
}

} // namespace bubblescope
