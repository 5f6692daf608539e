#include "frameworks/sapp/dry_runs.h"

#include "base/least_squares.h"
#include "base/text.h"
#include "base/units.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace bubblescope {
namespace {

/// The unknowns are the parameter memory, one activation for each mode in use, and last the constant.
class MemoryEquations {
public:
    explicit MemoryEquations(const DryRuns& dryRuns)
        : m_dryRuns(dryRuns), m_stages(static_cast<int>(dryRuns.runs[0].plan.size())) {
        for (const RecomputeMode mode : recomputeModes) {
            const auto uses = [&](const DryRun& run) {
                return std::ranges::any_of(run.memoryByStage,
                                           [&](const auto& read) { return run.plan[read.first][mode] > 0; });
            };
            if (std::ranges::any_of(dryRuns.runs, uses)) {
                m_modes.push_back(mode);
            }
        }
    }

    [[nodiscard]] const std::vector<RecomputeMode>& modes() const { return m_modes; }
    [[nodiscard]] int unknowns() const { return static_cast<int>(m_modes.size()) + 2; }

    [[nodiscard]] std::vector<double> rowOf(const StagePlan& plan, int stage, int stages) const {
        const int inflight = std::min(stages - stage, m_dryRuns.microbatches.value_or(stages));
        std::vector<double> row{static_cast<double>(plan.layers())};
        for (const RecomputeMode mode : m_modes) {
            row.push_back(static_cast<double>(inflight) * plan[mode]);
        }
        row.push_back(1);
        return row;
    }

    [[nodiscard]] LinearSystem ofMiddleStages() const {
        LinearSystem system;
        for (const DryRun& run : m_dryRuns.runs) {
            for (const auto& [stage, memory] : run.memoryByStage) {
                if (stage > 0 && stage + 1 < m_stages) {
                    system.add(rowOf(run.plan[stage], stage, m_stages), memory);
                }
            }
        }
        return system;
    }

    [[nodiscard]] double remainder(const DryRun& run, int stage, const std::vector<double>& solution) const {
        const std::vector<double> row = rowOf(run.plan[stage], stage, m_stages);
        return run.memoryByStage.at(stage) - std::inner_product(row.begin(), row.end(), solution.begin(), 0.0);
    }

private:
    const DryRuns& m_dryRuns;
    int m_stages;
    std::vector<RecomputeMode> m_modes;
};

int layersOf(const LayerPlan& plan) {
    return std::accumulate(plan.begin(), plan.end(), 0,
                           [](int sum, const StagePlan& stage) { return sum + stage.layers(); });
}

/// A stage's layers, all in one mode, that add to what `known` can tell apart.
std::optional<StagePlan> tellingStage(const MemoryEquations& equations, LinearSystem& known, int stage, int stages,
                                      int even, int most) {
    const int rank = known.rank();
    for (const int layers : {even, even - 1, even + 1}) {
        for (const RecomputeMode mode : equations.modes()) {
            StagePlan plan;
            plan[mode] = layers;
            LinearSystem extended = known;
            extended.add(equations.rowOf(plan, stage, stages), 0);
            if (layers > 0 && layers <= most && extended.rank() > rank) {
                known = std::move(extended);
                return plan;
            }
        }
    }
    return std::nullopt;
}

/// In MindFormers' keys, where every count starts at the stage's first layer.
std::string describeDryRun(const LayerPlan& plan) {
    using enum RecomputeMode;
    const int even = layersOf(plan) / static_cast<int>(plan.size());
    std::array<std::vector<int>, 4> lists;
    for (const StagePlan& stage : plan) {
        lists[0].push_back(stage.layers() - even);
        lists[1].push_back(stage[Full]);
        lists[2].push_back(stage[Select] + stage[Both]);
        lists[3].push_back(stage[Comm] + stage[Both]);
    }
    return fmt::format(
        "pipeline_num: {}, offset: [{}], recompute: [{}], select_recompute: [{}], select_comm_recompute: [{}]",
        plan.size(), fmt::join(lists[0], ","), fmt::join(lists[1], ","), fmt::join(lists[2], ","),
        fmt::join(lists[3], ","));
}

std::string proposalText(const DryRuns& dryRuns) {
    const std::vector<LayerPlan> plans = proposeDryRuns(dryRuns);
    if (plans.empty()) {
        return "Make dry runs with at least 4 stages, 2 layers a stage and as many micro-batches as stages.";
    }
    std::string text =
        fmt::format("Add the middle stages' memory of {}:", plans.size() == 1 ? "this dry run" : "these dry runs");
    for (const LayerPlan& plan : plans) {
        text += "\n  " + describeDryRun(plan);
    }
    return text;
}

void addDoubts(const LinearSystem& system, const std::vector<double>& solution, LayerMemory& memory) {
    constexpr double tolerated = 0.05;
    double worst = 0;
    for (std::size_t row = 0; row < system.rows.size(); ++row) {
        const double fitted = std::inner_product(solution.begin(), solution.end(), system.rows[row].begin(), 0.0);
        worst = std::max(worst, std::abs(fitted / system.values[row] - 1));
    }
    if (worst > tolerated) {
        memory.doubts.push_back(warning("layer_profile",
                                        "the dry runs disagree: the best fit misses one stage by {}. "
                                        "Check that they are of one model and layout.",
                                        formatPercent(worst)));
    }
}

} // namespace

