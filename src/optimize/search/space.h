#pragma once

#include "cluster/rank_grid.h"
#include "frameworks/framework.h"
#include "schedule/layout.h"

namespace bubblescope {

/// The sizes that decide what one layer costs.
struct Sizing : ParallelSizes {
    bool sequenceParallel = false;
    int zeroStage = 0;
    int microBatch = 1;
    int microbatches = 1;
    std::string_view rankOrder;
};

struct PipelineChoice {
    const Schedule* schedule = nullptr;
    PipelineShape shape;

    [[nodiscard]] bool mayFuse() const { return schedule->fusesBlocks || schedule->canPair(shape); }
};

struct RecomputeChoice {
    RecomputePolicy policy = RecomputePolicy::None;
    std::vector<std::string> modules;
};

/// The layouts of a search: each sizing, with each of its pipelines, with each recompute choice.
class LayoutSpace {
public:
    /// Refuses a scenario that lacks a model, a device count or a global batch.
    explicit LayoutSpace(const Scenario& scenario);
    LayoutSpace(const LayoutSpace&) = delete;
    LayoutSpace& operator=(const LayoutSpace&) = delete;

    [[nodiscard]] const std::vector<Sizing>& sizings() const { return m_sizings; }
    [[nodiscard]] const std::vector<PipelineChoice>& pipelinesOf(const Sizing& sizing) const {
        return m_pipelines.at({sizing.pp, sizing.microbatches});
    }
    [[nodiscard]] const std::vector<RecomputeChoice>& recomputeChoices() const { return m_recompute; }
    [[nodiscard]] std::optional<int> groupSize() const { return m_base.parallel.groupSize; }
    [[nodiscard]] Switches openSwitches() const { return m_open; }
    [[nodiscard]] bool pinsRecompute() const { return m_pinsRecompute; }
    /// A layer split or recompute plan of the user's, which then holds for every layout.
    [[nodiscard]] bool pinsPlan() const;

    /// Without provenance, which is slow to copy.
    [[nodiscard]] Scenario scenarioOf(const Sizing& sizing, const PipelineChoice& pipeline,
                                      const RecomputeChoice& recompute) const;

private:
    void addSizings(Sizing sizing);
    void addBatchings(Sizing sizing);
    [[nodiscard]] std::vector<PipelineChoice> pipelinesFor(int ranks, int microbatches) const;

    Scenario m_base;
    const Framework* m_target = nullptr; ///< Null where layouts need not launch.
    Switches m_open;
    SearchSpace m_values; ///< With the scenario's pins filled in.
    int m_layers = 0;
    bool m_pinsRecompute = false;
    std::vector<Sizing> m_sizings;
    std::map<std::pair<int, int>, std::vector<PipelineChoice>> m_pipelines;
    std::vector<RecomputeChoice> m_recompute;
};

} // namespace bubblescope
