#pragma once

#include "optimize/balance/draft.h"

namespace bubblescope {

/// One chain of simulated annealing over plans. It accepts a plan only on its simulated time, but it rejects most
/// without simulating them: recent critical paths bound the step from below.
class Annealer {
public:
    Annealer(const BalanceProblem& problem, RecomputeRule rule, int seed);

    /// Goes on from this plan. False if the rule allows it no modes.
    bool restart(const LayerPlan& plan);
    /// `work` is in about nanoseconds of one core; the temperature is a share of the step time.
    void run(std::int64_t work, double temperature, const Progress& progress);

    [[nodiscard]] const PlanOutcome& best() const { return m_best; }
    /// The step time, plus a penalty that puts every plan over the memory limit behind every plan within it.
    [[nodiscard]] double bestScore() const { return m_bestScore; }
    [[nodiscard]] double score() const { return m_score; }
    [[nodiscard]] const LayerPlan& plan() const { return m_draft.plan(); }

private:
    static constexpr std::size_t pathsKept = 64;
    using ByPath = std::array<double, pathsKept>;

    [[nodiscard]] double penalty(const std::vector<double>& excess) const;
    [[nodiscard]] ByPath pathLengthsOfDraft() const;
    double simulateDraft(ByPath& lengths);

    const BalanceProblem& m_problem;
    Random m_random;
    Draft m_draft;
    Engine m_engine;
    std::vector<ByPath> m_pathCounts; ///< By cell and kind of block.
    ByPath m_pathLengths{};           ///< Under the committed plan.
    std::size_t m_simulations = 0;
    std::int64_t m_work = 0;
    double m_score = 0;
    double m_bestScore = std::numeric_limits<double>::infinity();
    PlanOutcome m_best;
};

} // namespace bubblescope
