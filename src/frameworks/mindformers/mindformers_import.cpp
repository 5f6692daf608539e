#include "base/text.h"
#include "frameworks/mindformers/device_memory.h"
#include "frameworks/mindformers/mindformers_files.h"
#include "frameworks/mindformers/offset_plan.h"
#include "frameworks/option_table.h"
#include "frameworks/pipeline_patch.h"
#include "model/huggingface/adapter_import.h"
#include "model/huggingface/config_shape.h"
#include "scenario/importer.h"

#include <algorithm>
#include <cmath>

namespace bubblescope {
namespace {

bool isMindFormersConfig(const Source& source) {
    return static_cast<bool>(source.root().firstOf({"parallel_config", "runner_config", "model.arch"})) ||
           (source.root()["model.model_config"].firstOf(
                {"type", "model_type", "offset", "pp_interleave_num", "seq_length", "num_layers"}) &&
            !source.root()["parallelism"]) ||
           (source.root()["recompute_config"] && !source.root()["pipeline_config"]);
}

/// The width that MindFormers' Llama takes when none is given. Meta's formula has no 0.01.
void deriveLlamaMlpWidth(const ConfigValue& model, Patch& patch) {
    const auto hidden = patch.countAt("model.hidden");
    if (!hidden || patch.countAt("model.ffn_hidden") || patch.at("model.gated_mlp") != true) {
        return;
    }
    const ConfigValue multiplier = model["ffn_dim_multiplier"];
    const double widened = std::floor((multiplier ? multiplier.number() + 0.01 : 1) * 4 * *hidden);
    const int multiple = model["multiple_of"].integerOr(256, 1);
    patch.set("model.ffn_hidden", std::ceil(std::floor(2 * widened / 3) / multiple) * multiple,
              multiplier.otherwise(model["multiple_of"]));
}

void readMindFormersModel(const Source& source, Patch& patch) {
    const ConfigValue root = source.root();
    const ConfigValue model = root["model.model_config"];
    ConfigValue type = model.firstOf({"model_type", "type"});
    if (type.word() == "qwenconfig") { // Unlike Hugging Face's first Qwen, it gives the width of one projection.
        static const Json sameShape = "qwen2";
        type = {&sameShape, type.name()};
    }
    const ModelConfig config({model, root["moe_config"], model["moe_config"]}, type);
    if (root["pretrained_model_dir"].isOn() || !root["use_legacy"].flag(true)) {
        patch.refineModel();
    }
    if (hiddenSizeOf(config)) {
        const ConfigValue name = root["trainer.model_name"];
        patch.set("model.name", name ? name.text() : source.title(), name);
    }
    readModelShape(config, patch);
    deriveLlamaMlpWidth(model, patch);
}

/// Without grouped products, each expert's input is padded to its capacity.
void readMindFormersRouting(const ConfigValue& root, Patch& patch) {
    constexpr double usualCapacity = 1.1;
    const ConfigValue model = root["model.model_config"];
    const ConfigValue legacy = root["moe_config"];
    const ConfigValue capacity = legacy["capacity_factor"].otherwise(model["moe_expert_capacity_factor"]);
    const bool isGrouped = legacy["use_gmm"].flag() || model["moe_grouped_gemm"].flag();
    if (!isGrouped && (legacy["expert_num"].integerOr(1) > 1 || model["moe_expert_capacity_factor"]) &&
        capacity.numberOr(usualCapacity) > 0) {
        patch.set("training.moe_routing", "padded", capacity);
        patch.set("training.expert_capacity", capacity.numberOr(usualCapacity), capacity);
    } else if (const ConfigValue forced = model["moe_router_force_expert_balance"]; forced.flag()) {
        patch.set("training.moe_routing", "balanced", forced);
    }
    if (const ConfigValue gathers = legacy["use_allgather_dispatcher"]; gathers.flag()) {
        patch.set("training.moe_dispatcher", "allgather", gathers);
    }
    if (const ConfigValue hides = legacy["moe_shared_expert_overlap"].otherwise(model["moe_shared_expert_overlap"]);
        hides.flag()) {
        patch.set("training.overlap.shared_experts", true, hides);
    }
}

void readMindFormersTypes(const ConfigValue& model, Patch& patch) {
    copyPrecision("training.precision", model["compute_dtype"], patch);
    const ConfigValue weights = model.firstOf({"param_init_type", "params_dtype"});
    if (model["type"]) { // The legacy classes' default.
        patch.set("training.master_dtype", "fp16", weights);
    }
    copyPrecision("training.master_dtype", weights, patch);
    const ConfigValue residual = model.firstOf({"fp32_residual_connection", "res_dtype", "residual_dtype"});
    if (residual.word() == "true" || residual.word() == "float32") {
        patch.set("training.fp32_residual", true, residual);
    }
}

/// Files without a model shape give the length only in their dataset's handlers.
ConfigValue sequenceLengthWithin(const ConfigValue& section) {
    if (ConfigValue own = section.firstOf({"seq_length", "seq_len"}); own || !section.json().is_structured()) {
        return own;
    }
    for (const ConfigValue& item : section.items()) {
        if (const ConfigValue found = sequenceLengthWithin(item)) {
            return {&found.json(), section["seq_length"].name()};
        }
    }
    return {};
}

/// The modules are a regular expression such as '.*wq|.*wv'.
void readMindFormersAdapters(const ConfigValue& pet, Patch& patch) {
    if (pet["pet_type"].word() != "lora") {
        return patch.unpriced(pet, "It trains adapters of another kind than LoRA.");
    }
    patch.copyCount("training.lora.rank", pet["lora_rank"], 8);
    std::string pattern = pet["target_modules"].text();
    std::erase_if(pattern, [](char sign) { return sign == '.' || sign == '*'; });
    const Json modules = splitAt(pattern, "|");
    copyLoraTargets({&modules, pet["target_modules"].name()}, patch);
}

void readMindFormersTraining(const ConfigValue& root, Patch& patch) {
    const ConfigValue model = root["model.model_config"];
    patch.set("training.framework", "mindformers", "its format");
    patch.set("parallel.zero_engine", nullptr, "");
    patch.copyCount("training.seq_len", model["seq_length"].otherwise(sequenceLengthWithin(root["train_dataset"])));
    const auto microBatch = patch.copyCount("training.micro_batch", root["runner_config.batch_size"]);
    readMindFormersTypes(model, patch);
    readMindFormersRouting(root, patch);
    readMindFormersAdapters(model["pet_config"], patch);
    if (const ConfigValue repeats = root["recompute_config.mp_comm_recompute"]; !repeats.flag(true)) {
        patch.set("training.recompute_tp_traffic", false, repeats);
    }
    if (const ConfigValue slices = root["recompute_config.recompute_slice_activation"]; slices.flag()) {
        patch.set("training.sliced_checkpoints", true, slices);
    }
    patch.copyFlag("training.flash_attention", model["use_flash_attention"]);
    if (const ConfigValue mode = root["run_mode"]; mode.word() == "predict" || mode.word() == "eval") {
        patch.set("training.mode", "inference", mode);
    }
    if (const ConfigValue copies = root["micro_batch_interleave_num"]; copies.integerOr(1, 1) > 1) {
        // So many batches run side by side, each hiding the others' tp traffic.
        patch.set("training.micro_batch", std::int64_t{copies.integer()} * microBatch.value_or(1),
                  "runner_config.batch_size x micro_batch_interleave_num");
        patch.set("training.overlap.tp", true, copies);
    }
    if (const ConfigValue parts = model["fine_grain_interleave"]; parts.integerOr(1) > 1) {
        patch.set("training.overlap.tp", true, parts);
    }
}

void readOptimiserSharding(const ConfigValue& root, Patch& patch) {
    const ConfigValue enabled = root.firstOf({"parallel.enable_parallel_optimizer", "parallel_config.optimizer_shard"});
    const ConfigValue options = root["parallel.parallel_optimizer_config"];
    const std::string level = options["optimizer_level"].word();
    if (!enabled.flag()) {
        patch.set("parallel.zero_stage", 0, enabled);
        return;
    }
    const bool shardsGradients = level == "level2" || options["gradient_accumulation_shard"].flag();
    patch.set("parallel.zero_stage", shardsGradients ? 2 : 1, enabled);
    if (level == "level3") {
        patch.set("parallel.zero_stage", 3, options["optimizer_level"]);
    }
    // Across micro-batches the weights stay gathered, so only a lone one gathers them again.
    if (const ConfigValue again = root["recompute_config.parallel_optimizer_comm_recompute"];
        again.flag() && root["recompute_config.recompute"].isOn() && patch.countAt("parallel.pp") == 1 &&
        patch.countAt("parallel.microbatches") == 1) {
        patch.set("parallel.zero_stage", 3, again);
    }
    if (const ConfigValue group = options["optimizer_weight_shard_size"]; group.integerOr(-1, -1) > 0) {
        patch.copyCount("parallel.zero_group", group);
    }
}

void readMindFormersDegrees(const ConfigValue& root, Patch& patch) {
    // In data-parallel mode every device is a replica, whatever the degrees say.
    const std::string mode = root["parallel.parallel_mode"].word();
    const bool isPlain = mode == "0" || mode == "data_parallel";
    const ConfigValue degrees = isPlain ? ConfigValue(nullptr, "parallel_config") : root["parallel_config"];
    const int pp = patch.copyCount("parallel.pp", degrees["pipeline_stage"], 1);
    if (pp == 1) {
        patch.copyFlag("parallel.whole_embedding", degrees["vocab_emb_dp"], true);
    }
    if (!isPlain && degrees["data_parallel"].word() != "auto") {
        patch.copyCount("parallel.dp", degrees["data_parallel"], 1);
    }
    patch.copyCount("parallel.tp", degrees["model_parallel"], 1);
    patch.copyCount("parallel.cp", degrees["context_parallel"], 1);
    const int ep = patch.copyCount("parallel.ep", degrees["expert_parallel"], 1);
    if (!patch.copyCount("parallel.expert_tp", root["moe_config.expert_model_parallel"]) && ep > 1 &&
        !root["use_legacy"].flag(true)) {
        patch.set("parallel.expert_tp", 1, root["use_legacy"]);
    }
    patch.copyFlag("parallel.sequence_parallel", degrees["use_seq_parallel"], false);
    patch.copyCount("parallel.microbatches",
                    pp > 1 ? degrees["micro_batch_num"] : root["runner_config.gradient_accumulation_steps"], 1);
    if (const ConfigValue algorithm = degrees["context_parallel_algo"]) {
        patch.unpriced(algorithm.word() == "hybrid_cp" ? algorithm : ConfigValue(),
                       "It splits context parallelism into an all-to-all level and a ring level.", "training.cp_mode",
                       "parallel.cp");
        patch.set("training.cp_mode", algorithm.word() == "ulysses_cp" ? "all-to-all" : "ring", algorithm);
    }
    if (!root["use_parallel"].flag(true) && (pp > 1 || patch.countAt("parallel.tp") > 1)) {
        patch.warn("", "use_parallel is False, so parallel_config counts only if the launcher turns it on. The figures "
                       "assume that it does.");
    }
    readOptimiserSharding(root, patch);
}

/// Sets vpp and the schedule, and returns the placement that all the layers together give.
Placement readMindFormersSchedule(const ConfigValue& root, const Scenario& whole, Patch& patch) {
    const ConfigValue pipeline = root["parallel.pipeline_config"];
    const ConfigValue scheduler = pipeline["pipeline_scheduler"];
    const ConfigValue interleave = root["model.model_config.pp_interleave_num"];
    const int pp = patch.countAt("parallel.pp").value_or(1);
    patch.set("parallel.vpp", 1, pipeline["pipeline_interleave"]);
    if (pipeline["pipeline_interleave"].flag() && pp > 1) {
        patch.copyCount("parallel.vpp", interleave);
    } else if (pp > 1 && interleave.integerOr(1) > 1) {
        patch.warn("parallel.vpp", "{} is ignored without {}: True.", interleave.name(),
                   pipeline["pipeline_interleave"].name());
    }
    const int vpp = finalValue(whole.parallel.vpp, patch.countAt("parallel.vpp").value_or(1));
    const std::string name = scheduler.word();
    const bool isV = name == "zero_bubble_v" && vpp == 2;
    Json schedule;
    if (isV || name == "gpipe") {
        schedule = isV ? "dualpipev" : "gpipe"; // MindSpore's zero_bubble_v has the eight phases of DualPipeV.
    } else if (vpp > 1) {
        schedule = name == "seqsmartvpp" ? "interleaved-less-memory" : "interleaved-mindspore";
    }
    patch.set("parallel.schedule", schedule, scheduler);
    const std::vector<std::string> known{"1f1b", "gpipe", "seqpipe", "seqvpp", "seqsmartvpp", "zero_bubble_v"};
    if (scheduler && std::ranges::find(known, name) == known.end()) {
        patch.error("parallel.schedule", "{} '{}' is not known; the figures are for 1f1b. {}", scheduler.name(),
                    excerpt(name), suggestion(name, known));
    } else if (name == "zero_bubble_v" && !isV) {
        patch.error("parallel.vpp", "zero_bubble_v needs pipeline_interleave: True and pp_interleave_num: 2, not {}.",
                    vpp);
    }
    patch.copyCount("parallel.seq_splits", root["parallel_config.seq_split_num"]);
    return {isV ? PlacementKind::V : PlacementKind::Loop, finalValue(whole.parallel.pp, pp), vpp};
}

void readMindFormersLaunch(const ConfigValue& root, Patch& patch) {
    Json options{{"use_legacy", root["use_legacy"].flag(true) ? "true" : "false"}};
    if (root["parallel.pipeline_config.pipeline_scheduler"].word() == "seqvpp") {
        options["pipeline_scheduler"] = "seqvpp";
    }
    for (const auto& [name, count] : {std::pair{"micro_batch_interleave_num", root["micro_batch_interleave_num"]},
                                      {"fine_grain_interleave", root["model.model_config.fine_grain_interleave"]}}) {
        if (count.integerOr(1) > 1) {
            options[name] = count.text();
        }
    }
    if (!selectPatternsIn(root).empty()) {
        options["select_recompute"] = "patterns";
    }
    patch.set("launch.options", options, "its keys");
}

std::vector<Patch> readMindFormersConfig(const Source& source, const ImportContext& context) {
    const ConfigValue root = source.root();
    const ConfigValue model = root["model.model_config"];
    const ConfigValue recompute = root["recompute_config"];
    const ConfigValue swap = root.firstOn({"swap_config.swap", "model.model_config.cpu_offloading"});
    Patch patch(source.name());
    readMindFormersModel(source, patch);
    readMindFormersTraining(root, patch);
    copyDeviceMemory(root["context.max_device_memory"], context.whole, patch);
    if (const ConfigValue type = root["optimizer.type"]; type.word() == "muon") {
        patch.set("training.optimizer", "muon", type);
    }
    readMindFormersDegrees(root, patch);
    const bool countsMtp = root["use_legacy"].flag(true) && patch.countAt("model.mtp_layers");
    patch.set("training.offsets_count_mtp", countsMtp ? Json(true) : Json(), root["use_legacy"]);
    readOffsetPlan({.offset = model["offset"],
                    .full = recompute["recompute"],
                    .select = recompute["select_recompute"],
                    .comm = recompute["select_comm_recompute"],
                    .placement = readMindFormersSchedule(root, context.whole, patch),
                    .layers = layerCountIn(context.whole),
                    .mtpLayers = countsMtp ? patch.countAt("model.mtp_layers").value_or(0) : 0,
                    .listsLayerIndices = swap.isOn()},
                   patch);
    if (const ConfigValue folder = root["pretrained_model_dir"]; folder && !layerCountIn(context.whole)) {
        patch.warn("model.layers", "the model's shape is in {}. Add that folder's config.json, or choose a preset.",
                   folder.name());
    }
    readMindFormersLaunch(root, patch);
    static const OptionTable table("mindformers");
    table.judge(table.optionsIn(root), Strangers::Corrected, patch);
    return {patch};
}

} // namespace

const Importer& mindFormersImporter() {
    static constexpr Importer importer{"MindFormers YAML", isMindFormersConfig, readMindFormersConfig, true};
    return importer;
}

} // namespace bubblescope
