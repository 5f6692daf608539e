#include "optimize/balance/lower_bound.h"

#include <glpk.h>

#include <algorithm>

namespace bubblescope {
namespace {

/// One unknown: how many layers of a kind stand on a stage in a mode.
struct LayerShare {
    int stage;
    int kind;
    PassCosts pass;
};

/// A fused block can hide some communication, so a bound must not count that.
PassCosts leastCosts(PassCosts pass, bool fuses) {
    for (BlockCost* block : {&pass.forward, &pass.backwardInput, &pass.backwardWeight}) {
        *block = {block->total() - (fuses ? block->hideable : 0)};
    }
    pass.forwardWorkspace = pass.backwardWorkspace = pass.attentionShare = 0;
    return pass;
}

/// Minimises the longest path through the order. Paths are added as constraints only once a solution violates them.
class Relaxation {
public:
    explicit Relaxation(const BalanceProblem& problem)
        : m_problem(problem), m_timeScale(problem.start().analysis.stepTime) {
        const LayerProfile& profile = problem.profile();
        const Placement& placement = problem.placement();
        const bool fuses = std::ranges::any_of(problem.program().slotTable,
                                               [](const Slot& slot) { return slot.role == Slot::Role::FusedBlock; });
        m_fixed.resize(placement.stages());
        for (int stage = 0; stage < placement.stages(); ++stage) {
            const StageLoad ends = *problem.loadOf(stage, 0, {});
            m_fixed[stage] = {{leastCosts(ends.pass, fuses)}, ends.staticMemory};
            for (int index = 0; index < std::ssize(profile.kinds) * std::ssize(recomputeModes) && isSmallEnough();
                 ++index) {
                const int kind = index / static_cast<int>(recomputeModes.size());
                if (const auto& pass = profile.onStage(stage).kinds[kind].modes.values[index % recomputeModes.size()]) {
                    m_shares.push_back({stage, kind, leastCosts(*pass, fuses)});
                }
            }
        }
    }

