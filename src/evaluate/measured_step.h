#pragma once

#include "evaluate/evaluation.h"

namespace bubblescope {

/// The step that the scenario keeps of a trace, analysed beside its replay. Nothing when it keeps none, or when the
/// order or the costs are no longer the trace's: such a what-if explains nothing of the measured step.
std::optional<Simulation> measuredStepOf(const Evaluation& replay);

/// What KeptTrace::replayWork records.
std::vector<double> workByCell(const StageCosts& costs);
bool hasCostsOfTrace(const Evaluation& evaluation);

} // namespace bubblescope
