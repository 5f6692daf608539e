#include "report/measured_json.h"

#include "evaluate/measured_step.h"
#include "replay/measured_findings.h"

#include <nlohmann/json.hpp>

namespace bubblescope {
namespace {

Json measuredRanksJson(const Analysis& analysis) {
    Json ranks = Json::array();
    for (const RankAnalysis& rank : analysis.ranks) {
        ranks.push_back(
            {{"compute", rank.compute},
             {"recompute", rank.recompute},
             {"communication", rank.communication},
             {"idle", {{"warmup", rank.idle.warmup}, {"steady", rank.idle.steady}, {"cooldown", rank.idle.cooldown}}},
             {"unexplained", rank.lost.unexplained}});
    }
    return ranks;
}

} // namespace

Json measuredJson(const Evaluation& evaluation) {
    const Measurement& measured = evaluation.scenario.measured.value_or(Measurement());
    Json json;
    if (measured.stepTime) {
        json["step_time"] = *measured.stepTime;
    }
    if (measured.peakMemory) {
        json["peak_memory"] = *measured.peakMemory;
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
        json["ranks"] = measuredRanksJson(evaluation.measured->analysis);
    }
    for (const Finding& finding : measuredFindings(evaluation)) {
        json["findings"].push_back({{"kind", nameOf(finding.kind)}, {"message", finding.text}});
    }
    return json;
}

} // namespace bubblescope
