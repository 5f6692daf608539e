#include "optimize/search/survey.h"

#include "base/parallel_for.h"
#include "frameworks/launch_rules.h"

#include <chrono>

namespace bubblescope {
namespace {

struct BoundedSizing {
    const Sizing* sizing = nullptr;
    LayoutBound bound;
    bool fits = true;
    std::optional<Refusal> refusal;
    bool launches = true;
};

/// Whether a launch error under this key may go away with another schedule, chunk count or recompute.
bool hangsOnPipeline(const std::string& key) {
    return std::ranges::any_of(std::array{"parallel.vpp", "parallel.schedule", "parallel.microbatches",
                                          "parallel.group_size", "parallel.seq_splits", "training.overlap",
                                          "training.recompute", "training.framework"},
                               [&](const char* start) { return key.starts_with(start); });
}

/// Visits the sizings from the best bound on. Threads work on fixed batches, so their number changes nothing.
class Surveyor {
public:
    Surveyor(const LayoutSpace& space, const Scenario& scenario, const SearchOptions& options)
        : m_options(options), m_space(space), m_ranking(*scenario.search.results),
          m_pipelines(m_space.groupSize(), *scenario.p2p.mode),
          m_exploration{m_space, m_pipelines, options.prunes, *scenario.search.launchableOnly, options.progress} {}

    Survey run() && {
        const std::vector<BoundedSizing> open = openSizings();
        std::size_t batch = 2;
        for (auto next = open.begin(); next != open.end(); batch = std::min<std::size_t>(2 * batch, 64)) {
            std::vector<const Sizing*> sizings;
            const bool late = m_options.timeLimit && !m_ranking.kept().empty() &&
                              std::chrono::duration<double>(std::chrono::steady_clock::now() - m_began).count() >
                                  *m_options.timeLimit;
            for (; next != open.end() && sizings.size() < batch; ++next) {
                if (m_options.prunes && !m_ranking.couldKeep(next->bound)) {
                    dropWhole(*next->sizing, droppedAsSlower);
                } else if (late) {
                    m_tally.dropped[droppedForTime] += layoutsOf(*next->sizing);
                } else {
                    sizings.push_back(next->sizing);
                }
            }
            exploreBatch(sizings);
            reportBest(0.3 + 0.5 * static_cast<double>(next - open.begin()) / static_cast<double>(open.size()));
        }
        return {std::move(m_ranking), std::move(m_tally)};
    }

private:
    [[nodiscard]] std::int64_t layoutsOf(const Sizing& sizing) const {
        return std::ssize(m_space.pipelinesOf(sizing)) * std::ssize(m_space.recomputeChoices());
    }

    void dropWhole(const Sizing& sizing, const std::string& reason) { m_tally.dropped[reason] += layoutsOf(sizing); }

    [[nodiscard]] BoundedSizing bounded(const Sizing& sizing) const {
        try {
            Diagnostics ignored;
            // The most chunks allow the most overlap, which a bound must count on.
            const PipelineChoice& deepest =
                *std::ranges::max_element(m_space.pipelinesOf(sizing), {}, [&](const PipelineChoice& pipeline) {
                    return m_space.openSwitches().expertOverlap ? pipeline.shape.placement.chunks() : 0;
                });
            const Scenario scenario = m_space.scenarioOf(sizing, deepest, {});
            if (m_exploration.launchableOnly && !std::ranges::all_of(keysAgainstLaunch(scenario), hangsOnPipeline)) {
                return {.sizing = &sizing, .launches = false};
            }
            const Setup setup = setupOf(scenario, ignored);
            const LayerProfile profile = layerProfileOf(setup, ignored);
            const bool mayFuse = std::ranges::any_of(m_space.pipelinesOf(sizing),
                                                     [](const PipelineChoice& pipeline) { return pipeline.mayFuse(); });
            const LayoutBound bound = sizingBound(profile, sizing, mayFuse);
            const StageCosts limit{.memoryLimit = setup.memoryToFill(), .reserve = profile.reserve};
            return {&sizing, bound, limit.excess(bound.peakMemory) <= 0};
        } catch (const Refusal& refusal) {
            return {&sizing, {}, false, refusal};
        }
    }

