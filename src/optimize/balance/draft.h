#pragma once

#include "base/random.h"
#include "optimize/balance/problem.h"

namespace bubblescope {

/// Which mixes of recompute modes a stage may have.
struct RecomputeRule {
    bool selectBesideComm = true;
    /// When set, the first `count` layers of every stage are in this mode and the others in none.
    std::optional<RecomputeMode> fixedMode;
    int count = limits::layers;
};

/// A plan being edited. It keeps its stages' summed costs and its ranks' memory up to date, far more cheaply than
/// a simulation, and picks recompute modes so that each rank just fits.
class Draft {
public:
    Draft(const BalanceProblem& problem, RecomputeRule rule);

    /// Starts over from a plan, whose modes may be any. False if some stage has no mode that all its layers have.
    bool reset(const LayerPlan& plan, Random& random);
    /// Makes a random small change. False if it leads nowhere; revert() then.
    bool mutate(Random& random);
    void commit();
    void revert();

    [[nodiscard]] const LayerPlan& plan() const { return m_now.plan; }
    [[nodiscard]] const std::vector<CellCosts>& cells() const { return m_now.cells; }
    [[nodiscard]] const std::vector<CellCosts>& committedCells() const { return m_committed.cells; }
    [[nodiscard]] const std::vector<double>& excess() const { return m_now.excess; }
    /// Since the last commit, each once.
    [[nodiscard]] const std::vector<int>& changedCells() const { return m_changedCells; }
    /// Stage and memory updates so far.
    [[nodiscard]] std::int64_t work() const { return m_work; }

private:
    struct State {
        LayerPlan plan;
        std::vector<int> firstLayer;
        std::vector<CellCosts> cells;
        std::vector<double> staticMemory; ///< By cell.
        std::vector<double> excess;
    };

    struct ModeChange {
        int stage = -1;
        RecomputeMode from = RecomputeMode::None;
        RecomputeMode to = RecomputeMode::None;
    };

    bool moveLayer(int from, int to, Random& random);
    bool changeRandomMode(Random& random);
    bool change(ModeChange change);
    bool update(int stage);
    bool updateInAnyMode(int stage);
    [[nodiscard]] bool allows(StagePlan stage, RecomputeMode from, RecomputeMode to) const;
    const MemoryMoments::Moment* measure(int rank);
    [[nodiscard]] ModeChange bestChange(int rank, const MemoryMoments::Moment& peak, Random& random) const;
    void refit(int rank, Random& random);
    void refitChangedRanks(Random& random);
    void copyChanges(const State& from, State& to);

    const BalanceProblem& m_problem;
    RecomputeRule m_rule;
    State m_now;
    State m_committed;
    std::vector<int> m_changedCells;
    std::int64_t m_work = 0;
};

} // namespace bubblescope
