#pragma once

#include "evaluate/evaluation.h"

namespace bubblescope {

/// The step that the scenario keeps of a trace, analysed beside its replay. Nothing when it keeps none, or when the
/// order or the costs are no longer the trace's: such a what-if explains nothing of the measured step.
std::optional<Simulation> measuredStepOf(const Evaluation& replay);

/// The scenario with the estimator's costs in place of a trace's.
Scenario withEstimatedCosts(Scenario scenario);

/// Sets Evaluation::prediction beside a measured step, or warns why there is none.
void addPrediction(Evaluation& replay, const EvaluationOptions& options);

/// What KeptTrace::replayWork records.
std::vector<double> workByCell(const StageCosts& costs);
bool hasCostsOfTrace(const Evaluation& evaluation);

} // namespace bubblescope
