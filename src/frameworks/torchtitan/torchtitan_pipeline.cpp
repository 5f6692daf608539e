#include "frameworks/torchtitan/torchtitan_pipeline.h"

#include "base/text.h"
#include "frameworks/pipeline_patch.h"
#include "frameworks/torchtitan/torchtitan_schedules.h"

#include <algorithm>

// The rules are those of torchtitan/distributed/pipeline_parallel.py at v0.2.2.
namespace bubblescope {
namespace {

/// What the file says about its stages.
struct TitanStages {
    ConfigValue from;
    int count = 1;
    std::vector<int> layers; ///< Empty when the split is unknown or would not launch.
};

const TorchtitanSchedule& readTitanSchedule(const ConfigValue& root, Patch& patch) {
    const ConfigValue given = torchtitanKey(root, "pipeline_parallel_schedule");
    const auto named = [](std::string name) {
        std::erase(name, '_'); // The first releases wrote interleaved_1f1b.
        return std::ranges::find_if(torchtitanSchedules,
                                    [&](const auto& each) { return lowerCase(each.theirName) == name; });
    };
    if (torchtitanKey(root, "pipeline_parallel_schedule_csv").isOn()) { // It stands in until that file is given.

        return *named("interleaved1f1b");
    }
    if (const auto* schedule = named(given ? given.word() : "1f1b"); schedule != torchtitanSchedules.end()) {
        return *schedule;
    }
    const TorchtitanSchedule& nearest =
        *named(given.word().starts_with("z") ? "interleavedzerobubble" : "interleaved1f1b");
    std::vector<std::string> names;
    names.reserve(torchtitanSchedules.size());
    for (const TorchtitanSchedule& schedule : torchtitanSchedules) {
        names.emplace_back(schedule.theirName);
    }
    patch.error("parallel.schedule", "{} '{}' is not a schedule of PyTorch; the figures are for {}. {}", given.name(),
                excerpt(given.text()), nearest.theirName, suggestion(given.text(), names));
    return nearest;
}

std::optional<int> layerOfModule(std::string_view name) {
    constexpr std::string_view prefix = "layers.";
    const auto index = name.starts_with(prefix) ? parseInteger(name.substr(prefix.size())) : std::nullopt;
    return index && *index >= 0 && *index <= limits::layers ? std::optional(static_cast<int>(*index)) : std::nullopt;
}

TitanStages stagesByModules(const ConfigValue& parts, std::optional<int> layers, Patch& patch) {
    TitanStages stages{parts, static_cast<int>(parts.json().size())};
    int next = 0;
    bool isInOrder = true;
    for (const ConfigValue& part : parts.items()) {
        const int first = next;
        for (const ConfigValue& module : part.items()) {
            if (const auto layer = layerOfModule(module.text())) {
                isInOrder = isInOrder && *layer == next;
                ++next;
            }
        }
        stages.layers.push_back(next - first);
    }
    const auto lacks = [&](const Json& part, const char* module) {
        return !part.is_array() || std::ranges::count(part, Json(module)) == 0;
    };
    if (parts.json().is_array() &&
        (lacks(parts.json().front(), "tok_embeddings") || lacks(parts.json().back(), "norm") ||
         (lacks(parts.json().back(), "output") && lacks(parts.json().back(), "lm_head")))) {
        patch.error(
            splitKey,
            "{} must list tok_embeddings in its first part, and norm and the output layer in its last. Add them.",
            parts.name());
    }
    if (!isInOrder || next != layers.value_or(next)) {
        patch.error(splitKey,
                    "{} lists {}, but must list each of layers.0 to layers.{} once and in order. The figures are "
                    "for an even split.",
                    parts.name(), counted(next, "layer"), layers.value_or(next) - 1);
        stages.layers.clear();
    }
    return stages;
}

/// Each point is the first module of a new stage.
TitanStages stagesBySplitPoints(const ConfigValue& points, std::optional<int> layers, Patch& patch) {
    const std::string joined = points.text();
    std::vector<std::string> names;
    if (points.json().is_array()) {
        std::ranges::transform(points.items(), std::back_inserter(names), &ConfigValue::text);
    } else {
        for (const std::string_view name : splitAt(joined, ",")) {
            names.emplace_back(trimmed(name));
        }
    }
    TitanStages stages{points, static_cast<int>(names.size()) + 1};
    if (!layers) {
        return stages;
    }
    int start = 0;
    names.emplace_back("output");
    for (const std::string& name : names) {
        const int end = name == "norm" || name == "output" ? *layers : layerOfModule(name).value_or(-1);
        if (end < start || end > *layers) {
            patch.error(splitKey,
                        "{} has '{}', but must rise within layers.0 to layers.{}. The figures are for an even split.",
                        points.name(), excerpt(name), *layers - 1);
            stages.layers.clear();
            break;
        }
        stages.layers.push_back(end - start);
        start = end;
    }
    return stages;
}

/// The embedding and the output layer weigh as some layers each, and the total is shared out.
TitanStages stagesByWeight(const ConfigValue& root, int usualCount, std::optional<int> layers, Patch& patch) {
    const ConfigValue each = torchtitanKey(root, "pipeline_parallel_layers_per_stage");
    const ConfigValue first = torchtitanKey(root, "pipeline_parallel_first_stage_less_layers");
    const ConfigValue last = torchtitanKey(root, "pipeline_parallel_last_stage_less_layers");
    TitanStages stages{each.otherwise(last).otherwise(first), usualCount};
    if (!layers || !root["parallelism"]) { // The 2024 releases split evenly.
        return stages;
    }
    const int firstLess = first.integerOr(1, 0, limits::layers);
    const int lastLess = last.integerOr(1, 0, limits::layers);
    const int total = *layers + firstLess + lastLess;
    if (each) {
        stages.count = 1 + (total - 1) / each.integer(1);
    }
    const int base = total / stages.count;
    if (base < std::max({firstLess, lastLess, 1})) {
        patch.error(splitKey,
                    "{} give {} only {} each, which must be at least 1, {} and {}. Use fewer stages. The figures are "
                    "for an even split.",
                    counted(*layers, "layer"), counted(stages.count, "stage"), base, first.name(), last.name());
        return stages;
    }
    for (int stage = 0; stage < stages.count; ++stage) {
        stages.layers.push_back(base + (stage < total % stages.count ? 1 : 0));
    }
    stages.layers.front() -= firstLess;
    stages.layers.back() -= lastLess;
    return stages;
}

/// Chunks on a rank. A stage count that the schedule cannot take gives an error, and the usual count instead.
int chunksOfStages(TitanStages& stages, int pp, const TorchtitanSchedule& schedule, Patch& patch) {
    const int chunks = stages.count / pp;
    const int usual = schedule.isMultiStage ? 2 : 1;
    const bool takesMore = schedule.isMultiStage && !schedule.isV;
    if (stages.count % pp == 0 && (takesMore ? chunks >= 2 && chunks <= limits::chunks : chunks == usual)) {
        return chunks;
    }
    patch.error(splitKey,
                "{} gives {}, but {} with pipeline_parallel_degree {} needs {}. Change it or the schedule. The "
                "figures are for an even split over {}.",
                stages.from.name(), counted(stages.count, "stage"), schedule.theirName, pp,
                takesMore ? fmt::format("a multiple of {0} from {1} to {2}", pp, 2 * pp, limits::chunks * pp)
                          : std::to_string(usual * pp),
                usual * pp);
    stages.layers.clear();
    return usual;
}

void readTitanRecompute(const ConfigValue& section, std::span<const int> layers, const Placement& placement,
                        Patch& patch) {
    const ConfigValue mode = section["mode"];
    const ConfigValue option = section["selective_ac_option"];
    const std::string name = mode ? mode.word() : "selective";
    if (name != "selective") {
        if (name != "none" && name != "full" && name != "memory_budget") {
            mode.refuseAsNot("none, selective, full or memory_budget");
        }
        patch.set("training.recompute", name == "memory_budget" ? "per-operator" : name, mode);
        patch.unpriced(name == "memory_budget" ? mode : ConfigValue(),
                       "With memory_budget, the compiler chooses what to recompute.", "training.recompute");
        return;
    }
    if (option.word() == "op") {
        patch.set("training.recompute", "per-operator", option);
        return;
    }
    const int every = std::max(option.integerOr(2), 1);
    if (layers.empty()) {
        patch.unpriced(
            option.name(),
            fmt::format("It recomputes one layer in {}, which needs the model. Give both files together.", every),
            "training.recompute");
        return;
    }
    setRecomputePlan(everyNthLayerInFull(layers, placement, every), placement, option, patch);
}

/// A dump of main names no classes, but each has a setting of its own.
void readTitanRecomputeClass(const ConfigValue& section, Patch& patch) {
    const bool selects = section["force_recompute_mm_shapes_by_fqns"].isWritten() || section["memory_budget"];
    patch.set("training.recompute", !section ? "none" : selects ? "per-operator" : "full", section);
    patch.unpriced(section["memory_budget"], "With it, the compiler chooses what to recompute.", "training.recompute");
}

TitanStages titanStagesOf(const ConfigValue& root, int usualCount, std::optional<int> layers, Patch& patch) {
    if (const ConfigValue parts = torchtitanKey(root, "module_fqns_per_model_part"); parts.isOn()) {
        return stagesByModules(parts, layers, patch);
    }
    const ConfigValue points = torchtitanKey(root, "pipeline_parallel_split_points");
    return points.isOn() ? stagesBySplitPoints(points, layers, patch) : stagesByWeight(root, usualCount, layers, patch);
}

} // namespace

ConfigValue torchtitanKey(const ConfigValue& root, std::string_view key) {
    return root["parallelism"][key].otherwise(root["experimental"][key]).otherwise(root["training"][key]);
}

LayerPlan everyNthLayerInFull(std::span<const int> layers, const Placement& placement, int every) {
    LayerPlan plan(layers.size());
    std::vector<int> seen(placement.ranks());
    for (int stage = 0; stage < placement.stages(); ++stage) {
        int& before = seen[placement.rankOfCell(placement.cellOfStage(stage))];
        plan[stage][RecomputeMode::Full] = (before + layers[stage]) / every - before / every;
        plan[stage][RecomputeMode::None] = layers[stage] - plan[stage][RecomputeMode::Full];
        before += layers[stage];
    }
    return plan;
}

void readTorchtitanPipeline(const ConfigValue& root, const Scenario& whole, Patch& patch) {
    const ConfigValue degree = torchtitanKey(root, "pipeline_parallel_degree");
    const int pp = finalValue(whole.parallel.pp, patch.copyCount("parallel.pp", degree, 1));
    const std::optional<int> layers = layerCountIn(whole);
    TitanStages stages{degree};
    Placement placement;
    Json scheduleName;
    if (pp > 1) {
        const TorchtitanSchedule& schedule = readTitanSchedule(root, patch);
        stages = titanStagesOf(root, schedule.isMultiStage ? 2 * pp : pp, layers, patch);
        placement = {schedule.isV ? PlacementKind::V : PlacementKind::Loop, pp,
                     chunksOfStages(stages, pp, schedule, patch)};
        scheduleName = schedule.name;
    }
    const ConfigValue schedule = torchtitanKey(root, "pipeline_parallel_schedule");
    patch.set("parallel.schedule", scheduleName, schedule);
    patch.set("parallel.vpp", placement.chunks(), stages.from.otherwise(schedule));
    if (stages.layers.empty() && layers) {
        stages.layers = defaultSplit(*layers, placement);
    }
    if (!stages.layers.empty()) {
        setSplit(stages.layers, placement, stages.from, patch);
    }
    const ConfigValue recompute = root["activation_checkpoint"];
    if (!recompute["mode"] && root.firstOf({"model_spec", "training.num_tokens_per_microbatch_per_dp_rank"})) {
        readTitanRecomputeClass(recompute, patch);
    } else {
        readTitanRecompute(recompute, stages.layers, placement, patch);
    }
}

} // namespace bubblescope
