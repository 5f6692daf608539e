#include "optimize/balance/annealer.h"

#include <cmath>

namespace bubblescope {
namespace {

constexpr std::array blocksOfCell{&PassCosts::forward, &PassCosts::backwardInput, &PassCosts::backwardWeight};

} // namespace

Annealer::Annealer(const BalanceProblem& problem, RecomputeRule rule, int seed)
    : m_problem(problem), m_random(seed), m_draft(problem, rule), m_engine(problem.program()),
      m_pathCounts(blocksOfCell.size() * problem.placement().cells()) {}

double Annealer::penalty(const std::vector<double>& excess) const {
    double worst = 0;
    double sum = 0;
    for (const double over : excess) {
        worst = std::max(worst, over);
        sum += std::max(0.0, over);
    }
    const Evaluation& start = m_problem.start();
    const double memory = std::max(start.costs.memoryLimit.value_or(0), 1e-3 * start.analysis.peakMemory());
    return worst > 0 ? start.analysis.stepTime * (m_problem.placement().ranks() * 100 + 3 * (worst + sum / 4) / memory)
                     : 0;
}

Annealer::ByPath Annealer::pathLengthsOfDraft() const {
    ByPath lengths = m_pathLengths;
    for (const int cell : m_draft.changedCells()) {
        for (std::size_t kind = 0; kind < blocksOfCell.size(); ++kind) {
            const double change = (m_draft.cells()[cell].*blocksOfCell[kind]).total() -
                                  (m_draft.committedCells()[cell].*blocksOfCell[kind]).total();
            const ByPath& counts = m_pathCounts[cell * blocksOfCell.size() + kind];
            for (std::size_t path = 0; path < pathsKept; ++path) {
                lengths[path] += change * counts[path];
            }
        }
    }
    return lengths;
}

double Annealer::simulateDraft(ByPath& lengths) {
    PlanOutcome outcome = m_problem.outcomeOf(m_draft.plan(), m_engine);
    m_work += 3 * std::ssize(m_problem.program().steps) + 20 * m_problem.layers() + 150 * m_problem.placement().cells();
    if (outcome.stepTime > std::ranges::max(lengths) * (1 + 1e-9)) {
        const PathCounts path = m_problem.criticalPath(m_engine);
        const std::size_t slot = m_simulations++ % pathsKept;
        for (std::size_t index = 0; index < m_pathCounts.size(); ++index) {
            m_pathCounts[index][slot] = path.blocks[index / blocksOfCell.size()][index % blocksOfCell.size()];
        }
        lengths[slot] = outcome.stepTime;
        m_pathLengths[slot] =
            outcome.stepTime - path.blockTime(m_draft.cells()) + path.blockTime(m_draft.committedCells());
    }
    const double score = outcome.stepTime + penalty(outcome.excess);
    if (score < m_bestScore * (1 - 1e-12)) {
        m_bestScore = score;
        m_best = std::move(outcome);
    }
    return score;
}

bool Annealer::restart(const LayerPlan& plan) {
    if (!m_draft.reset(plan, m_random)) {
        return false;
    }
    std::ranges::fill(m_pathCounts, ByPath{});
    m_pathLengths = {};
    ByPath lengths{};
    m_score = simulateDraft(lengths);
    return true;
}

void Annealer::run(std::int64_t work, double temperature, const Progress& progress) {
    const auto spent = [&] { return m_work + 45 * m_draft.work(); };
    const double scale = temperature * m_best.stepTime;
    for (const std::int64_t until = spent() + work; spent() < until;) {
        progress.throwIfCancelled();
        m_work += 150 + 2 * m_problem.placement().cells();
        const double acceptable = m_score - scale * std::log(1 - m_random.unit());
        const double overLimit =
            m_draft.mutate(m_random) ? penalty(m_draft.excess()) : std::numeric_limits<double>::infinity();
        if (overLimit < acceptable) {
            ByPath lengths = pathLengthsOfDraft();
            m_work += 80 * std::ssize(m_draft.changedCells());
            if (const double score =
                    std::ranges::max(lengths) + overLimit <= acceptable ? simulateDraft(lengths) : 2 * acceptable;
                score <= acceptable) {
                m_score = score;
                m_pathLengths = lengths;
                m_draft.commit();
            }
        }
        m_draft.revert();
    }
}

} // namespace bubblescope
