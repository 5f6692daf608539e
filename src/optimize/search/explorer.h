#pragma once

#include "base/progress.h"
#include "optimize/search/pipeline_cache.h"
#include "optimize/search/ranking.h"

namespace bubblescope {

/// What became of the layouts of some sizings.
struct Tally {
    std::int64_t simulated = 0;
    std::int64_t bounded = 0; ///< One by one, rather than a whole sizing at once.
    std::map<std::string, std::int64_t> dropped;
    std::vector<Candidate> fitting;
    std::optional<Candidate> nearestMiss; ///< The one that needs least memory, of those that do not fit.

    void noteMiss(const Candidate& candidate);
    void add(const Tally& other);
};

inline constexpr const char* droppedForMemory = "out of memory";
inline constexpr const char* droppedAsSlower = "slower than those listed";
inline constexpr const char* droppedAsUnlaunchable = "the framework would not launch it";

/// The reason under which layouts that the estimator refuses are counted.
std::string dropReasonOf(const Refusal& refusal);

struct Exploration {
    const LayoutSpace& space;
    PipelineCache& pipelines;
    bool prunes = true;
    bool launchableOnly = false;
    const Progress& progress;
};

/// Bounds each layout of one sizing, and simulates those that could still enter the ranking.
Tally explore(const Exploration& exploration, const Sizing& sizing, Ranking ranking);

/// The whole scenario of a candidate.
Scenario scenarioOf(const LayoutSpace& space, const Candidate& candidate);

} // namespace bubblescope
