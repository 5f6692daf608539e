#include "evaluate/measured_step.h"

#include "setup/idle_settings.h"
#include "trace/measured_rows.h"
#include "trace/step_figures.h"

#include <algorithm>
#include <cmath>

namespace bubblescope {

std::vector<double> workByCell(const StageCosts& costs) {
    std::vector<double> work;
    work.reserve(costs.cells.size());
    for (const CellCosts& cell : costs.cells) {
        work.push_back((cell.forward + cell.backwardInput + cell.backwardWeight).total());
    }
    return work;
}

bool hasCostsOfTrace(const Evaluation& evaluation) {
    const KeptTrace* trace = keptTraceOf(evaluation.scenario);
    return trace != nullptr &&
           std::ranges::equal(workByCell(evaluation.costs), trace->replayWork,
                              [](double now, double then) { return std::abs(now - then) <= 1e-9 * then; });
}

std::optional<Simulation> measuredStepOf(const Evaluation& replay) {
    if (replay.deadlock || !hasCostsOfTrace(replay)) {
        return std::nullopt;
    }
    Timeline timeline = timelineOf(keptTraceOf(replay.scenario)->timeline);
    const auto sameOrder = [](const RankLanes& left, const RankLanes& right) {
        return std::ranges::equal(left.blocks, right.blocks, {}, &Block::action, &Block::action) &&
               left.fusedBackwards == right.fusedBackwards;
    };
    if (timeline.shape != replay.timeline.shape ||
        !std::ranges::equal(timeline.ranks, replay.timeline.ranks, sameOrder)) {
        return std::nullopt;
    }
    Analysis analysis = analyseMeasured(timeline, replay.analysis);
    return Simulation{std::move(timeline), std::move(analysis)};
}

Scenario withEstimatedCosts(Scenario scenario) {
    if (hasPredictionBesideTrace(scenario)) {
        scenario.stages.reset();
        scenario.layerProfile.reset();
        scenario.p2p = {};
    }
    return scenario;
}

void addPrediction(Evaluation& replay, const EvaluationOptions& options) {
    const Scenario& traced = replay.scenario;
    if (!replay.measured && hasPredictionBesideTrace(traced) && (traced.stages || traced.layerProfile)) {
        replay.diagnostics.push_back(warning(
            traced.model ? "model" : "graph",
            "has no effect now, and nor have the cluster and the training settings. This is no longer the traced run, "
            "so there is no prediction, and the figures rest on the trace's costs. Calibrate to the trace to use "
            "both."));
    }
    if (!replay.measured || (!traced.model && !traced.graph) || !traced.measured->hasPhysicalCosts() ||
        *traced.estimator.metric != CostMetric::Time) {
        return;
    }
    Scenario estimated = withEstimatedCosts(traced);
    estimated.measured.reset();
    estimated.annotations = {};
    try {
        auto prediction = std::make_shared<const Evaluation>(
            evaluate(estimated, {std::min(options.detail, TimelineDetail::Blocks), nullptr, options.progress}));
        replay.prediction = prediction->deadlock ? nullptr : std::move(prediction);
    } catch (const Refusal& refusal) {
        replay.diagnostics.push_back(
            warning("measured.trace", "there is no prediction to compare the trace with. {}", refusal.what()));
    }
}

} // namespace bubblescope
