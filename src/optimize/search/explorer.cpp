#include "optimize/search/explorer.h"

#include "estimate/costs.h"
#include "frameworks/launch_rules.h"
#include "frameworks/registry.h"
#include "optimize/balance/level_split.h"
#include "simulate/engine.h"

namespace bubblescope {
namespace {

/// A sizing's profile under one recompute choice, for the pipelines that share it.
struct PricedLayers {
    Setup setup; ///< Its layout is that of the pipeline last priced.
    LayerProfile profile;
    LayerSums sums;
};

class Explorer {
public:
    Explorer(const Exploration& exploration, const Sizing& sizing, Ranking ranking)
        : m_exploration(exploration), m_space(exploration.space), m_sizing(sizing), m_ranking(std::move(ranking)) {}

    Tally run() && {
        for (const PipelineChoice& pipeline : m_space.pipelinesOf(m_sizing)) {
            m_exploration.progress.throwIfCancelled();
            boundPipeline(pipeline);
        }
        const auto boundOf = [](const std::vector<Candidate>& splits) { return splits.front().figures.stepTime; };
        std::ranges::stable_sort(m_open, {}, boundOf);
        for (std::vector<Candidate>& splits : m_open) {
            m_exploration.progress.throwIfCancelled();
            const char* reason = droppedForMemory;
            bool simulated = false;
            for (Candidate& candidate : splits) {
                const char* outcome = settle(candidate);
                simulated |= outcome == nullptr;
                reason = outcome != droppedForMemory && outcome != nullptr ? outcome : reason;
            }
            ++(simulated ? m_tally.simulated : m_tally.bounded);
            ++m_tally.dropped[simulated ? droppedAsSlower : reason];
        }
        return std::move(m_tally);
    }

private:
    /// The estimator sees a schedule only through its placement, whether it fuses blocks, and the overlap that it
    /// allows.
    PricedLayers& layersFor(const PipelineChoice& pipeline, const RecomputeChoice& recompute) {
        const bool mayOverlap =
            m_space.openSwitches().expertOverlap && m_sizing.ep > 1 && pipeline.shape.placement.chunks() > 1;
        const auto key = std::tuple(pipeline.schedule->placement, pipeline.schedule->fusesBlocks,
                                    m_sizing.ep > 1 && pipeline.mayFuse(), mayOverlap, &recompute);
        auto found = m_layers.find(key);
        if (found == m_layers.end()) {
            Diagnostics ignored;
            Setup setup = setupOf(m_space.scenarioOf(m_sizing, pipeline, recompute), ignored);
            LayerProfile profile = layerProfileOf(setup, ignored);
            m_sketch.memoryLimit = setup.memoryLimit = setup.memoryToFill();
            m_sketch.reserve = profile.reserve;

            LayerSums sums(profile, modeOfPolicy(recompute.policy));
            found = m_layers.emplace(key, PricedLayers{std::move(setup), std::move(profile), std::move(sums)}).first;
        }
        return found->second;
    }

    /// The even split, and the one that levels the stages' times where that differs.
    const std::vector<std::vector<int>>& splitsFor(const PipelineChoice& pipeline, const LayerProfile& profile) {
        const Placement& placement = pipeline.shape.placement;
        const int layers = static_cast<int>(profile.body.size());
        auto& splits = m_splits[placement.stages()];
        if (m_space.pinsPlan()) {
            const Scenario scenario = m_space.scenarioOf(m_sizing, pipeline, m_space.recomputeChoices().front());
            layerPlanOf(scenario, placement, layers);
            splits = {layersByStage(scenario, placement, layers)};
        } else if (splits.empty()) {
            splits = {evenSplit(layers, placement.stages()), levelSplit(profile, placement.stages())};
            splits.resize(splits[0] == splits[1] ? 1 : 2);
            const Scenario scenario = m_space.scenarioOf(m_sizing, pipeline, m_space.recomputeChoices().front());
            if (std::vector<int> own = ownSplitOf(scenario, frameworkOf(scenario)); !own.empty()) {
                splits = {std::move(own)};
            }
        }
        return splits;
    }

    void boundPipeline(const PipelineChoice& pipeline) {
        const auto& choices = m_space.recomputeChoices();
        const Warmup& warmup = m_exploration.pipelines.warmup(pipeline);
        for (const RecomputeChoice& recompute : choices) {
            try {
                const char* hopeless = boundLayout(pipeline, warmup, recompute);
                if (hopeless != nullptr && recompute.policy == RecomputePolicy::None &&
                    &recompute == &choices.front()) {
                    m_tally.dropped[hopeless] += std::ssize(choices) - 1;
                    return;
                }
            } catch (const Refusal& refusal) {
                ++m_tally.dropped[dropReasonOf(refusal)];
            }
        }
    }

