#include "report/estimate_json.h"

#include "estimate/operator_rows.h"
#include "evaluate/explanation.h"
#include "setup/pricing_gaps.h"

#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

Json rankSplitJson(const RankSplit& rank) {
    Json traffic;
    for (const Traffic kind : trafficKinds) {
        traffic[std::string(nameOf(kind))] = rank.traffic[kind];
    }
    return {{"forward", rank.forward}, {"backward", rank.backward},   {"recompute", rank.recompute},
            {"traffic", traffic},      {"optimizer", rank.optimizer}, {"bubble", rank.bubble}};
}

Json tensorRowJson(const TensorRow& tensor) {
    return {{"name", tensor.name},
            {"placement", tensor.placement},
            {"shape", Json::parse(tensor.shape)},
            {"local_shape", Json::parse(tensor.localShape)}};
}

Json operatorRowJson(const OperatorRow& op) {
    Json json{{"name", op.name},
              {"kind", op.kind},
              {"result", tensorRowJson(op.result)},
              {"weights", Json::array()},
              {"parameters", op.parameters},
              {"flops", op.flops},
              {"saved_bytes", op.savedBytes},
              {"forward", op.forward},
              {"backward_input", op.backwardInput},
              {"backward_weight", op.backwardWeight},
              {"bound", nameOf(op.bound)},
              {"collectives", Json::array()}};
    std::ranges::transform(op.weights, std::back_inserter(json["weights"]), tensorRowJson);
    for (const CollectiveRow& one : op.collectives) {
        json["collectives"].push_back({{"collective", nameOf(one.collective)},
                                       {"pass", one.backward ? "backward" : "forward"},
                                       {"traffic", nameOf(one.traffic)},
                                       {"group", one.group},
                                       {"bytes_sent", one.bytes},
                                       {"time", one.time},
                                       {"exposed", one.exposed},
                                       {"reason", one.reason}});
    }
    return json;
}

Json throughputJson(const Throughput& throughput) {
    Json json{{fmt::format("{}s_per_second", throughput.item), throughput.itemsPerSecond},
              {fmt::format("{}s_per_second_per_device", throughput.item), throughput.itemsPerSecondPerDevice},
              {"mfu", throughput.mfu},
              {"hfu", throughput.hfu},
              {"definitions", {{"mfu", mfuDefinition}, {"hfu", hfuDefinition}}}};
    if (throughput.days) {
        json["days"] = *throughput.days;
    }
    return json;
}

} // namespace

Json estimateJson(const Evaluation& evaluation, const EstimateExtras& extras) {
    const auto explanation = explain(evaluation);
    if (!explanation) {
        return nullptr;
    }
    Json json{{"device", explanation->device},
              {"measured_runs", explanation->measuredRuns},
              {"typical_error", explanation->typicalError ? Json(*explanation->typicalError) : Json()},
              {"trust", explanation->trust}};
    if (!namesLeftOut(evaluation.scenario).empty()) {
        json.erase("typical_error");
    }
    if (const auto& interval = explanation->interval) {
        json["interval"] = {{"step_time", {interval->stepTime.low, interval->stepTime.high}},
                            {"peak_memory", {interval->peakMemory.low, interval->peakMemory.high}}};
        json["at_risk"] = interval->atRisk;
    }
    if (explanation->throughput) {
        json.update(throughputJson(*explanation->throughput));
    }
    std::ranges::transform(explanation->ranks, std::back_inserter(json["ranks"] = Json::array()), rankSplitJson);
    for (const LayerRows& layer : extras.operators ? operatorRowsOf(*evaluation.profile) : std::vector<LayerRows>()) {
        Json operators = Json::array();
        std::ranges::transform(layer.operators, std::back_inserter(operators), operatorRowJson);
        json["layers"].push_back({{"name", layer.name}, {"operators", std::move(operators)}});
    }
    if (const auto advice = extras.fusion ? suggestFusion(evaluation) : std::nullopt) {
        json["gradient_fusion"] = {
            {"indices", advice->indices}, {"step_time", advice->stepTime}, {"export", advice->exported}};
    }
    return json;
}

} // namespace bubblescope
