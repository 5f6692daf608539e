#include "report/result_json.h"

#include "evaluate/inference.h"
#include "replay/measured_findings.h"
#include "report/measured_tables.h"
#include "report/planning_report.h"
#include "report/verdict.h"
#include "scenario/scenario_json.h"
#include "setup/pricing_gaps.h"

#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

Json countsJson(const Matrix& matrix) {
    Json rows = Json::array();
    for (const auto& row : matrix.rows) {
        rows.push_back(std::vector<int>(row.begin(), row.end()));
    }
    return rows;
}

Json derivedJson(const Derived& derived) {
    Json json = Json::object();
    const auto add = [&](const char* key, const auto& value) {
        if (value) {
            json[key] = *value;
        }
    };
    add("layers", derived.layers ? std::optional(*derived.layers - derived.encoderLayers) : std::nullopt);
    add("parameters", derived.parameters);
    add("microbatches", derived.microbatches);
    add("devices", derived.devices);
    add("forward_flops", derived.forwardFlops);
    add("output_shape", derived.outputShape);
    if (derived.layersPerStage) {
        json["layers_per_stage"] = countsJson(*derived.layersPerStage);
    }
    return json;
}

Json lostJson(const LostTime& lost) {
    return {{"ideal", lost.ideal},
            {"imbalance", lost.imbalance},
            {"communication", lost.communication},
            {"recompute", lost.recompute}};
}

/// When the rank works and waits, followed by more.
Json whenJson(const RankAnalysis& rank, const Json& more) {
    Json json{{"compute", rank.compute},
              {"recompute", rank.recompute},
              {"communication", rank.communication},
              {"idle", {{"warmup", rank.idle.warmup}, {"steady", rank.idle.steady}, {"cooldown", rank.idle.cooldown}}}};
    json.update(more);
    return json;
}

Json rankJson(const RankAnalysis& rank, const RankCosts& costs) {
    const StaticMemory& held = costs.staticMemory;
    return whenJson(rank, {{"lost", lostJson(rank.lost)},
                           {"peak_memory", rank.peak.total},
                           {"peak_inflight", rank.peak.inflight},
                           {"fits", rank.fits},
                           {"parameters", costs.parameters},
                           {"memory",
                            {{"weights", held.weights},
                             {"gradients", held.gradients},
                             {"optimizer", held.optimizer},
                             {"other", held.other},
                             {"activations", rank.peak.total - held.total()}}}});
}

/// Null when the scenario has no measured figure.
Json measuredJson(const Evaluation& evaluation) {
    const Measurement& measured = evaluation.scenario.measured.value_or(Measurement());
    Json json;
    if (measured.stepTime) {
        json["step_time"] = *measured.stepTime;
    }
    if (measured.peakMemory) {
        json["peak_memory"] = *measured.peakMemory;
    }
    if (measured.reservedMemory) {
        json["reserved_memory"] = *measured.reservedMemory;
    }
    if (!measured.trace) {
        return json;
    }
    const KeptTrace& trace = *measured.trace;
    const StepSpread spread = stepSpreadOf(trace);
    json["dialect"] = trace.dialect;
    json["replica"] = trace.replica;
    json["step"] = trace.step;
    json["spread"] = {{"steps", spread.steps},
                      {"warmup_steps", trace.warmupSteps},
                      {"fastest", spread.fastest},
                      {"median", spread.median},
                      {"slowest", spread.slowest}};
    json["replayed"] = evaluation.measured.has_value();
    if (evaluation.measured) {
        json["shown_step_time"] = evaluation.measured->analysis.stepTime;
        json["unexplained"] = evaluation.measured->analysis.stepTime - evaluation.analysis.stepTime;
        for (const RankAnalysis& rank : evaluation.measured->analysis.ranks) {
            json["ranks"].push_back(whenJson(rank, {{"unexplained", rank.lost.unexplained}}));
        }
    }
    if (const auto waterfall = waterfallOf(evaluation)) {
        json["waterfall"] = waterfallJson(*waterfall);
    }
    for (const Finding& finding : measuredFindings(evaluation)) {
        json["findings"].push_back({{"kind", nameOf(finding.kind)}, {"message", finding.text}});
    }
    return json;
}

} // namespace

Json diagnosticsJson(const Diagnostics& diagnostics) {
    Json list = Json::array();
    for (const Diagnostic& diagnostic : diagnostics) {
        list.push_back(
            {{"severity", nameOf(diagnostic.severity)}, {"key", diagnostic.key}, {"message", diagnostic.text()}});
    }
    return list;
}

Json bubbleJson(const LostTime& bubble) {
    Json json{{"real", bubble.total()}};
    json.update(lostJson(bubble));
    return json;
}

Json inspectionJson(const Scenario& scenario, const Inspection& inspection) {
    Json json{{"scenario", writeSettings(scenario)},
              {"derived", derivedJson(inspection.derived)},
              {"unpriced", Json::array()},
              {"diagnostics", diagnosticsJson(inspection.diagnostics)}};
    for (const Unpriced& each : unpricedOf(scenario)) {
        json["unpriced"].push_back({{"name", each.name}, {"reason", each.reason}});
    }
    return json;
}

Json resultJson(const Evaluation& evaluation) {
    const Analysis& analysis = evaluation.analysis;
    const Layout& layout = evaluation.layout;
    Json result{{"step_time", analysis.stepTime}, {"fits", analysis.fits}};
    result["units"] = evaluation.costs.units == Units::Physical ? "seconds and GiB" : "as given";
    result["bubble"] = bubbleJson(analysis.bubble);
    result["summary"] = conclusionOf(evaluation);
    result.update(inspectionJson(evaluation.scenario, evaluation));
    result["derived"].update({{"schedule", layout.schedule->name}, {"vpp", layout.vpp()}, {"dp", layout.dp}});
    if (evaluation.costs.memoryLimit) {
        result["derived"]["memory_limit"] = *evaluation.costs.memoryLimit;
    }
    if (const auto budget =
            evaluation.scenario.training.tokenBudget ? budgetOf(evaluation, explain(evaluation)) : std::nullopt) {
        result["budget"] = budgetJson(*budget);
    }
    if (const auto inference = inferenceFiguresOf(evaluation.timeline)) {
        result["inference"] = {{"latency", inference->firstLatency},
                               {"mean_latency", inference->meanLatency},
                               {"max_latency", inference->longestLatency},
                               {"throughput", inference->throughput}};
    }
    if (Json measured = measuredJson(evaluation); !measured.is_null()) {
        result["measured"] = std::move(measured);
    }
    for (std::size_t rank = 0; rank < analysis.ranks.size(); ++rank) {
        result["ranks"].push_back(rankJson(analysis.ranks[rank], evaluation.costs.ranks[rank]));
    }
    return result;
}

Json planJson(const LayerPlan& plan, const Placement& placement) {
    Json json;
    for (const RecomputeMode mode : recomputeModes) {
        std::vector<int> counts;
        for (const StagePlan& stage : plan) {
            counts.push_back(stage[mode]);
        }
        json[std::string(nameOf(mode))] = countsJson(matrixByRank(counts, placement));
    }
    return json;
}

} // namespace bubblescope
