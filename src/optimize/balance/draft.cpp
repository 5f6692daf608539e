#include "optimize/balance/draft.h"

#include <utility>

namespace bubblescope {
namespace {

/// The mode of a random layer of the stage.
RecomputeMode someModeOf(const StagePlan& stage, Random& random) {
    return stage.modeOfLayer(random.below(stage.layers()));
}

StagePlan allInMode(int layers, RecomputeMode mode, int count) {
    StagePlan stage;
    stage[mode] = std::min(layers, count);
    stage[RecomputeMode::None] += layers - stage[mode];
    return stage;
}

} // namespace

Draft::Draft(const BalanceProblem& problem, RecomputeRule rule) : m_problem(problem), m_rule(rule) {
    const Placement& placement = problem.placement();
    m_now.cells.resize(placement.cells());
    m_now.staticMemory.resize(placement.cells());
    m_now.excess.resize(placement.ranks());
}

bool Draft::reset(const LayerPlan& plan, Random& random) {
    m_now.plan = plan;
    m_now.firstLayer.assign(1, 0);
    for (int stage = 0; stage < std::ssize(plan); ++stage) {
        m_now.firstLayer.push_back(m_now.firstLayer.back() + plan[stage].layers());
        if (!m_rule.selectBesideComm && plan[stage][RecomputeMode::Select] > 0) {
            m_now.plan[stage][RecomputeMode::Select] += std::exchange(m_now.plan[stage][RecomputeMode::Comm], 0);
        }
        if (!updateInAnyMode(stage)) {
            return false;
        }
    }
    refitChangedRanks(random);
    m_committed = m_now;
    m_changedCells.clear();
    return true;
}

bool Draft::update(int stage) {
    ++m_work;
    StagePlan& plan = m_now.plan[stage];
    if (m_rule.fixedMode) {
        plan = allInMode(plan.layers(), *m_rule.fixedMode, m_rule.count);
    }
    const auto load = m_problem.loadOf(stage, m_now.firstLayer[stage], plan);
    for (const int cell : m_problem.placement().cellsOfStage(stage)) {
        if (cell >= 0 && std::ranges::find(m_changedCells, cell) == m_changedCells.end()) {
            m_changedCells.push_back(cell);
        }
        if (cell >= 0 && load) {
            m_now.cells[cell] = load->pass;
            m_now.staticMemory[cell] = load->staticMemory;
        }
    }
    return load.has_value();
}

bool Draft::updateInAnyMode(int stage) {
    return update(stage) || std::ranges::any_of(recomputeModes, [&](RecomputeMode mode) {
               m_now.plan[stage] = allInMode(m_now.plan[stage].layers(), mode, limits::layers);
               return update(stage);
           });
}

bool Draft::allows(StagePlan stage, RecomputeMode from, RecomputeMode to) const {
    --stage[from];
    ++stage[to];
    return from != to && stage[from] >= 0 &&
           (m_rule.selectBesideComm || stage[RecomputeMode::Select] == 0 || stage[RecomputeMode::Comm] == 0);
}

bool Draft::change(ModeChange change) {
    StagePlan& stage = m_now.plan[change.stage];
    --stage[change.from];
    ++stage[change.to];
    if (update(change.stage)) {
        return true;
    }
    ++stage[change.from];
    --stage[change.to];
    return false;
}

const MemoryMoments::Moment* Draft::measure(int rank) {
    const Placement& placement = m_problem.placement();
    const auto peak = m_problem.momentsOf(rank).peak(m_now.cells);
    double memory = m_problem.memoryOffset(rank) + peak.activations;
    for (int chunk = 0; chunk < placement.chunks(); ++chunk) {
        memory += m_now.staticMemory[placement.cellAt(chunk, rank)];
    }
    m_work += 1 + placement.chunks() * std::ssize(m_problem.momentsOf(rank).moments()) / 16;
    m_now.excess[rank] = m_problem.start().costs.excess(memory, rank);
    return peak.moment;
}

/// Over the limit: the change that frees memory most cheaply. Under it: the one that saves most time for its memory
/// and still fits. Some noise lets the search reach the mixes that a greedy choice misses.
Draft::ModeChange Draft::bestChange(int rank, const MemoryMoments::Moment& peak, Random& random) const {
    const Placement& placement = m_problem.placement();
    const StageCosts& costs = m_problem.start().costs;
    const double excess = costs.memoryLimit ? m_now.excess[rank] / (1 + costs.reserve.share) : -1e300;
    ModeChange best;
    double bestScore = 0;
    for (int chunk = 0; chunk < placement.chunks(); ++chunk) {
        const int stage = placement.stageOfCell(placement.cellAt(chunk, rank));
        const StagePlan& plan = m_now.plan[stage];
        if (plan.layers() == 0) {
            continue;
        }
        const auto& modes = m_problem.kindOfLayer(m_now.firstLayer[stage] + random.below(plan.layers())).modes;
        for (int pair = 0; pair < 25; ++pair) {
            const RecomputeMode from = recomputeModes[pair / 5];
            const RecomputeMode to = recomputeModes[pair % 5];
            if (plan[from] == 0 || !modes[from] || !modes[to] || !allows(plan, from, to)) {
                continue;
            }
            const double time = modes[to]->totalTime() - modes[from]->totalTime();
            const double memory = peak.heldBy(chunk, *modes[to]) - peak.heldBy(chunk, *modes[from]);
            if (excess > 0 ? memory >= 0 : time >= 0 || memory > -excess) {
                continue;
            }
            const double worth =
                excess > 0 ? std::min(-memory, excess) / std::max(time, 1e-150) : -time / std::max(memory, 1e-150);
            if (const double score = worth * (0.5 + random.unit()); score > bestScore) {
                bestScore = score;
                best = {stage, from, to};
            }
        }
    }
    return best;
}

void Draft::refit(int rank, Random& random) {
    const MemoryMoments::Moment* peak = measure(rank);
    for (int changes = 0; !m_rule.fixedMode && peak != nullptr && changes < 8 * m_problem.layers(); ++changes) {
        const bool fitted = m_now.excess[rank] <= 0;
        const ModeChange best = bestChange(rank, *peak, random);
        m_work += m_problem.placement().chunks();
        if (best.stage < 0 || !change(best)) {
            return;
        }
        peak = measure(rank);
        if (fitted && m_now.excess[rank] > 0) {
            change({best.stage, best.to, best.from});
            measure(rank);
            return;
        }
    }
}

void Draft::refitChangedRanks(Random& random) {
    const Placement& placement = m_problem.placement();
    const std::size_t changed = m_changedCells.size();
    for (std::size_t index = 0; index < changed; ++index) {
        const int rank = placement.rankOfCell(m_changedCells[index]);
        if (std::none_of(m_changedCells.begin(), m_changedCells.begin() + index,
                         [&](int cell) { return placement.rankOfCell(cell) == rank; })) {
            refit(rank, random);
        }
    }
    if (placement.kind() == PlacementKind::Bidirectional) {
        // Refitting one rank also changed the copies on its mirror.
        for (const int cell : m_changedCells) {
            measure(placement.rankOfCell(cell));
        }
    }
}

bool Draft::moveLayer(int from, int to, Random& random) {
    if (from == to || m_now.plan[from].layers() <= m_problem.fewestLayers(from)) {
        return false;
    }
    const RecomputeMode mode = someModeOf(m_now.plan[from], random);
    --m_now.plan[from][mode];
    ++m_now.plan[to][m_now.plan[to].layers() > 0 ? someModeOf(m_now.plan[to], random) : mode];
    for (int stage = std::min(from, to) + 1; stage <= std::max(from, to); ++stage) {
        m_now.firstLayer[stage] += from < to ? -1 : 1;
    }
    bool valid = updateInAnyMode(from) && updateInAnyMode(to);
    for (int stage = std::min(from, to) + 1; valid && !m_problem.hasOneKind() && stage < std::max(from, to); ++stage) {
        valid = updateInAnyMode(stage);
    }
    return valid;
}

bool Draft::changeRandomMode(Random& random) {
    const int stage = random.below(m_problem.placement().stages());
    const StagePlan& plan = m_now.plan[stage];
    if (plan.layers() == 0) {
        return false;
    }
    const RecomputeMode from = someModeOf(plan, random);
    const RecomputeMode to = recomputeModes[random.below(recomputeModes.size())];
    bool changed = false;
    for (int count = random.chance(0.7) ? 1 : random.between(1, plan[from]); count > 0 && allows(plan, from, to);
         --count) {
        changed |= change({stage, from, to});
    }
    return changed;
}

bool Draft::mutate(Random& random) {
    const Placement& placement = m_problem.placement();
    const int stages = placement.stages();
    const auto onSameRank = [&](int stage) {
        return placement.stageOfCell(
            placement.cellAt(random.below(placement.chunks()), placement.rankOfCell(placement.cellOfStage(stage))));
    };
    const int from = random.below(stages);
    const int to = random.chance(0.3) ? std::clamp(from + random.between(-2, 2), 0, stages - 1) : random.below(stages);
    const double choice = random.unit();
    bool valid = false;
    if (choice < 0.3 && !m_rule.fixedMode) {
        valid = changeRandomMode(random);
    } else if (choice < 0.5 && placement.chunks() > 1) {
        valid = moveLayer(from, onSameRank(from), random);
    } else if (choice < 0.7) {
        // Two ranks trade a layer, or one passes a layer on, so that a load may stay level.
        valid = moveLayer(from, to, random) &&
                moveLayer(onSameRank(to), random.chance(0.5) ? onSameRank(from) : random.below(stages), random);
    } else {
        valid = moveLayer(from, to, random);
    }
    if (valid) {
        refitChangedRanks(random);
    }
    return valid && std::ranges::any_of(m_changedCells, [&](int cell) {
               const int stage = placement.stageOfCell(cell);
               return m_now.plan[stage] != m_committed.plan[stage];
           });
}

void Draft::copyChanges(const State& from, State& to) {
    if (m_changedCells.empty()) {
        return;
    }
    to.plan = from.plan;
    to.firstLayer = from.firstLayer;
    to.excess = from.excess;
    for (const int cell : m_changedCells) {
        to.cells[cell] = from.cells[cell];
        to.staticMemory[cell] = from.staticMemory[cell];
    }
    m_changedCells.clear();
}

void Draft::commit() {
    copyChanges(m_now, m_committed);
}

void Draft::revert() {
    copyChanges(m_committed, m_now);
}

} // namespace bubblescope