    [[nodiscard]] bool isSmallEnough() const { return m_shares.size() <= 12'000; }

    std::optional<double> solve(const Progress& progress) {
        glp_add_cols(m_lp.get(), timeColumn());
        for (int column = 1; column <= timeColumn(); ++column) {
            glp_set_col_bnds(m_lp.get(), column, GLP_LO, 0, 0);
        }
        glp_set_obj_coef(m_lp.get(), timeColumn(), 1);
        addLayerCounts();
        addMemoryLimits();
        glp_smcp settings;
        glp_init_smcp(&settings);
        settings.msg_lev = GLP_MSG_OFF;
        settings.meth = GLP_DUALP;
        settings.it_lim = 20'000;
        Engine engine(m_problem.program());
        std::optional<double> bound;
        // Each solution is a valid bound already, so the rounds may end at any time.
        const std::size_t rounds =
            std::clamp<std::size_t>(40'000'000 / (1000 * m_shares.size() + m_problem.program().steps.size()), 8, 300);
        for (std::size_t round = 0; round < rounds; ++round) {
            progress.throwIfCancelled();
            if (glp_simplex(m_lp.get(), &settings) != 0 || glp_get_status(m_lp.get()) != GLP_OPT) {
                break;
            }
            bound = glp_get_obj_val(m_lp.get()) * m_timeScale;
            const StageCosts costs = solvedCosts();
            if (engine.stepTime(costs) <= *bound * (1 + 1e-5)) {
                break;
            }
            addPath(m_problem.criticalPath(engine));
        }
        return bound > 0.0 ? bound : std::nullopt; // It is zero until a path has been added.
    }

private:
    [[nodiscard]] int timeColumn() const { return static_cast<int>(m_shares.size()) + 1; }

    void addRow(const auto& coefficientOf, double ofTime, int type, double bound) {
        std::vector<int> columns{0, timeColumn()};
        std::vector<double> values{0, ofTime};
        for (int index = 0; index < std::ssize(m_shares); ++index) {
            columns.push_back(index + 1);
            values.push_back(coefficientOf(m_shares[index]));
        }
        const int row = glp_add_rows(m_lp.get(), 1);
        glp_set_mat_row(m_lp.get(), row, static_cast<int>(columns.size()) - 1, columns.data(), values.data());
        glp_set_row_bnds(m_lp.get(), row, type, bound, bound);
    }

    void addLayerCounts() {
        for (int kind = 0; kind < std::ssize(m_problem.profile().kinds); ++kind) {
            addRow([&](const LayerShare& share) { return share.kind == kind ? 1 : 0; }, 0, GLP_FX,
                   static_cast<double>(std::ranges::count(m_problem.profile().body, kind)));
        }
        for (int stage = 0; stage < std::ssize(m_fixed); ++stage) {
            addRow([&](const LayerShare& share) { return share.stage == stage ? 1 : 0; }, 0, GLP_LO,
                   m_problem.fewestLayers(stage));
        }
    }

    void addMemoryLimits() {
        const StageCosts& costs = m_problem.start().costs;
        const Placement& placement = m_problem.placement();
        if (costs.memoryLimit.value_or(0) <= 0) {
            return;
        }
        const double limit = *costs.memoryLimit;
        for (int rank = 0; rank < placement.ranks(); ++rank) {
            for (const auto& moment : m_problem.momentsOf(rank).moments()) {
                const auto memoryOf = [&](int stage, const PassCosts& pass, double staticMemory) {
                    const int cell = placement.cellOn(rank, stage);
                    if (placement.rankOfCell(cell) != rank || placement.stageOfCell(cell) != stage) {
                        return 0.0;
                    }
                    return (staticMemory + moment.heldBy(placement.chunkOfCell(cell), pass)) / limit;
                };
                double room = (*costs.allocatable(rank) - m_problem.memoryOffset(rank)) / limit;
                for (int stage = 0; stage < std::ssize(m_fixed); ++stage) {
                    room -= memoryOf(stage, m_fixed[stage].pass, m_fixed[stage].staticMemory);
                }
                if (moment.kind != ActionKind::Forward || m_problem.start().layout.shape.forwardOnly) {
                    addRow(
                        [&](const LayerShare& share) {
                            return memoryOf(share.stage, share.pass,
                                            m_problem.profile().kinds[share.kind].staticMemory.total());
                        },
                        0, GLP_UP, room);
                }
            }
        }
    }

    void addPath(const PathCounts& path) {
        const Placement& placement = m_problem.placement();
        std::vector<std::array<double, 3>> byStage(m_fixed.size());
        for (int cell = 0; cell < placement.cells(); ++cell) {
            auto& counts = byStage[placement.stageOfCell(cell)];
            std::ranges::transform(counts, path.blocks[cell], counts.begin(), std::plus());
        }
        const auto timeOf = [&](int stage, const PassCosts& pass) {
            return (byStage[stage][0] * pass.forward.compute + byStage[stage][1] * pass.backwardInput.compute +
                    byStage[stage][2] * pass.backwardWeight.compute) /
                   m_timeScale;
        };
        double fixedTime = path.transferTime / m_timeScale;
        for (int stage = 0; stage < std::ssize(m_fixed); ++stage) {
            fixedTime += timeOf(stage, m_fixed[stage].pass);
        }
        addRow([&](const LayerShare& share) { return -timeOf(share.stage, share.pass); }, 1, GLP_LO, fixedTime);
    }

    /// Without gradient reduction and the optimiser step, which only add time.
    [[nodiscard]] StageCosts solvedCosts() const {
        const Placement& placement = m_problem.placement();
        const Scenario& scenario = m_problem.start().scenario;
        std::vector<StageLoad> stages = m_fixed;
        for (int index = 0; index < std::ssize(m_shares); ++index) {
            stages[m_shares[index].stage].pass.addLayers(m_shares[index].pass,
                                                         std::max(0.0, glp_get_col_prim(m_lp.get(), index + 1)));
        }
        StageCosts costs{.ranks = std::vector<RankCosts>(placement.ranks()),
                         .transferTimes = m_problem.start().costs.transferTimes};
        if (!scenario.p2p.time &&
            (costSourceOf(scenario) == CostSource::Graph || *scenario.estimator.p2p == TransferCost::Manual)) {
            costs.transferTimes.clear(); // They depend on the plan.
        }
        for (int cell = 0; cell < placement.cells(); ++cell) {
            costs.cells.push_back(stages[placement.stageOfCell(cell)].pass);
        }
        return costs;
    }

    const BalanceProblem& m_problem;
    double m_timeScale;
    std::vector<StageLoad> m_fixed; ///< The head and the tail, by stage.
    std::vector<LayerShare> m_shares;
    std::unique_ptr<glp_prob, void (*)(glp_prob*)> m_lp{glp_create_prob(), glp_delete_prob};
};

} // namespace

std::optional<double> planLowerBound(const BalanceProblem& problem, const Progress& progress) {
    // GLPK keeps state for each thread that calls it, until told otherwise.
    const std::shared_ptr<void> environment(nullptr, [](void* /*unused*/) { glp_free_env(); });
    Relaxation relaxation(problem);
    // A stage on two ranks of different speeds has no one cost.
    const bool hasTwoCosts =
        !problem.profile().byRank.empty() && problem.placement().kind() == PlacementKind::Bidirectional;
    return relaxation.isSmallEnough() && !hasTwoCosts ? relaxation.solve(progress) : std::nullopt;
}

} // namespace bubblescope
