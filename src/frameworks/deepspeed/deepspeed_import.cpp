#include "frameworks/launch_check.h"
#include "frameworks/option_table.h"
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

/// train_batch_size = micro-batch x accumulation steps x dp. Any one key is enough: without a second, there is one
/// step.
void readDeepSpeedBatch(const ConfigValue& root, const Scenario& whole, Patch& patch) {
    const ConfigValue total = root["train_batch_size"];
    const ConfigValue each = root["train_micro_batch_size_per_gpu"];
    const ConfigValue rounds = root["gradient_accumulation_steps"];
    const auto global = patch.copyCount("training.global_batch", unlessAuto(total));
    const auto micro = patch.copyCount("training.micro_batch", unlessAuto(each));
    auto steps = patch.copyCount("parallel.microbatches", unlessAuto(rounds));
    if (!rounds && (global ? !each : micro && !total)) {
        steps = patch.copyCount("parallel.microbatches", rounds, 1);
    }
    if (!global || !steps) {
        return;
    }
    const std::int64_t known = std::int64_t{*steps} * micro.value_or(replicasIn(whole).value_or(1));
    if (*global % known != 0) {
        patch.error("training.global_batch",
                    "train_batch_size {} does not divide by {}. It must be train_micro_batch_size_per_gpu x "
                    "gradient_accumulation_steps x the data-parallel size.",
                    *global, known);
    } else if (!micro && isSecondReading(whole)) {
        patch.set("training.micro_batch", *global / known, "train_batch_size / (gradient_accumulation_steps x dp)");
    } else if (isSecondReading(whole) && !whole.parallel.dp.isGiven() && !whole.cluster.devices) {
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
    if (const auto stage = patch.countAt("parallel.zero_stage"); stage > 0) {
        patch.copyFlag("training.overlap.dp", unlessAuto(zero["overlap_comm"]), stage == 3);
    }
    const ConfigValue host = zero["offload_optimizer.device"];
    if (patch.countAt("parallel.zero_stage") > 0 && (host.word() == "cpu" || zero["cpu_offload"].flag())) {
        patch.set("training.offload.optimizer", unlessAuto(zero["offload_optimizer.ratio"]).numberOr(1),
                  host.otherwise(zero["cpu_offload"]));
    } else if (host.word() == "nvme") {
        patch.unpriced(host, "It keeps the optimiser's state on a disk.");
    }
    if (const ConfigValue group = zero["mics_shard_size"]; group.integerOr(-1, -1) > 0) {
        patch.copyCount("parallel.zero_group", group);
    }
}

void readDeepSpeedPrecision(const ConfigValue& root, const Scenario& whole, Patch& patch) {
    const ConfigValue half = root["fp16.enabled"];
    const ConfigValue brain = root.firstOf({"bf16.enabled", "bfloat16.enabled"});
    if (unlessAuto(brain).flag()) {
        patch.set("training.precision", "bf16", brain);
    } else if (unlessAuto(half).flag()) {
        patch.set("training.precision", "fp16", half);
    } else if (!half.isOn() && !brain.isOn() && isSecondReading(whole) && !whole.training.precision.isGiven()) {
        patch.set("training.precision", "fp32", brain);
    }
    // Gradients have the model's type.
    if (const Json type = patch.at("training.precision"); !type.is_null() || half.isOn() || brain.isOn()) {
        patch.set("training.grad_dtype", type.is_null() ? Json("bf16") : type, root["data_types.grad_accum_dtype"]);
    }
    for (const auto& [key, name] : {std::pair{"training.master_dtype", "bf16.bf16_master_weights_and_grads"},
                                    {"training.moment_dtype", "bf16.bf16_optimizer_states"}}) {
        if (root[name].flag()) {
            patch.set(Key::checked(key), "bf16", root[name]);
        }
    }
    copyPrecision("training.grad_dtype", unlessAuto(root["data_types.grad_accum_dtype"]), patch);
    copyPrecision("training.grad_reduce_dtype", unlessAuto(root["communication_data_type"]), patch);
}

/// The rules between keys, from runtime/config.py and engine.py.
void checkDeepSpeedKeys(const ConfigValue& root, Patch& patch) {
    const auto isOn = [&](std::string_view key) { return unlessAuto(root[key]).isOn(); };
    const int stage = patch.countAt("parallel.zero_stage").value_or(0);
    const bool isHalf = isOn("fp16.enabled");
    const bool isBrain = isOn("bf16.enabled") || isOn("bfloat16.enabled");
    const std::string optimizer = root["optimizer.type"].word();
    const bool offloadsAPart = unlessAuto(root["zero_optimization.offload_optimizer.ratio"]).numberOr(1) < 1;
    for (const LaunchRule& rule : std::initializer_list<LaunchRule>{
             {isHalf && isBrain, "training.precision", "fp16 and bf16 are both enabled. Keep one."},
             {isOn("amp.enabled") && (isHalf || isBrain || stage > 0), "training.precision",
              "amp works with neither ZeRO, fp16 nor bf16. Turn it off."},
             {isOn("bf16.bf16_optimizer_states") && !isOn("bf16.bf16_master_weights_and_grads"),
              "training.moment_dtype", "bf16_optimizer_states needs bf16_master_weights_and_grads. Turn that on."},
             {stage > 0 && (optimizer.starts_with("onebit") || optimizer == "zerooneadam"), "parallel.zero_stage",
              "the 1-bit optimisers do not run under ZeRO. Use stage 0, or Adam."},
             {offloadsAPart && stage != 3, "parallel.zero_stage",
              "offload_optimizer.ratio below 1 needs stage 3. Remove it."}}) {
        if (rule.isBroken) {
            patch.error(rule.key, "{}", rule.message);
        }
    }
}

std::vector<Patch> readDeepSpeedConfig(const Source& source, const ImportContext& context) {
    const ConfigValue root = source.root();
    Patch patch(source.name());
    patch.set("parallel.zero_engine", nameOf(ZeroEngine::DeepSpeed), "its format");
    readDeepSpeedBatch(root, context.whole, patch);
    readZeroOptimization(root["zero_optimization"], patch);
    if (const ConfigValue type = root["optimizer.type"]; type.word() == "muon") {
        patch.set("training.optimizer", "muon", type);
    }
    readDeepSpeedPrecision(root, context.whole, patch);
    patch.copyCount("parallel.pp", unlessAuto(root["pipeline.stages"]));
    if (const ConfigValue tp = unlessAuto(root["tensor_parallel.autotp_size"]); tp.isOn()) {
        patch.copyCount("parallel.tp", tp);
    }
    if (const ConfigValue ulysses = unlessAuto(root["sequence_parallel_size"]); ulysses.integerOr(1) > 1) {
        patch.copyCount("parallel.cp", ulysses);
        patch.set("training.cp_mode", "all-to-all", ulysses);
        patch.set("training.grad_reduce_dtype", "fp32", root["seq_parallel_communication_data_type"]);
        copyPrecision("training.grad_reduce_dtype", root["seq_parallel_communication_data_type"], patch);
    }
    if (const ConfigValue interval = root["pipeline.activation_checkpoint_interval"]; interval.integerOr(0) > 0) {
        patch.set("training.recompute", "full", interval);
    }
    patch.copyFlag("training.sliced_checkpoints", root["activation_checkpointing.partition_activations"]);
    checkDeepSpeedKeys(root, patch);
    static const OptionTable table("deepspeed");
    table.judge(table.optionsIn(root), Strangers::Corrected, patch);
    return {patch};
}

} // namespace

const Importer& deepSpeedImporter() {
    static constexpr Importer importer{"DeepSpeed JSON", isDeepSpeedConfig, readDeepSpeedConfig, true};
    return importer;
}

} // namespace bubblescope
