#include "optimize/balance/lower_bound.h"

#include <glpk.h>

#include <algorithm>
#include <cmath>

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

    std::optional<double> solve(double reached, const Progress& progress) {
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
            const StageCosts costs = solvedCosts(m_lp.get());
            if (engine.stepTime(costs) <= *bound * (1 + 1e-5)) {
                break;
            }
            addPath(m_problem.criticalPath(engine));
        }
        if (bound.value_or(0) <= 0) { // It is zero until a path has been added.
            return std::nullopt;
        }
        return std::max(*bound, boundOfWholeLayers(reached, engine, progress));
    }

private:
    /// What the branching needs. Its budget counts work, so that the same input gives the same bound.
    struct Branching {
        Relaxation& relaxation;
        Engine& engine;
        const Progress& progress;
        double bound = 0;
        std::int64_t workLeft = 0;
    };

    /// Branches on the layers of each stage, best bound first, until that bound is near `reached` or the budget ends.
    double boundOfWholeLayers(double reached, Engine& engine, const Progress& progress) {
        constexpr std::int64_t budget = 3'000'000;
        const int stages = static_cast<int>(m_fixed.size());
        glp_add_cols(m_lp.get(), stages);
        for (int stage = 0; stage < stages; ++stage) { // Each new column is the layers of one stage.
            const int total = timeColumn() + 1 + stage;
            glp_set_col_bnds(m_lp.get(), total, GLP_LO, 0, 0);
            addRow([&](const LayerShare& share) { return share.stage == stage ? 1 : 0; }, -1, GLP_FX, 0, total);
        }
        for (int column = 1; column <= timeColumn() + stages; ++column) {
            glp_set_col_kind(m_lp.get(), column, column == timeColumn() ? GLP_CV : GLP_IV);
        }
        glp_set_col_bnds(m_lp.get(), timeColumn(), GLP_DB, 0, reached / m_timeScale * (1 + 1e-6));
        glp_smcp relaxed;
        glp_init_smcp(&relaxed);
        relaxed.msg_lev = GLP_MSG_OFF;
        relaxed.it_lim = 20'000;
        if (glp_simplex(m_lp.get(), &relaxed) != 0 || glp_get_status(m_lp.get()) != GLP_OPT) {
            return 0;
        }
        Branching branching{*this, engine, progress, 0, budget};
        glp_iocp settings;
        glp_init_iocp(&settings);
        settings.msg_lev = GLP_MSG_OFF;
        settings.bt_tech = GLP_BT_BLB;
        settings.sr_heur = GLP_OFF; // It would accept plans that no path has been tried on.
        settings.cb_func = [](glp_tree* tree, void* state) {
            auto& own = *static_cast<Branching*>(state);
            own.relaxation.steer(tree, own);
        };
        settings.cb_info = &branching;
        const bool isSolved = glp_intopt(m_lp.get(), &settings) == 0 && glp_mip_status(m_lp.get()) == GLP_OPT;
        progress.throwIfCancelled();
        return std::min(reached, (isSolved ? glp_mip_obj_val(m_lp.get()) : branching.bound) * m_timeScale);
    }

    void steer(glp_tree* tree, Branching& state) {
        if (glp_ios_reason(tree) == GLP_ISELECT) {
            const double open = glp_ios_node_bound(tree, glp_ios_best_node(tree));
            state.bound =
                std::max(state.bound,
                         glp_mip_status(m_lp.get()) == GLP_FEAS ? std::min(open, glp_mip_obj_val(m_lp.get())) : open);
        } else if (glp_ios_reason(tree) == GLP_IROWGEN) {
            state.workLeft -= std::ssize(m_problem.program().steps) + std::int64_t{4} * timeColumn() +
                              std::int64_t{10} * glp_get_num_rows(m_lp.get());
            if (state.engine.stepTime(solvedCosts(m_lp.get())) > glp_get_obj_val(m_lp.get()) * m_timeScale * 1.002) {
                addPath(m_problem.criticalPath(state.engine));
            }
        } else if (glp_ios_reason(tree) == GLP_IBRANCH) {
            const auto distanceFromWhole = [&](int column) {
                const double value = glp_get_col_prim(m_lp.get(), column);
                return glp_ios_can_branch(tree, column) != 0 ? std::abs(value - std::round(value)) : 0;
            };
            int best = timeColumn() + 1;
            for (int column = best; column <= glp_get_num_cols(m_lp.get()); ++column) {
                best = distanceFromWhole(column) > distanceFromWhole(best) ? column : best;
            }
            if (distanceFromWhole(best) > 0) {
                glp_ios_branch_upon(tree, best, GLP_NO_BRNCH);
            }
        }
        if (state.workLeft < 0 || state.progress.stop.stop_requested()) {
            glp_ios_terminate(tree);
        }
    }

    [[nodiscard]] int timeColumn() const { return static_cast<int>(m_shares.size()) + 1; }

    /// Beside the shares, a row holds one other column: by default, the time.
    void addRow(const auto& coefficientOf, double ofOther, int type, double bound, int other = 0) {
        std::vector<int> columns{0, other > 0 ? other : timeColumn()};
        std::vector<double> values{0, ofOther};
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
    [[nodiscard]] StageCosts solvedCosts(glp_prob* solved) const {
        const Placement& placement = m_problem.placement();
        const Scenario& scenario = m_problem.start().scenario;
        std::vector<StageLoad> stages = m_fixed;
        for (int index = 0; index < std::ssize(m_shares); ++index) {
            stages[m_shares[index].stage].pass.addLayers(m_shares[index].pass,
                                                         std::max(0.0, glp_get_col_prim(solved, index + 1)));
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

std::optional<double> planLowerBound(const BalanceProblem& problem, double reached, const Progress& progress) {
    // GLPK keeps state for each thread that calls it, until told otherwise.
    const std::shared_ptr<void> environment(nullptr, [](void* /*unused*/) { glp_free_env(); });
    Relaxation relaxation(problem);
    // A stage on two ranks of different speeds has no one cost.
    const bool hasTwoCosts =
        !problem.profile().byRank.empty() && problem.placement().kind() == PlacementKind::Bidirectional;
    return relaxation.isSmallEnough() && !hasTwoCosts ? relaxation.solve(reached, progress) : std::nullopt;
}

} // namespace bubblescope
