#pragma once

#include "evaluate/evaluation.h"
#include "simulate/engine.h"
#include "simulate/memory_moments.h"

namespace bubblescope {

/// A stage's costs as the plain sum of its layers.
struct StageLoad {
    CellCosts pass;
    double staticMemory = 0;
};

/// A plan as the simulator finds it.
struct PlanOutcome {
    LayerPlan plan;
    double stepTime = 0;
    std::vector<double> excess; ///< By rank.

    [[nodiscard]] bool fits() const { return std::ranges::max(excess) <= 0; }
};

/// How often each block lies on one critical path. Under any other costs the path is still there, so its length
/// bounds the step from below.
struct PathCounts {
    std::vector<std::array<double, 3>> blocks; ///< By cell: F, I and W.
    double transferTime = 0;

    [[nodiscard]] double blockTime(const std::vector<CellCosts>& cells) const;
};

/// All that stays the same while plans are tried. It is read-only, so threads share it.
class BalanceProblem {
public:
    /// The evaluation has a profile and an order, and outlives the problem.
    explicit BalanceProblem(const Evaluation& start);

    [[nodiscard]] const Evaluation& start() const { return m_start; }
    [[nodiscard]] const LayerProfile& profile() const { return *m_start.profile; }
    [[nodiscard]] const Placement& placement() const { return m_start.layout.placement(); }
    [[nodiscard]] const Program& program() const { return m_program; }
    [[nodiscard]] const MemoryMoments& momentsOf(int rank) const { return m_moments[rank]; }
    [[nodiscard]] int layers() const { return static_cast<int>(profile().body.size()); }
    [[nodiscard]] const LayerKind& kindOfLayer(int layer) const { return profile().kinds[profile().body[layer]]; }
    [[nodiscard]] bool hasOneKind() const { return m_runEnd.empty() || m_runEnd.front() == layers(); }

    /// Only a stage with the head or the tail may go without layers.
    [[nodiscard]] int fewestLayers(int stage) const;
    /// Nothing if a layer lacks its mode.
    [[nodiscard]] std::optional<StageLoad> loadOf(int stage, int firstLayer, const StagePlan& plan) const;
    /// A rank's static memory beyond the sum of its layers.
    [[nodiscard]] double memoryOffset(int rank) const { return m_memoryOffsets[rank]; }

    [[nodiscard]] PlanOutcome outcomeOf(LayerPlan plan, Engine& engine) const;
    /// Of the engine's last run.
    [[nodiscard]] PathCounts criticalPath(const Engine& engine) const;

private:
    const Evaluation& m_start;
    Program m_program;
    std::vector<MemoryMoments> m_moments;
    std::vector<int> m_runEnd; ///< By layer, the next layer of another kind.
    std::vector<double> m_memoryOffsets;
    std::vector<std::uint32_t> m_previousStep;
    std::vector<std::uint32_t> m_lastSteps;
    std::vector<double> m_partShares;
};

} // namespace bubblescope
