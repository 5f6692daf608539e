#include "frameworks/pipeline_patch.h"

#include <algorithm>

namespace bubblescope {

std::optional<int> layerCountIn(const Scenario& scenario) {
    if (!scenario.layerProfile) {
        return scenario.model ? scenario.model->layers : std::nullopt;
    }
    int layers = 0;
    for (const MeasuredLayer& layer : scenario.layerProfile->body) {
        layers = std::min(layers + *layer.count, limits::layers);
    }
    return layers;
}

int finalValue(const Setting<int>& ofWhole, int own) {
    return ofWhole.isGiven() ? *ofWhole : own;
}

std::vector<int> defaultSplit(int layers, const Placement& placement) {
    if (layers >= placement.stages()) {
        return layersByStage(Scenario(), placement, layers);
    }
    std::vector<int> counts(placement.stages());
    std::fill_n(counts.begin(), layers, 1);
    return counts;
}

void setSplit(std::span<const int> byStage, const Placement& placement, const ConfigValue& from, Patch& patch) {
    const bool isEven = std::ranges::count(byStage, byStage[0]) == std::ssize(byStage);
    patch.set(splitKey, isEven ? Json() : Json(matrixByRank(byStage, placement).rows), from);
    patch.set("parallel.layer_offsets", nullptr, from);
}

void setRecomputePlan(const LayerPlan& plan, const Placement& placement, const ConfigValue& from, Patch& patch) {
    const auto isEverywhere = [&](RecomputeMode mode) {
        return std::ranges::all_of(plan, [&](const StagePlan& stage) { return stage[mode] == stage.layers(); });
    };
    const bool hasFull =
        std::ranges::any_of(plan, [](const StagePlan& stage) { return stage[RecomputeMode::Full] > 0; });
    const RecomputePolicy some = hasFull ? RecomputePolicy::Full : RecomputePolicy::Selective;
    patch.set("training.recompute", nameOf(isEverywhere(RecomputeMode::None) ? RecomputePolicy::None : some), from);
    if (isEverywhere(RecomputeMode::None) || isEverywhere(RecomputeMode::Select) || isEverywhere(RecomputeMode::Full)) {
        return;
    }
    for (const RecomputeMode mode : std::span(recomputeModes).subspan(1)) {
        std::vector<int> counts;
        for (const StagePlan& stage : plan) {
            counts.push_back(stage[mode]);
        }
        const int most = std::ranges::max(counts);
        // A lone number stands for all the layers that are left, however the split changes.
        const Json value = isEverywhere(mode) || most > limits::layers / 2 ? Json(limits::layers)
                                                                           : Json(matrixByRank(counts, placement).rows);
        patch.set(Key::checked(fmt::format("training.recompute_layers.{}", nameOf(mode))), most == 0 ? Json() : value,
                  from);
    }
}

void copyPrecision(Key key, const ConfigValue& type, Patch& patch) {
    const std::string name = type.word();
    const auto holds = [&](std::string_view part) { return name.find(part) != std::string::npos; };
    if (holds("16")) {
        patch.set(key, holds("bf") ? "bf16" : "fp16", type);
    } else if (holds("32")) {
        patch.set(key, "fp32", type);
    } else if (type) {
        type.refuseAsNot("bfloat16, float16 or float32");
    }
}

bool isSecondReading(const Scenario& whole) {
    return !whole.provenance.files.empty();
}

std::optional<int> replicasIn(const Scenario& whole) {
    const Parallel& parallel = whole.parallel;
    const std::int64_t replica = std::int64_t{*parallel.tp} * *parallel.cp * *parallel.pp;
    if (parallel.dp.isGiven()) {
        return *parallel.dp;
    }
    const std::optional<int> devices = whole.cluster.devices;
    return devices && *devices % replica == 0 ? std::optional(static_cast<int>(*devices / replica)) : std::nullopt;
}

} // namespace bubblescope
