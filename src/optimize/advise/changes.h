#pragma once

#include "evaluate/evaluation.h"

#include <functional>

namespace bubblescope {

/// One thing to try. Of those on one topic, only the best is offered.
struct Change {
    std::string topic;
    std::string title;
    std::function<Scenario(const Scenario&)> apply; ///< It may refuse.
    bool altersTraining = false;                    ///< It changes the numerics or the batch.
};

/// The changes of one setting or two that suit this plan. Each takes one simulation to judge.
std::vector<Change> quickChangesOf(const Evaluation& plan);

} // namespace bubblescope
