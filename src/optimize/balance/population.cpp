#include "optimize/balance/population.h"

#include "base/parallel_for.h"
#include "optimize/balance/annealer.h"
#include "optimize/balance/level_split.h"
#include "optimize/balance/target_plan.h"

#include <chrono>
#include <cmath>

namespace bubblescope {
namespace {

std::vector<RecomputeRule> expressibleRules(const BalanceOptions& options, const BalanceProblem& problem) {
    const PlanLimits limits = options.target != nullptr ? options.target->limits : PlanLimits();
    if (options.fixedMode) {
        return {{true, options.fixedMode}};
    }
    if (limits.recomputeByStage) {
        return {{limits.selectBesideComm}};
    }
    std::vector<RecomputeRule> rules{
        {true, RecomputeMode::None}, {true, RecomputeMode::Select}, {true, RecomputeMode::Full}};
    if (!options.target->hasPerOperatorRecompute &&
        *problem.start().scenario.training.recompute == RecomputePolicy::PerOperator) {
        // Select then stands for per-operator recompute, which the target lacks.
        std::erase_if(rules, [](const RecomputeRule& rule) { return rule.fixedMode == RecomputeMode::Select; });
    }

    // Each rule costs a start over all layers, so very long stages get a sample of the counts.
    const int perStage = problem.layers() / problem.placement().stages();
    for (int count = 1; limits.firstLayersInFull && count <= perStage; count += 1 + perStage / 256) {
        rules.push_back({true, RecomputeMode::Full, count});
    }
    return rules;
}

std::vector<RecomputeRule> rulesOf(const BalanceOptions& options, const BalanceProblem& problem) {
    std::vector<RecomputeRule> rules = expressibleRules(options, problem);
    for (const RecomputeMode mode : {RecomputeMode::Select, RecomputeMode::Full}) {
        if (options.target == nullptr || options.fixedMode ||
            launchesInMode(problem.start().scenario, *options.target, mode)) {
            continue;
        }
        if (!rules[0].fixedMode) { // A mix of modes could bring it back.
            rules = {{true, RecomputeMode::None}, {true, RecomputeMode::Select}, {true, RecomputeMode::Full}};
        }
        std::erase_if(rules, [&](const RecomputeRule& rule) { return rule.fixedMode == mode; });
    }
    return rules;
}

/// Population annealing: fixed chains cool together, and after each round the worst goes on from the best.
class Population {
public:
    Population(const BalanceProblem& problem, const BalanceOptions& options) : m_problem(problem), m_options(options) {
        // Small problems have few plans, and need less.
        const double size = 1.0 * problem.placement().stages() * (problem.layers() + problem.placement().stages());
        m_budget = options.effort * std::min(5.5e8, 2.5e6 * size);
    }

    PlanOutcome run() {
        const RecomputeRule rule = bestRule();
        std::vector<Annealer> chains;
        for (int seed = 0; seed < chainCount; ++seed) {
            if (auto chain = started(rule, seed)) {
                chains.push_back(std::move(*chain));
            }
        }
        const auto leader = [&]() -> const Annealer& {
            return *std::ranges::min_element(chains, {}, &Annealer::bestScore);
        };
        for (int round = 0; shareDone(round) < 1; ++round) {
            const double temperature = hottest * std::pow(coldest / hottest, shareDone(round));
            const double work = m_options.timeLimit ? std::min(1e7, m_budget) : m_budget / rounds / chainCount;
            parallelFor(chains.size(), [&](std::size_t index) {
                chains[index].run(static_cast<std::int64_t>(work), temperature, m_options.progress);
            });
            if (round % 3 == 2) {
                const auto [best, worst] = std::ranges::minmax_element(chains, {}, &Annealer::score);
                worst->restart(LayerPlan(shareDone(round) > 0.8 ? leader().best().plan : best->plan()));
            }
            const PlanOutcome& best = leader().best();
            m_options.progress.report(std::min(1.0, shareDone(round + 1)),
                                      best.fits()
                                          ? "Best so far: " + formatTime(best.stepTime, m_problem.profile().units)
                                          : "No plan fits yet");
        }
        return leader().best();
    }

private:
    static constexpr int chainCount = 4;
    static constexpr int rounds = 36;
    static constexpr double hottest = 4e-3;
    static constexpr double coldest = 1e-4;

    [[nodiscard]] double shareDone(int round) const {
        if (m_options.timeLimit) {
            return std::chrono::duration<double>(std::chrono::steady_clock::now() - m_began).count() /
                   *m_options.timeLimit;
        }
        return static_cast<double>(round) / rounds;
    }

    /// Even chains start from the user's plan where it has no empty stage, odd ones from level loads.
    [[nodiscard]] std::optional<Annealer> started(RecomputeRule rule, int seed) const {
        const LayerPlan& own = m_problem.start().plan;
        bool usesOwn = seed % 2 == 0;
        for (int stage = 0; stage < std::ssize(own); ++stage) {
            usesOwn &= own[stage].layers() >= m_problem.fewestLayers(stage);
        }
        Annealer chain(m_problem, rule, seed);
        const bool began = (usesOwn && chain.restart(own)) ||
                           chain.restart(planInMode(levelSplit(m_problem.profile(), m_problem.placement().stages()),
                                                    RecomputeMode::None));
        return began ? std::optional(std::move(chain)) : std::nullopt;
    }

    /// Gives each of the target's rules a short run.
    RecomputeRule bestRule() {
        const std::vector<RecomputeRule> rules = rulesOf(m_options, m_problem);
        const double trial = rules.size() > 1 ? m_budget / 2 / static_cast<double>(rules.size()) : 0;
        std::vector<double> scores(rules.size(), std::numeric_limits<double>::infinity());
        parallelFor(rules.size(), [&](std::size_t index) {
            if (auto chain = started(rules[index], 0)) {
                for (const double temperature : {hottest, std::sqrt(hottest * coldest), coldest}) {
                    chain->run(static_cast<std::int64_t>(trial / 3), temperature, m_options.progress);
                }
                scores[index] = chain->bestScore();
            }
        });
        m_budget -= trial * static_cast<double>(rules.size());
        const auto best = std::ranges::min_element(scores);
        if (std::isinf(*best)) {
            refuse(
                "layer_profile",
                "has no recompute mode for all its layers that {} can express. Add one, or balance for any framework.",
                m_options.target != nullptr ? m_options.target->name : "any");
        }
        return rules[best - scores.begin()];
    }

    const BalanceProblem& m_problem;
    const BalanceOptions& m_options;
    double m_budget = 0;
    std::chrono::steady_clock::time_point m_began = std::chrono::steady_clock::now();
};

} // namespace

PlanOutcome annealedPlan(const BalanceProblem& problem, const BalanceOptions& options) {
    return Population(problem, options).run();
}

} // namespace bubblescope
