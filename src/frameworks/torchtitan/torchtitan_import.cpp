#include "base/text.h"
#include "frameworks/option_table.h"
#include "frameworks/pipeline_patch.h"
#include "frameworks/torchtitan/torchtitan_files.h"
#include "frameworks/torchtitan/torchtitan_flavors.h"
#include "frameworks/torchtitan/torchtitan_pipeline.h"
#include "scenario/importer.h"
#include "scenario/layering.h"

#include <cmath>

namespace bubblescope {
namespace {

bool isTorchtitanConfig(const Source& source) {
    if (source.syntax() == Syntax::JsonText) {
        return source.root()
            .firstOf({"model.flavor", "parallelism.tensor_parallel_degree", "parallelism.pipeline_parallel_degree"})
            .isWritten();
    }
    return source.syntax() == Syntax::Toml &&
           source.root().firstOf({"model.flavor", "parallelism", "experimental", "job", "activation_checkpoint"});
}

bool countsTokens(const ConfigValue& root) {
    return static_cast<bool>(root["training.num_tokens_per_microbatch_per_dp_rank"]);
}

bool isTorchtitanMainDump(const Source& source) {
    return source.syntax() == Syntax::JsonText && (source.root()["model_spec.flavor"] || countsTokens(source.root()));
}

void readTitanModel(const ConfigValue& section, const Scenario& whole, Patch& patch) {
    const ConfigValue flavor = section["flavor"];
    const std::string family = section["name"] ? section["name"].word() : "llama3";
    const std::string title = excerpt(family + ' ' + flavor.text());
    Json model = modelOfFlavor(family, flavor.word());
    if (model.is_null()) {
        if (flavor && !layerCountIn(whole)) {
            patch.warn("model.layers",
                       "model.flavor '{}' is not in the table of flavours, and the file holds no dimensions. Add "
                       "the model's config.json, or choose a preset.",
                       title);
        }
        return;
    }
    model.erase("mtp_layers"); // torchtitan's models have none.
    patch.set("model.name", title, flavor);
    for (const std::string& key : leafKeys(model)) {
        patch.set(Key::checked("model." + key), valueAt(model, key), flavor);
    }
    patch.replaceModel();
}

void readTitanDataParallel(const ConfigValue& root, const Scenario& whole, Patch& patch) {
    const ConfigValue replicate = torchtitanKey(root, "data_parallel_replicate_degree");
    const ConfigValue shard =
        torchtitanKey(root, "data_parallel_shard_degree").otherwise(torchtitanKey(root, "data_parallel_degree"));
    const std::int64_t replicas = replicate.integerOr(1, 1, limits::devices);
    const std::int64_t cp = patch.countAt("parallel.cp").value_or(1);
    std::int64_t shards = shard.integerOr(-1, -1, limits::devices);
    const bool isSharded = shards != 1 || cp > 1;
    if (shards >= 0) {
        patch.set("parallel.dp", replicas * shards,
                  replicas > 1 ? replicate.name() + " x data_parallel_shard_degree" : shard.name());
    } else if (replicas > 1) { // -1 takes the devices that remain.
        const Parallel& all = whole.parallel;
        const std::int64_t others = std::int64_t{*all.tp} * *all.pp * *all.cp;
        const std::int64_t dp = all.dp.isGiven() ? *all.dp : whole.cluster.devices.value_or(0) / others;
        shards = dp / replicas;
        if (dp % replicas != 0) {
            patch.error("cluster.devices",
                        "{} {} does not divide the {} data-parallel ranks that the devices leave. Change one of them.",
                        replicate.name(), replicas, dp);
        }
    }
    const ConfigValue reshard = torchtitanKey(root, "fsdp_reshard_after_forward");
    const int shardedStage = reshard.word() == "never" ? 2 : 3;
    patch.set("parallel.zero_stage", isSharded ? shardedStage : 0, shardedStage == 2 ? reshard : shard);
    if (isSharded && replicas > 1 && shards > 0) {
        patch.set("parallel.zero_group", shards * cp, shard);
    }
}

void readTitanBatch(const ConfigValue& root, const Scenario& whole, Patch& patch) {
    const ConfigValue local = root["training"].firstOf({"local_batch_size", "batch_size"});
    const ConfigValue global = root["training.global_batch_size"];
    const bool accumulates = global.integerOr(-1, -1) > 0;
    const int pp = patch.countAt("parallel.pp").value_or(1);
    const int batch = local.integerOr(8, 1, 1 << 20);
    if (pp == 1) {
        patch.set("training.micro_batch", batch, local);
        accumulates ? patch.set("training.global_batch", global.integer(), global)
                    : patch.set("parallel.microbatches", 1, local);
        return;
    }
    // The 2024 releases give the number of micro-batches, pp by default; later ones their size.
    const ConfigValue count = torchtitanKey(root, "pipeline_parallel_microbatches");
    const ConfigValue size = torchtitanKey(root, "pipeline_parallel_microbatch_size");
    const bool givesCount = !size && (count || !root["parallelism"]);
    const ConfigValue& divisor = givesCount ? count : size;
    const int given = divisor.integerOr(givesCount ? pp : 1, 1);
    const int quotient = std::max(batch / given, 1);
    patch.set("training.micro_batch", givesCount ? quotient : given, divisor);
    // Accumulation runs the whole pipeline again for each local batch.
    const bool repeats = accumulates && std::int64_t{batch} * replicasIn(whole).value_or(1) != global.integer();
    patch.set("parallel.microbatches", nullptr, "");
    patch.set("parallel.microbatches_per_run", nullptr, "");
    patch.set(repeats ? Key("parallel.microbatches_per_run") : Key("parallel.microbatches"),
              givesCount ? given : quotient, givesCount ? count : local);
    if (repeats) {
        patch.copyCount("training.global_batch", global);
    }
    if (batch % given != 0) {
        patch.error("parallel.microbatches",
                    "{} {} does not divide into micro-batches by {} {}. Make it a multiple, such as {}.", local.name(),
                    batch, divisor.name(), given, std::int64_t{batch / given + 1} * given);
    }
}

/// Main counts tokens. A micro-batch of fewer than a whole context is one shorter sequence.
void readTitanTokens(const ConfigValue& root, const Scenario& whole, Patch& patch) {
    const ConfigValue inMicroBatch = root["training.num_tokens_per_microbatch_per_dp_rank"];
    const ConfigValue context = root["training.max_context_length"];
    const ConfigValue inStep = root["training.num_tokens_per_train_step"];
    const ConfigValue count = root["parallelism.num_pp_microbatches"];
    const int tokens = inMicroBatch.integer(1);
    const int sequences = 1 + ((tokens - 1) / context.integerOr(2048, 1));
    patch.set("training.seq_len", tokens / sequences, context);
    patch.set("training.micro_batch", sequences, inMicroBatch);
    const bool hasPipeline = patch.countAt("parallel.pp") > 1;
    const int inRun = hasPipeline ? count.integerOr(1, 1) : 1;
    const double round = static_cast<double>(tokens) * inRun * replicasIn(whole).value_or(1);
    const bool repeats = inStep.numberOr(-1) > 0 && inStep.number() != round;
    patch.set("parallel.microbatches", repeats ? Json() : Json(inRun), count);
    patch.set("parallel.microbatches_per_run", repeats && hasPipeline ? Json(inRun) : Json(), count);
    if (repeats) {
        patch.set("training.global_batch", std::ceil(inStep.number() / tokens) * sequences, inStep);
    }
    if (repeats && replicasIn(whole) && std::fmod(inStep.number(), round) != 0) {
        patch.error("training.global_batch",
                    "{} must be a multiple of the {} tokens that all replicas take at once. Change it.", inStep.name(),
                    round);
    }
}

void readTitanMain(const ConfigValue& root, Patch& patch) {
    readTitanModelSpec(root["model_spec"], patch);
    patch.copyCount("training.loss_chunks", root["loss.num_chunks"], 1);
    if (const ConfigValue cuts = root["parallelism.enable_sequence_parallel"]; !cuts.flag(true)) {
        patch.set("parallel.sequence_parallel", false, cuts);
    }
    if (const ConfigValue disabled = root["training.disable_cuda_graphs"]; !disabled.flag(true)) {
        patch.set("training.cuda_graphs", "step", disabled);
    }
    for (const ConfigValue& group : root["optimizer.param_groups"].items()) {
        if (const ConfigValue name = group["optimizer_name"]; name && !name.word().starts_with("adam")) {
            patch.unpriced(name, "It chooses an optimiser whose state and update differ from Adam's.");
        }
    }
    if (root["model_spec.model"] && patch.at("training.compiled") == true && patch.at("training.precision") != "fp8") {
        patch.warn("training.precision",
                   "a dump does not show the MXFP8 and NVFP4 converters. If the run has one, set this key.");
    }
}

void readTitanNumerics(const ConfigValue& root, Patch& patch) {
    const ConfigValue training = root["training"];
    patch.set("training.precision", "bf16", training["mixed_precision_param"]);
    copyPrecision("training.precision", training["mixed_precision_param"], patch);
    copyPrecision("training.grad_reduce_dtype", training["mixed_precision_reduce"], patch);
    if (const ConfigValue type = training["dtype"]; type.word() != "float32") { // Of the sharded weights themselves.
        for (const Key key :
             std::initializer_list<Key>{"training.master_dtype", "training.moment_dtype", "training.grad_dtype"}) {
            copyPrecision(key, type, patch);
        }
    }
    const ConfigValue converters = root["model.converters"];
    const ConfigValue oldSwitch =
        root.firstOn({"float8.enable_float8_linear", "training.enable_float8_linear", "training.fp8_linear"});
    const auto converts = [&](std::string_view part) { return converters.word().find(part) != std::string::npos; };
    if (converts("grouped_mm")) {
        patch.unpriced(converters, "It quantises the experts' products by themselves.");
    }
    if (converts("float8") || converts("mx") || oldSwitch.isOn()) {
        patch.set("training.precision", "fp8", oldSwitch.isOn() ? oldSwitch : converters);
        const ConfigValue recipe = root.firstOf({"quantize.linear.float8.recipe_name", "float8.recipe_name"});
        patch.set("training.fp8_recipe",
                  converts("mx")                         ? "mxfp8"
                  : recipe.word().starts_with("rowwise") ? "rowwise"
                                                         : "current",
                  recipe.otherwise(converters));
        if (recipe.word() == "rowwise_with_gw_hp") {
            patch.unpriced(recipe, "It computes the weight gradients in 16 bits.");
        }
    }
    const ConfigValue compile = root.firstOf({"compile.enable", "training.compile"});
    const ConfigValue parts = root["compile.components"];
    const auto compiles = [&](std::string_view part) {
        return compile.flag() && (!parts || parts.text().find(part) != std::string::npos);
    };
    patch.set("training.compiled", compiles("model"), compile);
    if (root["compile"]) {
        patch.set("training.fused_cross_entropy", compiles("loss"), compile);
    }
}

void readTitanExperts(const ConfigValue& root, Patch& patch) {
    if (const ConfigValue backend = torchtitanKey(root, "expert_parallel_comm_backend"); backend.word() == "deepep") {
        patch.set("training.moe_dispatcher", "deepep", backend);
    }
    if (const ConfigValue hides = torchtitanKey(root, "pipeline_parallel_expert_parallel_overlap"); !hides.flag(true)) {
        patch.set("training.overlap.ep", false, hides);
    }
    if (const ConfigValue forced =
            root.firstOn({"debug.moe_force_load_balance", "training.debug_moe_force_load_balance"});
        forced.flag()) {
        patch.set("training.moe_routing", "balanced", forced);
    }
}

void readTitanLaunch(const ConfigValue& root, Patch& patch) {
    Json options;
    for (const std::string_view key :
         {"model.name", "model.flavor", "model_spec.name", "model_spec.flavor", "quantize.linear.float8.recipe_name"}) {
        if (const ConfigValue value = root[key]) {
            options[std::string(key.substr(key.rfind('.') + 1))] = excerpt(value.word());
        }
    }
    if (countsTokens(root)) {
        options["release"] = "main";
    }
    patch.set("launch.options", options, "its keys");
    if (root.firstOf(
            {"training.batch_size", "training.data_parallel_degree", "experimental.pipeline_parallel_degree"}) ||
        (root["model_spec"] && !countsTokens(root))) {
        patch.set("launch.other_release", true, "its keys");
    }
}

std::vector<Patch> readTorchtitanConfig(const Source& source, const ImportContext& context) {
    Patch patch = torchtitanPatch(source, source.root(), context.whole);
    const OptionTable& table = torchtitanOptions();
    table.judge(table.optionsIn(source.root()),
                source.syntax() == Syntax::Toml ? Strangers::Corrected : Strangers::Listed, patch);
    return {patch};
}

} // namespace

const OptionTable& torchtitanOptions() {
    static const OptionTable table("torchtitan");
    return table;
}

Patch torchtitanPatch(const Source& source, const ConfigValue& root, const Scenario& whole) {
    Patch patch(source.name());
    patch.set("training.framework", "torchtitan", "its format");
    patch.set("parallel.zero_engine", nullptr, "");
    readTitanModel(root["model"], whole, patch);
    readTorchtitanPipeline(root, whole, patch);
    const ConfigValue tensor = torchtitanKey(root, "tensor_parallel_degree");
    const int tp = patch.copyCount("parallel.tp", tensor, 1);
    patch.set("parallel.sequence_parallel", tp > 1, tensor);
    patch.copyCount("parallel.cp", torchtitanKey(root, "context_parallel_degree"), 1);
    if (patch.copyCount("parallel.ep", torchtitanKey(root, "expert_parallel_degree"), 1) > 1) {
        patch.copyCount("parallel.expert_tp", torchtitanKey(root, "expert_tensor_parallel_degree"), 1);
    }
    readTitanDataParallel(root, whole, patch);
    if (countsTokens(root)) {
        readTitanTokens(root, whole, patch);
    } else {
        readTitanBatch(root, whole, patch);
        patch.copyCount("training.seq_len", root["training.seq_len"], 2048);
    }
    readTitanNumerics(root, patch);
    patch.copyFlag(
        "training.overlap.tp",
        torchtitanKey(root, "enable_async_tensor_parallel").otherwise(root["compile.enable_async_tensor_parallel"]),
        false);
    readTitanExperts(root, patch);
    if (!root.firstOf(
            {"training.batch_size", "training.data_parallel_degree"})) { // Older releases always stopped early.
        patch.copyFlag("training.recompute_stops_early", root["activation_checkpoint.early_stop"], false);
    }
    if (root["model_spec"] || countsTokens(root)) {
        readTitanMain(root, patch);
    }
    readTitanLaunch(root, patch);
    return patch;
}

const Importer& torchtitanImporter() {
    static constexpr Importer importer{"torchtitan TOML or JSON", isTorchtitanConfig, readTorchtitanConfig, true};
    return importer;
}

const Importer& torchtitanMainImporter() {
    static constexpr Importer importer{"JSON dump of torchtitan's Python config", isTorchtitanMainDump,
                                       readTorchtitanConfig, true};
    return importer;
}

} // namespace bubblescope
