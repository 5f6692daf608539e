#pragma once

#include "simulate/timeline.h"

namespace bubblescope {

/// When a rank is idle.
struct IdleTime {
    double warmup = 0;
    double steady = 0;
    double cooldown = 0;

    [[nodiscard]] double total() const { return warmup + steady + cooldown; }
};

/// Why time is lost. Imbalance is negative on a rank that carries more than its share.
struct LostTime {
    double ideal = 0;
    double imbalance = 0;
    double communication = 0;
    double recompute = 0;
    double unexplained = 0; ///< Of a measured step only: what its replay does not account for.

    [[nodiscard]] double total() const { return ideal + imbalance + communication + recompute + unexplained; }
};

struct MemoryPeak {
    double total = 0; ///< Allocated: static memory, activations and workspace.
    int inflight = 0; ///< The most (stage, micro-batch) pairs held at once.
};

/// compute + recompute + communication + idle = step time = compute + lost.
struct RankAnalysis {
    double compute = 0;
    double recompute = 0;
    double communication = 0;
    IdleTime idle;
    LostTime lost;
    MemoryPeak peak;
    bool fits = true;
};

struct Analysis {
    double stepTime = 0;
    bool fits = true;
    LostTime bubble; ///< As shares of useful work; total() is the real bubble.
    std::vector<RankAnalysis> ranks;

    /// The real bubble as a share of the step instead.
    [[nodiscard]] double bubbleShareOfStep() const { return bubble.total() / (1 + bubble.total()); }
    [[nodiscard]] double peakMemory() const;
    [[nodiscard]] int fullestRank() const;
};

/// A measured step's own "when", with its replay's "why" and memory. The difference is unexplained.
Analysis analyseMeasured(const Timeline& measured, const Analysis& replay);

} // namespace bubblescope
