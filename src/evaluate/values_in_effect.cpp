#include "evaluate/values_in_effect.h"

#include "base/resources.h"
#include "base/text.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "scenario/schema.h"

#include <algorithm>
#include <map>

namespace bubblescope {
namespace {

Json layoutDefault(const std::string& key, const Prepared& prepared) {
    const Layout& layout = prepared.layout;
    const StageCosts& costs = prepared.costs;
    const std::map<std::string_view, Json> values{
        {"parallel.pp", layout.pp()},
        {"parallel.vpp", layout.vpp()},
        {"parallel.dp", layout.dp},
        {"parallel.expert_tp", layout.expertTp},
        {"parallel.zero_group", layout.dp * layout.cp},
        {"parallel.schedule", layout.schedule->name},
        {"parallel.group_size", layout.groupSize.value_or(layout.pp())},
        {"parallel.microbatches", layout.shape.microbatches},
        {"training.global_batch",
         static_cast<double>(layout.shape.microbatches) * layout.dp * *prepared.scenario.training.microBatch},
        {"cluster.devices", layout.devices()},
        {"memory_limit", costs.memoryLimit ? formatNumber(*costs.memoryLimit) : "none"},
        {"p2p.time", costs.transferTimes.empty() ? "0" : formatNumber(std::ranges::max(costs.transferTimes))}};
    const auto found = values.find(key);
    return found != values.end() ? found->second : Json();
}

/// What is known even of a scenario that cannot be simulated.
Json inspectedDefault(const std::string& key, const Scenario& scenario, const Derived& derived) {
    Json value;
    if (key == "parallel.schedule") {
        value = scheduleNameOf(scenario);
    } else if (key == "parallel.microbatches" && derived.microbatches) {
        value = *derived.microbatches;
    } else if (key == "cluster.devices" && derived.devices) {
        value = *derived.devices;
    }
    return value;
}

Json stagesDefault(const std::string& key, const std::optional<StageTimes>& stages) {
    if (key == "stages.backward_ratio" && stages &&
        (stages->backward || stages->backwardInput || stages->backwardWeight)) {
        return "see Stages";
    }
    if (key == "stages.recompute" || key == "stages.static_memory") {
        return 0;
    }
    return key == "stages.activation_memory" ? "as forward" : Json();
}

Json modelDefault(const std::string& key, const Model& model) {
    for (const auto& [itsKey, sizeOf] : {std::pair{"model.ffn_hidden", &ffnHiddenOf},
                                         {"model.expert_ffn_hidden", &expertFfnHiddenOf},
                                         {"model.kv_heads", &kvHeadsOf},
                                         {"model.head_dim", &headDimOf}}) {
        if (const std::optional<int> size = sizeOf(model); size && key == itsKey) {
            return *size;
        }
    }
    return nullptr;
}

Json deviceDefault(const std::string& key, const Cluster& cluster) {
    // An unknown device has no figures to show; its own field says so.
    if (!key.starts_with("cluster.") || !cluster.device || !resource("devices", lowerCase(trimmed(*cluster.device)))) {
        return nullptr;
    }
    const Device device = deviceOf({.device = cluster.device, .figures = cluster.figures});
    if (key == "cluster.domain") {
        return deviceOf(
                   {.device = cluster.device, .figures = cluster.figures, .devicesPerNode = cluster.devicesPerNode})
            .domain;
    }
    if (key == "cluster.devices_per_node" || key == "cluster.inter_node_gb_s") {
        return key == "cluster.devices_per_node" ? Json(device.devicesPerNode) : Json(device.interNodeRate / 1e9);
    }
    return valueAt(writeSettings({.cluster = {.figures = devicePreset(*cluster.device).figures}}), key);
}

} // namespace

Json valueInEffect(const std::string& key, const Scenario& scenario, const Derived& derived, const Prepared* prepared) {
    const Json& schema = schemaOf(key);
    if (key.starts_with("search.") && !schema.contains("default")) {
        return *scenario.search.free ? "any" : "as set, else any";
    }
    for (const Json& value :
         {stagesDefault(key, scenario.stages), prepared != nullptr ? layoutDefault(key, *prepared) : Json(),
          inspectedDefault(key, scenario, derived), scenario.model ? modelDefault(key, *scenario.model) : Json(),
          deviceDefault(key, scenario.cluster)}) {
        if (!value.is_null()) {
            return value;
        }
    }
    return schema.is_object() ? schema.value("default", schema.value("defaultInWords", Json())) : Json();
}

} // namespace bubblescope
