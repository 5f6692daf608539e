#include "base/limits.h"
#include "base/text.h"
#include "frameworks/mindformers/device_memory.h"
#include "frameworks/mindformers/mindformers_files.h"
#include "frameworks/option_table.h"
#include "frameworks/pipeline_patch.h"
#include "model/huggingface/config_shape.h"

#include <algorithm>

namespace bubblescope {
namespace {

// The rules are those of mindformers/pynative at commit 167a50de.

bool isPyNativeConfig(const Source& source) {
    const ConfigValue root = source.root();
    return source.syntax() != Syntax::Toml &&
           root["parallelism"].firstOf({"data_parallel_shard", "tensor_parallel", "pipeline_parallel"});
}

/// The first layer of "0-3" or "5", and the one after its last.
std::pair<int, int> layerRangeOf(std::string_view text, const ConfigValue& from) {
    const auto ends = splitAt(trimmed(text), "-");
    const auto first = parseInteger(trimmed(ends.front()));
    const auto last = parseInteger(trimmed(ends.back()));
    if (ends.size() > 2 || !first || !last || *first > *last || *last >= limits::layers) {
        from.refuseAsNot("a list of ranges such as '0-3'");
    }
    return {static_cast<int>(*first), static_cast<int>(*last) + 1};
}

/// Each rank has a text with a range for each of its chunks.
std::vector<int> pyNativeSplit(const ConfigValue& given, const Placement& placement, int layers, Patch& patch) {
    if (!given.json().is_array()) {
        if (layers % placement.stages() != 0) {
            patch.error(splitKey, "{} do not divide into {}. List them in {}.", counted(layers, "layer"),
                        counted(placement.stages(), "stage"), given.name());
        }
        return defaultSplit(layers, placement);
    }
    std::vector<int> counts;
    int next = 0;
    for (int stage = 0; stage < placement.stages() && std::ssize(given.json()) == placement.ranks(); ++stage) {
        const std::string text = ConfigValue(&given.json()[stage % placement.ranks()], "").text();
        const auto ranges = splitAt(text, ",");
        const auto [first, end] = std::ssize(ranges) == placement.chunks()
                                      ? layerRangeOf(ranges[stage / placement.ranks()], given)
                                      : std::pair(-1, -1);
        if (first != next) {
            break;
        }
        counts.push_back(end - first);
        next = end;
    }
    if (std::ssize(counts) != placement.stages() || next != layers) {
        patch.error(splitKey,
                    "{} must give each rank a range for each chunk, which hold layers 0 to {} in order. The figures "
                    "are for an even split.",
                    given.name(), layers - 1);
        return defaultSplit(layers, placement);
    }
    return counts;
}

void readPyNativeRecompute(const ConfigValue& recompute, std::span<const int> split, const Placement& placement,
                           int layers, Patch& patch) {
    const ConfigValue listed = recompute["full_recompute_layer"];
    std::vector<bool> isFull(layers);
    for (const ConfigValue& range : recompute["mode"].isOn() ? listed.items() : std::vector<ConfigValue>()) {
        const auto [first, end] = layerRangeOf(range.text(), listed);
        std::fill(isFull.begin() + std::min(first, layers), isFull.begin() + std::min(end, layers), true);
    }
    if (recompute["mode"].word() == "full" && !listed.isOn()) {
        patch.error("training.recompute", "recompute.mode full needs {}. List the layers, such as ['0-{}'].",
                    listed.name(), layers - 1);
    }
    LayerPlan plan(split.size());
    auto layer = isFull.begin();
    for (std::size_t stage = 0; stage < split.size(); layer += split[stage++]) {
        plan[stage][RecomputeMode::Full] = static_cast<int>(std::count(layer, layer + split[stage], true));
        plan[stage][RecomputeMode::None] = split[stage] - plan[stage][RecomputeMode::Full];
    }
    setRecomputePlan(plan, placement, listed, patch);
}

void readPyNativePipeline(const ConfigValue& root, const Scenario& whole, Patch& patch) {
    const ConfigValue degrees = root["parallelism"];
    const int pp = finalValue(whole.parallel.pp, patch.copyCount("parallel.pp", degrees["pipeline_parallel"], 1));
    const ConfigValue chunks = degrees["pipeline_parallel_interleave_num"];
    const int vpp = patch.copyCount("parallel.vpp", pp > 1 ? chunks : ConfigValue(nullptr, chunks.name()), 1);
    const ConfigValue schedule = degrees["pipeline_parallel_schedule"];
    patch.set("parallel.schedule",
              pp == 1 ? Json()
                      : Json(schedule.word() == "gpipe" ? "gpipe"
                             : vpp > 1                  ? "interleaved-pytorch"
                                                        : "1f1b"),
              schedule);
    if (const auto layers = layerCountIn(whole)) {
        const Placement placement(PlacementKind::Loop, pp, vpp);
        const ConfigValue given = degrees["pipeline_parallel_layers_per_stage"];
        const std::vector<int> split = pp > 1 ? pyNativeSplit(given, placement, *layers, patch) : std::vector{*layers};
        setSplit(split, placement, given, patch);
        readPyNativeRecompute(root["recompute"], split, placement, *layers, patch);
    }
}

/// The replicas are what the devices leave. A shard degree is the fewest that there can be.
void readPyNativeSharding(const ConfigValue& degrees, const Scenario& whole, Patch& patch) {
    const ConfigValue shard = degrees["data_parallel_shard"];
    const int shards = shard.integerOr(-1, -1, limits::devices);
    const ConfigValue policy = degrees["reshard_after_forward_policy"];
    const bool isWhole = shards == 1 && patch.countAt("parallel.cp") == 1;
    patch.set("parallel.zero_stage", isWhole ? 0 : policy.word() == "never" ? 2 : 3, isWhole ? shard : policy);
    if (shards > 0 && isSecondReading(whole) && !whole.cluster.devices && !whole.parallel.dp.isGiven()) {
        patch.set("parallel.dp", shards, shard);
    } else if (!isWhole && shards > 0 && replicasIn(whole) > shards) {
        patch.set("parallel.zero_group", std::int64_t{shards} * patch.countAt("parallel.cp").value_or(1), shard);
    }
}

std::vector<Patch> readPyNativeConfig(const Source& source, const ImportContext& context) {
    const ConfigValue root = source.root();
    const ConfigValue model = root["model"];
    const ConfigValue degrees = root["parallelism"];
    Patch patch(source.name());
    ModelConfig config({model}, model["model_type"]);
    if (hiddenSizeOf(config)) {
        config.assumeDefaultSizes();
        patch.set("model.name", source.title(), "its name");
    }
    readModelShape(config, patch);
    patch.set("training.framework", "mindformers-pynative", "its format");
    patch.set("parallel.zero_engine", nullptr, "");
    const int tp = patch.copyCount("parallel.tp", degrees["tensor_parallel"], 1);
    patch.set("parallel.sequence_parallel", tp > 1 && degrees["sequence_parallel"].flag(),
              degrees["sequence_parallel"]);
    patch.copyCount("parallel.cp", degrees["context_parallel"], 1);
    if (patch.copyCount("parallel.ep", degrees["expert_parallel"], 1) > 1) {
        patch.set("parallel.expert_tp", 1, degrees["expert_parallel"]);
    }
    if (const ConfigValue method = degrees["context_parallel_method"]; method.word() == "ulysses") {
        patch.set("training.cp_mode", "all-to-all", method);
    }
    patch.copyFlag("training.overlap.tp", degrees["enable_mc2"], false);
    patch.copyFlag("training.overlap.pp", degrees["pipeline_parallel_overlap_p2p"], false);
    if (tp > 1 && !degrees["enable_loss_parallel"].flag()) {
        patch.unpriced(degrees["enable_loss_parallel"].name(),
                       "It is off, so every tensor-parallel rank gathers the whole logits.", "", "parallel.tp");
    }
    readPyNativeSharding(degrees, context.whole, patch);
    readPyNativePipeline(root, context.whole, patch);
    patch.copyCount("training.seq_len", model["seq_length"]);
    patch.copyCount("training.micro_batch", root["training.local_batch_size"], 1);
    patch.copyCount("training.global_batch", root["training.global_batch_size"], 1);
    copyPrecision("training.precision", model["compute_dtype"], patch);
    copyPrecision("training.master_dtype", model["params_dtype"], patch);
    patch.copyFlag("training.flash_attention", model["use_flash_attention"]);
    if (const ConfigValue type = root["optimizer.type"]; type.word() == "muon") {
        patch.set("training.optimizer", "muon", type);
    }
    copyDeviceMemory(root["context.max_device_memory"], context.whole, patch);
    static const OptionTable table("pynative");
    table.judge(table.optionsIn(root), Strangers::Corrected, patch);
    return {patch};
}

} // namespace

const Importer& pyNativeImporter() {
    static constexpr Importer importer{"MindFormers PyNative YAML", isPyNativeConfig, readPyNativeConfig, true};
    return importer;
}

} // namespace bubblescope
