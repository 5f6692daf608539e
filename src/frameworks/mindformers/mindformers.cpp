#include "frameworks/launch_check.h"
#include "frameworks/mindformers/mindformers_files.h"
#include "schedule/layer_plan.h"

namespace bubblescope {
namespace {

constexpr Practice mindFormersPractice{
    .sharding = {.slicesWeights = true},
    .overlaps = {.dataUnderPipeline = false, .tensorBackward = false},
    .kernels = {.launching = Launching::Compiled, .fusedAccumulation = false, .keepsGradientStandIns = false},
    .recompute = {
        .selected = bitOf(Module::MlpActivation), .regathers = false, .hasCommMode = true, .sparesPrediction = true}};

void checkMindFormersLaunch(LaunchCheck& check) {
    const bool isV = check.schedule() == "dualpipev";
    check.requireMicrobatches(isV ? 2 * check.pp : check.pp, isV ? "zero_bubble_v" : "MindFormers");
    const Training& training = check.training;
    const auto& model = check.scenario.model;
    const bool isMcore = check.option("use_legacy") == "false";
    const bool splits = *check.parallel.seqSplits > 1;
    const bool isUlysses = check.cp > 1 && *training.cpMode == ContextMode::AllToAll;
    const bool hasSequenceParallel = *check.parallel.sequenceParallel;
    check.apply(
        {{splits && check.recomputes(RecomputeMode::Full), "parallel.seq_splits",
          "{parallel.seq_splits} cannot be combined with full recompute. Use select_recompute, or no sequence split."},
         {splits && isMcore, "parallel.seq_splits",
          "with use_legacy: False, {parallel.seq_splits} must be 1. Lower it."},
         {!splits && check.option("pipeline_scheduler") == "seqvpp", "parallel.seq_splits",
          "the scheduler seqvpp needs {parallel.seq_splits} above 1. Raise that, or use 1f1b."},
         {isMcore && check.has("micro_batch_interleave_num"), "training.overlap.tp",
          "with use_legacy: False, micro_batch_interleave_num must be 1. Lower it."},
         {isMcore && *training.slicedCheckpoints, "training.sliced_checkpoints",
          "use_legacy: False has no {training.sliced_checkpoints}. Turn it off."},
         {check.hasExperts() && check.tp > 1 && !hasSequenceParallel, "parallel.sequence_parallel",
          "experts under {parallel.tp} need {parallel.sequence_parallel}. Turn it on."},
         {check.has("fine_grain_interleave") && !hasSequenceParallel && check.cp == 1, "parallel.sequence_parallel",
          "fine_grain_interleave needs {parallel.sequence_parallel} or context parallelism. Turn one on, or set it to "
          "1."},
         {usesMcoreModel(check.scenario) && check.ep() > 1 && check.expertTp() > 1, "parallel.expert_tp",
          "with use_legacy: False, {parallel.ep} keeps each expert whole. Set {parallel.expert_tp} to 1."},
         {check.cp > 1 && !*training.flashAttention, "parallel.cp",
          "{parallel.cp} needs {training.flash_attention}. Turn it on."},
         {isUlysses && model && model->kvHeads.value_or(model->heads.value_or(0)) % (check.cp * check.tp) != 0,
          "parallel.cp", "ulysses_cp needs key-value heads that divide by {parallel.tp} x {parallel.cp}. Lower one."},
         {check.pp == 1 && *check.parallel.vpp > 1, "parallel.vpp", "{parallel.vpp} needs a pipeline. Use one chunk."},
         {!check.hasUsualRankOrder(), "parallel.rank_order",
          "MindFormers orders its ranks as tp-cp-dp-pp. Change {parallel.rank_order}."},
         {*training.precision == Precision::Fp8, "training.precision",
          "MindFormers does not train in FP8. Change {training.precision}."}});
}

/// Its operators run one by one, under HyperParallel's FSDP.
constexpr Practice pyNativePractice{
    .sharding = {.pytorch = true, .reducesInFp32 = true},
    .overlaps = {.pipeline = false, .tensorBackward = false},
    .kernels = {.launching = Launching::Eager, .fusedAccumulation = false, .keepsGradientStandIns = false},
    .recompute = {.regathers = false}};

void checkPyNativeLaunch(LaunchCheck& check) {
    check.apply({{check.tp > 1 && !*check.parallel.sequenceParallel, "parallel.sequence_parallel",
                  "{parallel.tp} needs {parallel.sequence_parallel}. Turn it on."},
                 {*check.parallel.zeroStage == 1 && check.dp > 1, "parallel.zero_stage",
                  "PyNative has no ZeRO-1: FSDP shards the gradients too. Use stage 0, 2 or 3."},
                 {check.ep() > 1 && check.expertTp() > 1, "parallel.expert_tp",
                  "{parallel.ep} keeps each expert whole. Set {parallel.expert_tp} to 1."},
                 {check.recomputes(RecomputeMode::Select), "training.recompute",
                  "only whole layers can be recomputed here. Change {training.recompute}."},
                 {*check.training.precision == Precision::Fp8, "training.precision",
                  "MindFormers does not train in FP8. Change {training.precision}."}});
}

void mendMindFormersLaunch(Scenario& scenario) {
    if (scenario.launch) {
        scenario.launch->options.erase("pipeline_scheduler");
    }
}

} // namespace

const FrameworkFolder& mindFormersFolder() {
    static const FrameworkFolder folder{
        {&mindFormersImporter(), &hyperParallelImporter(), &pyNativeImporter()},
        {{.name = "mindformers",
          .title = "MindFormers",
          .schedules = {"1f1b", "interleaved-mindspore", "interleaved-less-memory", "dualpipev", "gpipe"},
          .practice = mindFormersPractice,
          // It counts each kind of recompute from a stage's first layer, so select and comm always overlap.
          .limits = {.selectBesideComm = false},
          .abilities = {.blocks = {"attention", "sparse", "compressed-attention", "mlp", "experts"}, .fp4 = false},

          .checkLaunch = checkMindFormersLaunch,
          .dialect = &mindFormersDialect(),
          .isDefaultOn = {CollectiveLibrary::Hccl},
          .mendLaunch = mendMindFormersLaunch},
         {.name = "mindformers-pynative",
          .title = "MindFormers PyNative",
          .schedules = {"1f1b", "interleaved-pytorch", "gpipe"},
          .practice = pyNativePractice,
          .abilities = {.fp4 = false, .offloadsOptimizer = false},

          .checkLaunch = checkPyNativeLaunch,
          .dialect = &pyNativeDialect()}},
        nullptr,
        {{&mindFormersImporter(), &mindFormersDialect(), editedMindFormersConfig},
         {&hyperParallelImporter(), &hyperParallelDialect(), editedHyperParallelConfig},
         {&pyNativeImporter(), &pyNativeDialect(), editedYamlFile}}};
    return folder;
}

} // namespace bubblescope
