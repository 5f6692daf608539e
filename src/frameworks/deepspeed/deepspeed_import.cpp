#include "frameworks/pipeline_patch.h"
#include "scenario/importer.h"

namespace bubblescope {
namespace {

bool isDeepSpeedConfig(const Source& source) {
    return static_cast<bool>(
        source.root().firstOf({"train_batch_size", "train_micro_batch_size_per_gpu", "zero_optimization",
                               "gradient_accumulation_steps", "steps_per_print"}));
}

/// "auto" is filled in by the trainer that launches DeepSpeed, so it is unknown here.
ConfigValue unlessAuto(const ConfigValue& value) {
    return value.word() == "auto" ? ConfigValue(nullptr, value.name()) : value;
}

/// train_batch_size = micro-batch x accumulation steps x dp.
void readDeepSpeedBatch(const ConfigValue& root, const Scenario& whole, Patch& patch) {
    const auto global = patch.copyCount("training.global_batch", unlessAuto(root["train_batch_size"]));
    const auto micro = patch.copyCount("training.micro_batch", unlessAuto(root["train_micro_batch_size_per_gpu"]));
    const auto steps = patch.copyCount("parallel.microbatches", unlessAuto(root["gradient_accumulation_steps"]));
    if (!global || !steps) {
        return;
    }
    const std::int64_t known = std::int64_t{*steps} * micro.value_or(*whole.parallel.dp);
    const bool isSecondReading = !whole.provenance.files.empty();
    if (*global % known != 0) {
        patch.error("training.global_batch",
                    "train_batch_size {} does not divide by {}. It must be train_micro_batch_size_per_gpu x "
                    "gradient_accumulation_steps x the data-parallel size.",
                    *global, known);
    } else if (!micro && whole.parallel.dp.isGiven()) {
        patch.set("training.micro_batch", *global / known, "train_batch_size / (gradient_accumulation_steps x dp)");
    } else if (micro && isSecondReading && !whole.parallel.dp.isGiven() && !whole.cluster.devices) {
        patch.set("parallel.dp", *global / known,
                  "train_batch_size / (train_micro_batch_size_per_gpu x gradient_accumulation_steps)");
    }
}

void readZeroOptimization(const ConfigValue& zero, Patch& patch) {
    if (zero.json().is_boolean()) { // The oldest form.
        patch.set("parallel.zero_stage", zero.flag() ? 1 : 0, zero);
        return;
    }
    patch.copyCount("parallel.zero_stage", unlessAuto(zero["stage"]));
    patch.copyFlag("training.overlap.dp", unlessAuto(zero["overlap_comm"]));
    if (const ConfigValue group = zero["mics_shard_size"]; group.integerOr(-1, -1) > 0) {
        patch.copyCount("parallel.zero_group", group);
    }
    patch.notModelled(zero.firstOn({"offload_optimizer.device", "cpu_offload"}), "offloading optimiser state");
    patch.notModelled(zero.firstOn({"offload_param.device", "cpu_offload_param", "cpu_offload_params"}),
                      "offloading weights");
    patch.notModelled(zero.firstOn({"zero_quantized_weights", "zero_quantized_gradients"}),
                      "quantised traffic (ZeRO++)");
    if (const ConfigValue copies = zero["zero_hpz_partition_size"]; copies.integerOr(1) > 1) {
        patch.notModelled(copies, "a second copy of the weights in each node (ZeRO++)");
    }
}

void readDeepSpeedPrecision(const ConfigValue& root, const Scenario& whole, Patch& patch) {
    const ConfigValue half = root["fp16.enabled"];
    const ConfigValue brain = root.firstOf({"bf16.enabled", "bfloat16.enabled"});
    if (unlessAuto(brain).flag()) {
        patch.set("training.precision", "bf16", brain);
    } else if (unlessAuto(half).flag()) {
        patch.set("training.precision", "fp16", half);
    } else if (half.otherwise(brain) && !half.isOn() && !brain.isOn() && !whole.training.precision.isGiven()) {
        patch.warn("training.precision",
                   "neither fp16 nor bf16 is enabled, so the model keeps its own type, often fp32. The figures are for "
                   "bf16: set training.precision.");
    }
    copyPrecision("training.grad_dtype", unlessAuto(root["data_types.grad_accum_dtype"]), patch);
    copyPrecision("training.grad_reduce_dtype", unlessAuto(root["communication_data_type"]), patch);
}

std::vector<Patch> readDeepSpeedConfig(const Source& source, const ImportContext& context) {
    const ConfigValue root = source.root();
    Patch patch(source.name());
    patch.set("parallel.zero_engine", nameOf(ZeroEngine::DeepSpeed), "its format");
    readDeepSpeedBatch(root, context.whole, patch);
    readZeroOptimization(root["zero_optimization"], patch);
    readDeepSpeedPrecision(root, context.whole, patch);
    patch.copyCount("parallel.pp", unlessAuto(root["pipeline.stages"]));
    if (const ConfigValue tp = unlessAuto(root["tensor_parallel.autotp_size"]); tp.isOn()) {
        patch.copyCount("parallel.tp", tp);
    }
    if (const ConfigValue ulysses = unlessAuto(root["sequence_parallel_size"]); ulysses.integerOr(1) > 1) {
        patch.copyCount("parallel.cp", ulysses);
        patch.set("training.cp_mode", "all-to-all", ulysses);
    }
    if (const ConfigValue interval = root["pipeline.activation_checkpoint_interval"]; interval.integerOr(0) > 0) {
        patch.set("training.recompute", "full", interval);
    }
    patch.notModelled(root["activation_checkpointing.cpu_checkpointing"], "offloading activations");
    patch.notModelled(root["activation_checkpointing.partition_activations"], "partitioning the checkpoints over tp");
    warnOfOtherOptimiser(root["optimizer.type"], patch);
    patch.warnOfMisspeltKeys(root, {"train_batch_size", "train_micro_batch_size_per_gpu", "gradient_accumulation_steps",
                                    "zero_optimization", "zero_optimization.stage", "pipeline", "pipeline.stages"});
    return {patch};
}

} // namespace

const Importer& deepSpeedImporter() {
    static constexpr Importer importer{"DeepSpeed JSON", isDeepSpeedConfig, readDeepSpeedConfig, true};
    return importer;
}

} // namespace bubblescope
