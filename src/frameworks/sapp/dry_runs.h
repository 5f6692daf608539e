#pragma once

#include "schedule/layer_plan.h"

#include <map>

namespace bubblescope {

/// One dry run under 1F1B: its layers, and the memory of the stages that were read off.
struct DryRun {
    LayerPlan plan;
    std::map<int, double> memoryByStage;
};

struct DryRuns {
    std::vector<DryRun> runs; ///< All with the same stages and layers. The first has its first and last stage's memory.
    std::optional<int> microbatches;
    double assumedConstant = 0; ///< For runs that cannot tell the constant from the parameters.
};

/// A stage with n layers, n_k of them in mode k, uses constant + n x parameter + in flight x sum(n_k x activation_k).
struct LayerMemory {
    double constant = 0;
    double parameter = 0;
    ByMode<std::optional<double>> activation;
    double head = 0;
    double tail = 0;
    Diagnostics doubts;
};

/// Solves for the middle stages; what is left on the first and last is the head and the tail. Refuses runs that do
/// not determine the figures, and names further dry runs that would.
LayerMemory solveDryRuns(const DryRuns& dryRuns);

/// Further runs whose middle stages make every figure, the constant too, determined. Empty if they already are.
std::vector<LayerPlan> proposeDryRuns(const DryRuns& dryRuns);

} // namespace bubblescope
