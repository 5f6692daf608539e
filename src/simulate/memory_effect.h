#pragma once

#include "schedule/action.h"
#include "simulate/stage_costs.h"

#include <algorithm>

namespace bubblescope {

/// What one action does to its rank's memory.
struct MemoryEffect {
    double taken = 0;     ///< When it starts.
    double workspace = 0; ///< On top, while it runs.
    double freed = 0;     ///< When it ends.
};

/// On a single stage, a fused pair runs layer by layer: the forward takes what its backward has just freed.
constexpr bool takesAfterItsBackward(Action action, int stages) {
    return action.fused && stages == 1;
}

/// The only copy of this rule, for an action that runs `share` of a micro-batch.
constexpr MemoryEffect effectOf(const PassCosts& pass, ActionKind kind, double share = 1, bool forwardOnly = false) {
    const double held = pass.activationMemory * share;
    const double untilWeight = pass.weightGradientMemory * share;
    switch (kind) {
    case ActionKind::Forward:
        return {held, pass.forwardWorkspace * share, forwardOnly ? held : 0};
    case ActionKind::Backward:
        return {0, pass.backwardWorkspace * share, held};
    case ActionKind::BackwardInput:
        // With full recompute it can leave more for W than F took.
        return {0, std::max(pass.backwardWorkspace, pass.weightGradientMemory - pass.activationMemory) * share,
                held - untilWeight};
    default:
        return {0, 0, kind == ActionKind::BackwardWeight ? untilWeight : 0};
    }
}

} // namespace bubblescope
