#include "base/text.h"
#include "frameworks/mindformers/device_memory.h"
#include "frameworks/mindformers/offset_plan.h"
#include "frameworks/option_table.h"
#include "frameworks/pipeline_patch.h"
#include "model/huggingface/config_shape.h"
#include "scenario/importer.h"

namespace bubblescope {
namespace {

bool isHyperParallelConfig(const Source& source) {
    return static_cast<bool>(source.root().firstOf({"train.accelerator", "model.config_overrides"}));
}

void readHyperParallelDegrees(const ConfigValue& degrees, Patch& patch) {
    const ConfigValue shard = degrees["dp_shard"];
    const int shards = shard.integerOr(1, -1, limits::devices);
    const int replicas = degrees["dp_replicate"].integerOr(1, 1, limits::devices);
    if (shards > 0) {
        patch.set("parallel.dp", std::int64_t{shards} * replicas, degrees["dp_replicate"].name() + " x dp_shard");
    }
    patch.copyCount("parallel.tp", degrees.firstOf({"tp_degree", "tp"}), 1);
    patch.copyCount("parallel.pp", degrees.firstOf({"pipeline_parallel_degree", "pp"}), 1);
    patch.copyCount("parallel.cp", degrees.firstOf({"context_parallel_degree", "cp"}), 1);
    patch.copyCount("parallel.ep", degrees.firstOf({"expert_parallel_degree", "ep"}), 1);
    patch.copyCount("parallel.expert_tp", degrees.firstOf({"expert_tensor_parallel_degree", "etp"}));
    patch.copyFlag("parallel.sequence_parallel", degrees["use_seq_parallel"]);
    const ConfigValue optimiser = degrees["enable_parallel_optimizer"];
    const ConfigValue group = shards == 1 ? degrees["optimizer_weight_shard_size"] : shard;
    if (shards == 1) {
        patch.set("parallel.zero_stage", optimiser.flag() ? 1 : 0, optimiser);
    } else {
        patch.set("parallel.zero_stage", 3, shard);
    }
    if (group.integerOr(-1, -1) > 0) {
        patch.copyCount("parallel.zero_group", group);
    }
}

std::vector<Patch> readHyperParallelConfig(const Source& source, const ImportContext& context) {
    const ConfigValue root = source.root();
    const ConfigValue model = root["model.config_overrides"];
    const ConfigValue train = root["train"];
    Patch patch(source.name());
    const ModelConfig config({model}, root["model.name"]);
    if (hiddenSizeOf(config)) {
        patch.set("model.name", source.title(), "its name");
    }
    readModelShape(config, patch);
    readHyperParallelDegrees(train["accelerator"], patch);
    patch.set("parallel.zero_engine", nameOf(ZeroEngine::HyperParallel), "its format");
    const int vpp = patch.copyCount("parallel.vpp",
                                    train["accelerator.pp_interleave_num"].otherwise(model["pp_interleave_num"]), 1);
    patch.copyCount("training.seq_len", root["data.max_seq_len"]);
    patch.copyCount("training.micro_batch", train["micro_batch_size"]);
    patch.copyCount("training.global_batch", train["global_batch_size"]);
    patch.copyCount("parallel.microbatches", train["micro_batch_num"]);
    copyPrecision("training.precision", train["mixed_precision.param_dtype"].otherwise(root["model.compute_dtype"]),
                  patch);
    copyPrecision("training.grad_reduce_dtype", train["mixed_precision.reduce_dtype"], patch);
    copyPrecision("training.master_dtype", root["model.param_init_type"], patch);
    patch.copyFlag("training.sliced_checkpoints", train["gradient_checkpointing.recompute_slice_activation"]);
    if (const ConfigValue capacity = model["capacity_factor"]; capacity.numberOr(0) > 0) {
        patch.set("training.moe_routing", "padded", capacity);
        patch.set("training.expert_capacity", capacity.number(), capacity);
    }
    copyDeviceMemory(root["context.max_device_memory"], context.whole, patch);

    static const Json on = true;
    const ConfigValue policy = train["gradient_checkpointing.activation_checkpoint"];
    const auto ifPolicy = [&](std::string_view mode) {
        return ConfigValue(policy.word() == mode ? &on : nullptr, policy.name());
    };
    if (policy.isOn() && policy.word() != "full" && policy.word() != "selective") {
        patch.error("training.recompute", "{} must be none, selective or full, not '{}'. The figures leave it out.",
                    policy.name(), excerpt(policy.text()));
    }
    static const OptionTable table("hyper_parallel");
    table.judge(table.optionsIn(root), Strangers::Corrected, patch);
    const Parallel& whole = context.whole.parallel;
    readOffsetPlan(
        {.offset = model["offset"],
         .full = model["full_rec"] ? model["full_rec"] : ifPolicy("full"),
         .select = model["sel_rec"] ? model["sel_rec"] : ifPolicy("selective"),
         .placement = Placement(PlacementKind::Loop, finalValue(whole.pp, patch.countAt("parallel.pp").value_or(1)),
                                finalValue(whole.vpp, vpp)),
         .layers = layerCountIn(context.whole),
         .mtpLayers = patch.countAt("model.mtp_layers").value_or(0),
         .needsOffset = false},
        patch);
    return {patch};
}

} // namespace

const Importer& hyperParallelImporter() {
    static constexpr Importer importer{"HyperParallel YAML", isHyperParallelConfig, readHyperParallelConfig, true};
    return importer;
}

} // namespace bubblescope
