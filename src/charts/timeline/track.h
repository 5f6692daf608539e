#pragma once

#include "charts/timeline/coverage.h"
#include "charts/timeline/rank_detail.h"
#include "evaluate/evaluation.h"
#include "simulate/memory.h"
#include "simulate/steady_state.h"
#include "simulate/waits.h"

#include <QString>

#include <array>
#include <bitset>

namespace bubblescope::charts {

/// What a rank's time is spent on. The first four are numbered as their ActionKind.
enum Work : std::size_t { Forward, Backward, BackwardInput, BackwardWeight, Fused, Recompute, Collective, WorkKinds };

inline Work workOf(const Block& block) {
    return block.action.fused ? Fused : static_cast<Work>(block.action.kind);
}

/// Running sums over one rank's lanes, from which any pixel column is drawn without visiting its blocks.
struct RankIndex {
    /// A whole number of rounds of two, three or four kinds of block, so that a steady state gives even bands.
    static constexpr int mixStride = 12;

    Coverage blocks;
    Coverage transfers;                             ///< The sends or, where transfers block, both ends.
    std::vector<std::array<double, WorkKinds>> mix; ///< The work before every mixStride-th block, and in all.
    std::vector<double> longestGaps;                ///< Behind the blocks of each stride.
};

/// A rank's memory over time, with the maximum of each run of points.
struct MemoryIndex {
    static constexpr std::size_t run = 16;

    std::vector<MemoryPoint> points;
    std::vector<MemoryPoint> maxima; ///< At the time of the run's last point.
};

/// What a timeline holds, for its legend and lanes.
struct TrackContents {
    std::bitset<WorkKinds> work;
    bool transfers = false;
    std::bitset<laneDescriptors.size()> lanes; ///< By kind, whether it takes time.
    bool lanesBeside = false;
    double meanBlock = 0;
    double meanForward = 0;
    double end = 0;
    std::vector<std::array<double, WorkKinds>> shortestBlocks; ///< By stage and kind.
};

/// A mark of the scenario with the blocks that it names.
struct PlacedMark {
    int index = 0;
    BlockRef from;
    BlockRef to;
};

/// One timeline of a chart: a simulation or a measured step. Its indices are built when first asked for.
class Track {
public:
    enum class Role { Simulated, Measured, Before, Predicted };

    explicit Track(std::shared_ptr<const Evaluation> evaluation, Role role = Role::Simulated);

    [[nodiscard]] const Evaluation& evaluation() const { return *m_evaluation; }
    [[nodiscard]] const std::shared_ptr<const Evaluation>& shared() const { return m_evaluation; }
    [[nodiscard]] Role role() const { return m_role; }
    [[nodiscard]] bool isMeasured() const { return m_role == Role::Measured; }
    [[nodiscard]] const Simulation& simulation() const {
        return isMeasured() ? *m_evaluation->measured : *m_evaluation;
    }
    [[nodiscard]] const Timeline& timeline() const { return simulation().timeline; }
    [[nodiscard]] const Analysis& analysis() const { return simulation().analysis; }
    [[nodiscard]] const RankLanes& lanes(int rank) const { return timeline().ranks[rank]; }
    [[nodiscard]] int ranks() const { return static_cast<int>(timeline().ranks.size()); }
    [[nodiscard]] bool finished() const { return !simulation().deadlock; }
    [[nodiscard]] bool transfersBlock() const { return timeline().transferMode == TransferMode::Blocking; }
    /// A transfer that holds up nobody is drawn at its sender only.
    [[nodiscard]] bool shows(const Transfer& transfer) const {
        return isSend(transfer.action.kind) || transfersBlock();
    }
    [[nodiscard]] bool hasTrafficLane() const {
        return m_contents.lanesBeside || (m_contents.transfers && !transfersBlock());
    }
    [[nodiscard]] const TrackContents& contents() const { return m_contents; }
    [[nodiscard]] QString title() const;

    [[nodiscard]] const RankIndex& index(int rank) const;
    /// A measured step has its replay's memory.
    [[nodiscard]] const MemoryIndex& memory(int rank) const;
    [[nodiscard]] const Waits& waits() const;
    [[nodiscard]] double largestSlack() const;
    [[nodiscard]] const RankDetail& detail(int rank) const;
    /// Those whose blocks ran. A measured step has none.
    [[nodiscard]] const std::vector<PlacedMark>& marks() const;
    /// None hides a mark.
    [[nodiscard]] const std::vector<SteadyState>& steadyStates() const;
    /// The time between a block and the one before it. An index past the last block means the cool-down.
    [[nodiscard]] Interval gapBefore(BlockRef block) const;

private:
    std::shared_ptr<const Evaluation> m_evaluation;
    Role m_role;
    TrackContents m_contents;
    mutable std::vector<std::optional<RankIndex>> m_indices;
    mutable std::vector<std::optional<MemoryIndex>> m_memory;
    mutable std::optional<Waits> m_waits;
    mutable std::optional<double> m_largestSlack;
    mutable std::map<int, RankDetail> m_details;
    mutable std::optional<std::vector<PlacedMark>> m_marks;
    mutable std::optional<std::vector<SteadyState>> m_steadyStates;
};

/// One track for each evaluation, below its measured step if it has one. Of two, the one that the first names as
/// its "before" stands on top.
std::vector<Track> tracksOf(const std::vector<std::shared_ptr<const Evaluation>>& evaluations);

} // namespace bubblescope::charts
