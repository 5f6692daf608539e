#include "gui/setup/setting_rules.h"

#include "cluster/device.h"
#include "gui/document/job_runner.h"
#include "gui/setup/setting_text.h"
#include "scenario/layering.h"
#include "scenario/scenario_json.h"
#include "scenario/schema.h"

#include <QRegularExpression>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {
namespace {

bool isAnyOf(const std::string& key, std::initializer_list<std::string_view> parents) {
    return std::ranges::any_of(parents, [&](std::string_view parent) { return isKeyWithin(key, parent); });
}

bool concernsExperts(const std::string& key) {
    return isAnyOf(key, {"search.ep", "search.expert_tp", "parallel.ep", "parallel.expert_tp", "training.moe_routing",
                         "training.moe_dispatcher", "training.overlap.ep", "model.top_k", "model.expert_ffn_hidden",
                         "model.shared_expert_ffn_hidden", "model.dense_layers", "model.dense_layer_indices",
                         "model.router_bias", "model.shared_expert_gate"});
}

Json layoutDefault(const std::string& key, const Evaluation& evaluation) {
    const Layout& layout = evaluation.layout;
    const StageCosts& costs = evaluation.costs;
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
         static_cast<double>(layout.shape.microbatches) * layout.dp * *evaluation.scenario.training.microBatch},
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
        failureOf([&] { value = scheduleOf(scenario).name; });
    } else if (key == "parallel.microbatches" && derived.microbatches) {
        value = *derived.microbatches;
    } else if (key == "cluster.devices" && derived.devices) {
        value = *derived.devices;
    }
    return value;
}

Json modelDefault(const std::string& key, const Model& model) {
    if (key == "model.ffn_hidden" && model.hidden) {
        return 4 * *model.hidden;
    }
    if (key == "model.kv_heads" && model.heads) {
        return *model.heads;
    }
    if (key == "model.head_dim" && model.hidden && model.heads) {
        return *model.hidden / *model.heads;
    }
    return key == "model.expert_ffn_hidden" && model.ffnHidden ? Json(*model.ffnHidden) : Json();
}

Json deviceDefault(const std::string& key, const Cluster& cluster) {
    Json value;
    if (key.starts_with("cluster.") && cluster.device) {
        // An unknown device has no figures to show; its own field says so.
        failureOf([&] {
            const Device device = deviceOf({.device = cluster.device, .figures = cluster.figures});
            if (key == "cluster.devices_per_node") {
                value = device.devicesPerNode;
            } else if (key == "cluster.inter_node_gb_s") {
                value = device.interNodeRate / 1e9;
            } else {
                value = valueAt(writeSettings({.cluster = {.figures = devicePreset(*cluster.device).figures}}), key);
            }
        });
    }
    return value;
}

} // namespace

bool settingApplies(const std::string& key, const Scenario& scenario) {
    const CostSource source = costSourceOf(scenario);
    const bool transformer = source == CostSource::Model || source == CostSource::None;
    if (isAnyOf(key, {"name", "parallel.pp", "parallel.vpp", "parallel.schedule", "parallel.microbatches",
                      "parallel.seq_splits", "p2p", "memory_limit", "training.mode"})) {
        return true;
    }
    if (key == "parallel.group_size") {
        return scenario.parallel.schedule.value_or("interleaved") == "interleaved" && *scenario.parallel.vpp > 1;
    }
    if (isKeyWithin(key, "stages")) {
        return source == CostSource::Stages;
    }
    if (isKeyWithin(key, "layer_profile")) {
        return source == CostSource::LayerProfile;
    }
    if (isKeyWithin(key, "graph")) {
        return source == CostSource::Graph;
    }
    if (key == "training.recompute") {
        return source != CostSource::Stages;
    }
    if (concernsExperts(key)) {
        return transformer && scenario.model && *scenario.model->experts > 0;
    }
    if (isAnyOf(key, {"model", "search", "training.seq_len", "training.flash_attention", "training.cp_mode",
                      "parallel.cp", "parallel.sequence_parallel"})) {
        return transformer;
    }
    return transformer || source == CostSource::Graph;
}

QString unitSuffix(const std::string& key, const Scenario& scenario) {
    const CostSource source = costSourceOf(scenario);
    const bool estimated = source == CostSource::Model || source == CostSource::Graph;
    if (key == "memory_limit" && estimated) {
        return ", GiB";
    }
    const bool inSeconds = estimated ? *scenario.estimator.metric == CostMetric::Time
                                     : scenario.measured && scenario.measured->hasPhysicalCosts();
    return key == "p2p.time" && inSeconds ? ", s" : "";
}

bool searchKeepsOwnValues(const Scenario& scenario) {
    return scenario.search.free.isGiven() && !*scenario.search.free;
}

QString defaultText(const std::string& key, const Scenario& scenario, const Outcome& outcome) {
    if (key.starts_with("search.") && !schemaOf(key).contains("default")) {
        return searchKeepsOwnValues(scenario) ? QObject::tr("as set, else any") : QObject::tr("any");
    }
    if (const auto& stages = scenario.stages; key == "stages.backward_ratio" && stages &&
                                              (stages->backward || stages->backwardInput || stages->backwardWeight)) {
        return QObject::tr("see Stages");
    }
    if (key == "stages.recompute" || key == "stages.static_memory" || key == "stages.activation_memory") {
        return key == "stages.activation_memory" ? QObject::tr("as forward") : "0";
    }
    // While an edit is being simulated, the last result's values stand in, so that the fields do not flicker.
    Json value = outcome.evaluation && !outcome.refusal ? layoutDefault(key, *outcome.evaluation) : Json();
    if (value.is_null()) {
        value = inspectedDefault(key, scenario, outcome.inspection.derived);
    }
    if (value.is_null() && scenario.model) {
        value = modelDefault(key, *scenario.model);
    }
    if (value.is_null()) {
        value = deviceDefault(key, scenario.cluster);
    }
    const Json& schema = schemaOf(key);
    if (value.is_null() && schema.contains("default")) {
        value = schema.at("default");
    }
    if (!value.is_null()) {
        return settingText(value);
    }
    static const QRegularExpression described(R"(Default: (.{1,14})\.$)");
    return described.match(QString::fromStdString(schema.value("description", ""))).captured(1);
}

} // namespace bubblescope
