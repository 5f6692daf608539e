#include "frameworks/export_dialect.h"
#include "syntax/edit/document_edit.h"
#include "syntax/json/json_text.h"

namespace bubblescope {
namespace {

std::vector<Topic> deepSpeedKeys(const ExportPlan& plan) {
    const Layout& layout = plan.layout;
    const Training& training = plan.scenario.training;
    const int stage = *plan.scenario.parallel.zeroStage;
    const Precision type = *training.precision;
    return {
        {{"train_batch_size", std::int64_t{*training.microBatch} * layout.dp * layout.shape.microbatches},
         {"train_micro_batch_size_per_gpu", *training.microBatch},
         {"gradient_accumulation_steps", layout.shape.microbatches}},
        {withDefault("zero_optimization.stage", stage, 0),
         withDefault("zero_optimization.overlap_comm", stage > 0 && training.overlap.dp.value_or(stage >= 2),
                     stage == 3)},
        {{"zero_optimization.offload_optimizer.device", valueIf(*training.offload.optimizer > 0, "cpu")},
         {"zero_optimization.offload_optimizer.ratio",
          valueIf(*training.offload.optimizer > 0 && *training.offload.optimizer < 1, *training.offload.optimizer)},
         {"zero_optimization.cpu_offload", nullptr}},
        training.usesMuon() ? Topic{{"optimizer.type", "Muon"}} : Topic(),
        {withDefault("zero_optimization.mics_shard_size", plan.scenario.parallel.zeroGroup.value_or(-1), -1)},
        {withDefault("bf16.enabled", type == Precision::Bf16 || type == Precision::Fp8, false),
         withDefault("fp16.enabled", type == Precision::Fp16, false)},
        {{"data_types.grad_accum_dtype",
          valueIf(type != Precision::Fp32 &&
                      training.gradDtype.value_or(type == Precision::Fp16 ? type : Precision::Fp32) == Precision::Fp32,
                  "fp32")}},
        {{"pipeline.stages", layout.pp(), Written::InPlaceOnly}},
        {{"tensor_parallel.autotp_size", layout.tp, Written::InPlaceOnly}},
        {{"sequence_parallel_size", layout.cp, Written::InPlaceOnly}},
        {{"pipeline.activation_checkpoint_interval", plan.uses(RecomputeMode::Full) ? 1 : 0, Written::InPlaceOnly}}};
}

std::vector<LayerPlan> deepSpeedRecomputePlans(const ExportPlan& plan) {
    return {planWithMode(plan.layers(), RecomputeMode::None), planWithMode(plan.layers(), RecomputeMode::Select),
            planWithMode(plan.layers(), RecomputeMode::Full)};
}

std::string deepSpeedText(const ExportPlan& /*plan*/, Assignments settings) {
    return parseJson(editedJson("{}", settingsToSpell(settings, false))).dump(2) + '\n';
}

} // namespace

const ExportDialect& deepSpeedDialect() {
    static const ExportDialect dialect{.key = "deepspeed",
                                       .name = "DeepSpeed",
                                       .version = "master (edaa7221)",
                                       .form = "JSON",
                                       .suffix = "json",
                                       .checkedAs = "megatron-deepspeed",
                                       .recomputeRule = "takes one setting for all layers",
                                       .recomputePlans = deepSpeedRecomputePlans,
                                       .adapt = [](Scenario&, Diagnostics&) {},
                                       .topics = deepSpeedKeys,
                                       .text = deepSpeedText,
                                       .takesComments = false};
    return dialect;
}

} // namespace bubblescope
