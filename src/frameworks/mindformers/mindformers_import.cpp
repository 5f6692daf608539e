#include "base/text.h"
#include "frameworks/mindformers/device_memory.h"
#include "frameworks/mindformers/offset_plan.h"
#include "frameworks/pipeline_patch.h"
#include "model/huggingface/config_shape.h"
#include "scenario/importer.h"

#include <algorithm>
#include <cmath>

namespace bubblescope {
namespace {

bool isMindFormersConfig(const Source& source) {
    return static_cast<bool>(source.root().firstOf({"parallel_config", "model.model_config", "runner_config"})) ||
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
    if (hiddenSizeOf(config)) {
        const ConfigValue name = root["trainer.model_name"];
        patch.set("model.name", name ? name.text() : source.title(), name);
    }
    readModelShape(config, patch);
    deriveLlamaMlpWidth(model, patch);
    if (const ConfigValue capacity = config.find({"capacity_factor", "moe_expert_capacity_factor"});
        patch.countAt("model.experts") && capacity.numberOr(0) > 0 &&
        !config.anyOn({"use_gmm", "moe_grouped_gemm"}).flag()) {
        patch.set("training.moe_routing", "padded", capacity);
        if (capacity.number() != 1) {
            patch.notModelled(capacity, "an expert capacity other than 1");
        }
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

void readMindFormersTraining(const ConfigValue& root, Patch& patch) {
    const ConfigValue model = root["model.model_config"];
    patch.set("training.framework", "mindformers", "its format");
    patch.set("parallel.zero_engine", nullptr, "");
    patch.copyCount("training.seq_len", model["seq_length"].otherwise(sequenceLengthWithin(root["train_dataset"])));
    const auto microBatch = patch.copyCount("training.micro_batch", root["runner_config.batch_size"]);
    copyPrecision("training.precision", model["compute_dtype"], patch);
    patch.copyFlag("training.flash_attention", model["use_flash_attention"]);
    if (const ConfigValue mode = root["run_mode"]; mode.word() == "predict" || mode.word() == "eval") {
        patch.set("training.mode", "inference", mode);
    }
    if (const ConfigValue copies = root["micro_batch_interleave_num"]; copies.integerOr(1, 1) > 1) {
        patch.warn(
            "training.micro_batch",
            "{0} runs {1} batches side by side in each micro-batch, which is not modelled; the figures are for one. "
            "Set training.micro_batch to {2} for the same tokens and memory.",
            copies.name(), copies.integer(), std::int64_t{copies.integer()} * microBatch.value_or(1));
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
    if (const ConfigValue group = options["optimizer_weight_shard_size"]; group.integerOr(-1, -1) > 0) {
        patch.copyCount("parallel.zero_group", group);
    }
}

void readMindFormersDegrees(const ConfigValue& root, Patch& patch) {
    const ConfigValue degrees = root["parallel_config"];
    const int pp = patch.copyCount("parallel.pp", degrees["pipeline_stage"], 1);
    if (degrees["data_parallel"].word() != "auto") {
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
        patch.notModelled(algorithm.word() == "hybrid_cp" ? algorithm : ConfigValue(), "a mix of ring and all-to-all");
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

/// Most files set several of these, so they share one warning.
void warnOfUnmodelledSwitches(const ConfigValue& root, Patch& patch) {
    std::string differing;
    for (const auto& [key, assumed] : {std::pair{"parallel_config.vocab_emb_dp", false},
                                       {"recompute_config.mp_comm_recompute", true},
                                       {"recompute_config.parallel_optimizer_comm_recompute", false},
                                       {"recompute_config.recompute_slice_activation", false}}) {
        if (root[key].flag(assumed) != assumed) {
            differing += fmt::format("{}{}: {}", differing.empty() ? "" : ", ", key, assumed ? "False" : "True");
        }
    }
    if (!differing.empty()) {
        patch.warn("", "not modelled: {}. The real time and memory will differ somewhat.", differing);
    }
}

void warnOfMindFormersExtras(const ConfigValue& root, Patch& patch) {
    warnOfUnmodelledSwitches(root, patch);
    const ConfigValue model = root["model.model_config"];
    const ConfigValue recompute = root["recompute_config"];
    patch.notModelled(root.firstOn({"optimizer.swap", "context.memory_offload"}), "offloading to the host");
    patch.notModelled(model["pet_config"], "fine-tuning with frozen weights (LoRA)");
    patch.notModelled(model.firstOf({"vision_model", "vision_config"}), "a vision tower");
    patch.notModelled(recompute.firstOn({"select_recompute_exclude", "select_comm_recompute_exclude"}),
                      "excluding operators from recompute");
    patch.notModelled(root["base_config"], "including another file (add it as an earlier layer)");
    warnOfOtherOptimiser(root["optimizer.type"], patch);
    patch.warnOfMisspeltKeys(root,
                             {"parallel_config", "recompute_config", "runner_config", "runner_config.batch_size",
                              "model.model_config", "model.model_config.offset", "model.model_config.pp_interleave_num",
                              "model.model_config.seq_length", "parallel.enable_parallel_optimizer",
                              "parallel.pipeline_config", "parallel.pipeline_config.pipeline_interleave",
                              "parallel.pipeline_config.pipeline_scheduler", "context.max_device_memory"});
    patch.warnOfUnreadKeys(root["parallel_config"],
                           {"data_parallel", "model_parallel", "pipeline_stage", "context_parallel", "expert_parallel",
                            "micro_batch_num", "use_seq_parallel", "context_parallel_algo", "seq_split_num",
                            "optimizer_shard", "vocab_emb_dp", "gradient_aggregation_group"});
    patch.warnOfUnreadKeys(recompute,
                           {"recompute", "select_recompute", "select_comm_recompute", "select_recompute_exclude",
                            "select_comm_recompute_exclude", "parallel_optimizer_comm_recompute", "mp_comm_recompute",
                            "recompute_slice_activation"});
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
    patch.notModelled(swap, "swap (offloading activations to the host)");
    warnOfMindFormersExtras(root, patch);
    return {patch};
}

} // namespace

const Importer& mindFormersImporter() {
    static constexpr Importer importer{"MindFormers YAML", isMindFormersConfig, readMindFormersConfig, true};
    return importer;
}

} // namespace bubblescope
