#pragma once

#include "estimate/constants.h"
#include "evaluate/evaluation.h"
#include "simulate/engine.h"

namespace bubblescope {

struct MeasuredRun {
    std::string name;
    std::string source; ///< Runs of one source share a cluster and a software stack, and so their errors.
    Scenario scenario;
    std::optional<double> stepTime;
    std::optional<double> allocatedMemory; ///< In GiB, on the fullest device, as is the next on the last rank.
    std::optional<double> lastRankMemory;
    bool outOfMemory = false;
    std::string group; ///< Plans of one job share it.
};

/// A run with all that does not depend on the constants.
class PreparedRun {
public:
    /// Refuses a run that cannot be estimated.
    explicit PreparedRun(const MeasuredRun& run);

    [[nodiscard]] double stepTimeWith(const Constants& constants, const Calibration& calibration = {}) const;
    [[nodiscard]] Evaluation evaluationWith(const Constants& constants) const;

private:
    Evaluation m_evaluation;
    Program m_program;
};

} // namespace bubblescope
