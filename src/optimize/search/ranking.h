#pragma once

#include "optimize/search/bounds.h"

namespace bubblescope {

/// One layout with one layer split.
struct Candidate {
    const Sizing* sizing = nullptr;
    const PipelineChoice* pipeline = nullptr;
    const RecomputeChoice* recompute = nullptr;
    std::vector<int> layersByStage;
    LayoutBound figures; ///< Bounds until it is simulated.
};

/// The layouts worth showing: the fastest few, one for each combination of sizes and schedule, and the Pareto front
/// of time against memory near the fastest.
class Ranking {
public:
    explicit Ranking(int fastest) : m_fastest(fastest) {}

    /// Whether any layout with these figures or worse could be kept.
    [[nodiscard]] bool couldKeep(LayoutBound bound) const;
    [[nodiscard]] bool couldKeep(const Candidate& bounded) const;
    void add(const Candidate& simulated);

    /// Fastest first.
    [[nodiscard]] const std::vector<Candidate>& kept() const { return m_kept; }

private:
    [[nodiscard]] bool couldJoinFront(LayoutBound bound) const;

    int m_fastest;
    double m_slowestRanked = std::numeric_limits<double>::infinity();
    std::vector<Candidate> m_kept;
};

} // namespace bubblescope