    /// Drops the layout or leaves it open. Returns why no recompute could save it, if so: that only adds time, and
    /// leaves the static memory as it is.
    const char* boundLayout(const PipelineChoice& pipeline, const Warmup& warmup, const RecomputeChoice& recompute) {
        const PricedLayers& layers = layersFor(pipeline, recompute);
        const bool sketches = m_exploration.prunes && !m_space.pinsPlan();
        std::vector<Candidate> open;
        const char* reason = droppedForMemory;
        bool hopeless = sketches;
        for (const std::vector<int>& split : splitsFor(pipeline, layers.profile)) {
            Candidate candidate{&m_sizing, &pipeline, &recompute};
            if (sketches) {
                layers.sums.fill(m_sketch, pipeline.shape.placement, split);
                candidate.figures = {stepTimeBound(pipeline, warmup, m_sketch),
                                     memoryBound(pipeline, warmup, m_sketch)};
                // Until something fits, every recompute choice is looked at, to find what comes nearest.
                const Candidate leanest{&m_sizing,
                                        &pipeline,
                                        &recompute,
                                        {},
                                        {candidate.figures.stepTime, memoryBound(pipeline, {}, m_sketch)}};
                hopeless &= !m_ranking.kept().empty() &&
                            (m_sketch.excess(leanest.figures.peakMemory) > 0 || !m_ranking.couldKeep(leanest));
            }
            const bool fits = m_sketch.excess(candidate.figures.peakMemory) <= 0;
            if (fits && !m_ranking.couldKeep(candidate)) {
                reason = droppedAsSlower;
                continue;
            }
            candidate.layersByStage = split;
            if (fits) {
                open.push_back(std::move(candidate));
            } else {
                m_tally.noteMiss(candidate);
            }
        }
        if (open.empty()) {
            ++m_tally.bounded;
            ++m_tally.dropped[reason];
        } else {
            std::ranges::stable_sort(open, {}, [](const Candidate& candidate) { return candidate.figures.stepTime; });
            m_open.push_back(std::move(open));
        }
        return hopeless ? reason : nullptr;
    }

    /// Tightens the bounds step by step, and simulates if they hold. Returns why the candidate fell out, or null.
    const char* settle(Candidate& candidate) {
        const auto isOutranked = [&] { return m_exploration.prunes && !m_ranking.couldKeep(candidate); };
        if (isOutranked()) {
            return droppedAsSlower;
        }
        const Scenario scenario = scenarioOf(m_space, candidate);
        if (m_exploration.launchableOnly && !keysAgainstLaunch(scenario).empty()) {
            return droppedAsUnlaunchable;
        }
        auto& [setup, profile, sums] = layersFor(*candidate.pipeline, *candidate.recompute);
        const bool pairs = setup.layout.pairsPasses;
        const Layout& layout = setup.layout = resolveLayout(scenario);
        setup.layout.pairsPasses = pairs;
        const StageCosts costs = stageCostsOf(
            setup, profile, layerPlanOf(scenario, layout.placement(), static_cast<int>(profile.body.size())));
        candidate.figures.stepTime =
            stepTimeBound(*candidate.pipeline, m_exploration.pipelines.warmup(*candidate.pipeline), costs);
        if (isOutranked()) {
            return droppedAsSlower;
        }

        const auto compiled = m_exploration.pipelines.compiled(*candidate.pipeline, layout.request().pairsPasses);
        double& peak = candidate.figures.peakMemory = 0;
        for (int rank = 0; rank < layout.pp() && costs.excess(peak) <= 0; ++rank) {
            peak = std::max(peak, costs.ranks[rank].staticMemory.total() +
                                      compiled->moments[rank].peak(costs.cells).activations);
        }
        if (costs.excess(peak) > 0) {
            m_tally.noteMiss(candidate);
            return droppedForMemory;
        }
        if (isOutranked()) {
            return droppedAsSlower;
        }
        candidate.figures.stepTime = Engine(compiled->program).stepTime(costs);
        if (m_ranking.couldKeep(candidate)) {
            m_ranking.add(candidate);
            m_tally.fitting.push_back(candidate);
        }
        return nullptr;
    }

    const Exploration& m_exploration;
    const LayoutSpace& m_space;
    const Sizing& m_sizing;
    Ranking m_ranking;
    Tally m_tally;
    StageCosts m_sketch;

    std::map<std::tuple<PlacementKind, bool, bool, bool, const RecomputeChoice*>, PricedLayers> m_layers;
    std::map<int, std::vector<std::vector<int>>> m_splits;
    std::vector<std::vector<Candidate>> m_open; ///< For each open layout, its splits.
};

} // namespace

void Tally::noteMiss(const Candidate& candidate) {
    if (!nearestMiss || candidate.figures.peakMemory < nearestMiss->figures.peakMemory) {
        nearestMiss = candidate;
    }
}

void Tally::add(const Tally& other) {
    simulated += other.simulated;
    bounded += other.bounded;
    for (const auto& [reason, count] : other.dropped) {
        dropped[reason] += count;
    }
    if (other.nearestMiss) {
        noteMiss(*other.nearestMiss);
    }
}

std::string dropReasonOf(const Refusal& refusal) {
    return fmt::format("{} does not suit the model or the other sizes", refusal.diagnostic().key);
}

Tally explore(const Exploration& exploration, const Sizing& sizing, Ranking ranking) {
    return Explorer(exploration, sizing, std::move(ranking)).run();
}

Scenario scenarioOf(const LayoutSpace& space, const Candidate& candidate) {
    Scenario scenario = space.scenarioOf(*candidate.sizing, *candidate.pipeline, *candidate.recompute);
    if (!space.pinsPlan() && !candidate.layersByStage.empty()) {
        scenario.parallel.layersPerStage = matrixByRank(candidate.layersByStage, candidate.pipeline->shape.placement);
    }
    return scenario;
}

} // namespace bubblescope