    void reportBest(double share) const {
        const auto& kept = m_ranking.kept();
        m_options.progress.report(share, kept.empty() ? "Nothing fits yet"
                                                      : "Best so far: " +
                                                            formatTime(kept.front().figures.stepTime, Units::Physical));
    }

    /// Bounding a large space takes seconds, so the most promising of a sample are explored first, for an early result.
    /// Returns those.
    std::vector<const Sizing*> scout() {
        constexpr std::size_t stride = 37; // A prime, so that it keeps step with no axis.
        constexpr std::size_t leastSample = 256;
        constexpr std::size_t mostExplored = 16;
        std::vector<BoundedSizing> sample(m_space.sizings().size() / stride);
        if (sample.size() < leastSample) {
            return {};
        }
        parallelFor(sample.size(), [&](std::size_t index) {
            m_options.progress.throwIfCancelled();
            sample[index] = bounded(m_space.sizings()[index * stride]);
        });
        std::erase_if(sample, [](const BoundedSizing& each) { return !each.fits || !each.launches; });
        std::ranges::stable_sort(sample, {}, [](const BoundedSizing& each) { return each.bound.stepTime; });
        std::vector<const Sizing*> explored;
        while (m_ranking.kept().empty() && explored.size() < std::min(sample.size(), mostExplored)) {
            explored.push_back(sample[explored.size()].sizing);
            exploreBatch({explored.back()});
        }
        return explored;
    }

    std::vector<BoundedSizing> openSizings() {
        const std::vector<const Sizing*> scouted = scout();
        std::vector<BoundedSizing> all(m_space.sizings().size());
        parallelFor(all.size(), [&](std::size_t index) {
            m_options.progress.throwIfCancelled();
            all[index] = bounded(m_space.sizings()[index]);
            if (const double share = 0.3 * static_cast<double>(index) / static_cast<double>(all.size());
                index % 1024 == 0) {
                m_ranking.kept().empty() ? m_options.progress.report(share, "Pricing the layers") : reportBest(share);
            }
        });
        if (std::ranges::all_of(all, [](const BoundedSizing& each) { return each.refusal.has_value(); })) {
            throw Refusal(*all.front().refusal);
        }
        std::erase_if(all, [&](const BoundedSizing& each) { return std::ranges::count(scouted, each.sizing) > 0; });
        std::vector<BoundedSizing> open;
        for (const BoundedSizing& each : all) {
            if (each.refusal) {
                dropWhole(*each.sizing, dropReasonOf(*each.refusal));
            } else if (!each.launches) {
                dropWhole(*each.sizing, droppedAsUnlaunchable);
            } else if (each.fits || !m_options.prunes) {
                open.push_back(each);
            } else {
                dropWhole(*each.sizing, droppedForMemory);
                m_leanest = !m_leanest || each.bound.peakMemory < m_leanest->bound.peakMemory ? each : m_leanest;
            }
        }
        if (open.empty() && m_leanest) { // Explored only to find what comes nearest to fitting.
            m_tally.dropped[droppedForMemory] -= layoutsOf(*m_leanest->sizing);
            open.push_back(*m_leanest);
        }
        std::ranges::stable_sort(open, {}, [](const BoundedSizing& each) { return each.bound.stepTime; });
        return open;
    }

    void exploreBatch(const std::vector<const Sizing*>& sizings) {
        std::vector<Tally> tallies(sizings.size());
        parallelFor(sizings.size(),
                    [&](std::size_t index) { tallies[index] = explore(m_exploration, *sizings[index], m_ranking); });
        for (const Tally& tally : tallies) {
            m_tally.add(tally);
            for (const Candidate& candidate : tally.fitting) {
                m_ranking.add(candidate);
            }
        }
    }

    const SearchOptions& m_options;
    std::chrono::steady_clock::time_point m_began = std::chrono::steady_clock::now();
    const LayoutSpace& m_space;
    Ranking m_ranking;
    PipelineCache m_pipelines;
    Exploration m_exploration;
    Tally m_tally;
    std::optional<BoundedSizing> m_leanest;
};

} // namespace

Survey surveyOf(const LayoutSpace& space, const Scenario& scenario, const SearchOptions& options) {
    return Surveyor(space, scenario, options).run();
}

} // namespace bubblescope
