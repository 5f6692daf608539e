#pragma once

#include "evaluate/evaluation.h"

namespace bubblescope {

/// Over the steps that count, which are those after the warm-up.
struct StepSpread {
    int steps = 0;
    double fastest = 0;
    double median = 0;
    double slowest = 0;
    int slowestStep = 0; ///< Its number.
};

StepSpread stepSpreadOf(const KeptTrace& trace);

enum class FindingKind { Replay, Spread, SlowStage, SlowRank, UnevenMicrobatches, Gap };
constexpr EnumNames<6> enumNames(FindingKind) {
    return {"replay", "spread", "slow-stage", "slow-rank", "uneven-microbatches", "gap"};
}

struct Finding {
    FindingKind kind = FindingKind::Replay;
    std::string text;              ///< Plain sentences.
    std::optional<BlockRef> block; ///< Where to look in the measured timeline.
};

/// What stands out in the scenario's trace; empty when it keeps none.
std::vector<Finding> measuredFindings(const Evaluation& evaluation);

} // namespace bubblescope