std::vector<LayerPlan> proposeDryRuns(const DryRuns& dryRuns) {
    const MemoryEquations equations(dryRuns);
    LinearSystem known = equations.ofMiddleStages();
    const int stages = static_cast<int>(dryRuns.runs[0].plan.size());
    const int layers = layersOf(dryRuns.runs[0].plan);
    std::vector<LayerPlan> plans;
    for (int rank = known.rank(); rank < equations.unknowns();) {
        LayerPlan& plan = plans.emplace_back(stages);
        int left = layers;
        for (int stage = 1; stage + 1 < stages; ++stage) {
            const int most = left - (stages - stage); // Every other stage keeps a layer.
            plan[stage][equations.modes().front()] = std::max(0, std::min(layers / stages, most));
            if (known.rank() < equations.unknowns()) {
                plan[stage] =
                    tellingStage(equations, known, stage, stages, layers / stages, most).value_or(plan[stage]);
            }
            left -= plan[stage].layers();
        }
        plan.front()[equations.modes().front()] = left / 2;
        plan.back()[equations.modes().front()] = left - left / 2;
        if (std::exchange(rank, known.rank()) == known.rank()) {
            return {};
        }
    }
    return plans;
}

LayerMemory solveDryRuns(const DryRuns& dryRuns) {
    const MemoryEquations equations(dryRuns);
    const LinearSystem system = equations.ofMiddleStages();
    LayerMemory memory;
    std::vector<double> solution;
    if (system.rank() == equations.unknowns()) {
        solution = system.solve();
    } else {
        LinearSystem pinned = system;
        std::vector<double> constantOnly(equations.unknowns());
        constantOnly.back() = 1;
        pinned.add(constantOnly, dryRuns.assumedConstant);
        solution = pinned.solve();
        solution.back() = dryRuns.assumedConstant;
        const bool isAbsurd = std::any_of(solution.begin(), solution.end() - 1, [](double value) { return value < 0; });
        if (pinned.rank() < equations.unknowns() || isAbsurd) {
            refuse("memory_usage",
                   "these dry runs cannot determine the memory of a layer: their {} give {} for {} unknowns{}. {}",
                   counted(std::ssize(system.rows), "middle stage"), counted(system.rank(), "independent equation"),
                   equations.unknowns(),
                   pinned.rank() < equations.unknowns() ? "" : ", and the assumed constant_memory makes one negative",
                   proposalText(dryRuns));
        }
        memory.doubts.push_back(
            warning("layer_profile.constant_memory",
                    "the dry runs cannot tell each rank's constant memory from the layers', so it is taken as {}. {}",
                    dryRuns.assumedConstant, proposalText(dryRuns)));
    }
    memory.parameter = solution.front();
    memory.constant = solution.back();
    for (std::size_t index = 0; const RecomputeMode mode : equations.modes()) {
        memory.activation[mode] = solution[++index];
        if (solution[index] < -1e-6) {
            refuse("memory_usage",
                   "these dry runs give a layer in mode {} a negative activation memory, {}. Check each "
                   "stage's offset, recompute counts and memory.",
                   nameOf(mode), formatNumber(solution[index]));
        }
    }
    const DryRun& first = dryRuns.runs[0];
    memory.head = equations.remainder(first, 0, solution);
    memory.tail = equations.remainder(first, static_cast<int>(first.plan.size()) - 1, solution);
    addDoubts(system, solution, memory);
    return memory;
}

} // namespace bubblescope
