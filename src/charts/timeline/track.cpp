#include "charts/timeline/track.h"

#include "charts/common/drawing.h"
#include "schedule/dependency.h"
#include "setup/marks.h"

#include <QObject>

namespace bubblescope::charts {
namespace {

TrackContents contentsOf(const Timeline& timeline) {
    TrackContents contents{.end = timeline.stepTime};
    std::array<double, WorkKinds> none{};
    none.fill(INFINITY);
    contents.shortestBlocks.assign(timeline.shape.placement.stages(), none);
    double blocks = 0;
    double forwards = 0;
    for (const RankLanes& lanes : timeline.ranks) {
        for (const Block& block : lanes.blocks) {
            contents.work[workOf(block)] = true;
            double& shortest = contents.shortestBlocks[block.action.stage][workOf(block)];
            shortest = std::min(shortest, block.length());
            contents.meanBlock += block.length();
            if (workOf(block) == Forward) {
                contents.meanForward += block.length();
                ++forwards;
            }
        }
        blocks += static_cast<double>(lanes.blocks.size());
        const auto takesTime = [](const Interval& span) { return span.length() > 0; };
        contents.transfers = contents.transfers || std::ranges::any_of(lanes.transfers, takesTime);
        for (const Lane& lane : lanes.others) {
            if (std::ranges::any_of(lane.spans, takesTime)) {
                contents.lanes.set(static_cast<std::size_t>(lane.kind));
                contents.lanesBeside |= runsBeside(lane.kind);
            }
        }
        contents.end = std::max(contents.end, lanes.blocks.empty() ? 0 : lanes.blocks.back().end);
    }
    contents.meanBlock /= std::max(1.0, blocks);
    contents.meanForward /= std::max(1.0, forwards);
    contents.work[Recompute] = std::ranges::any_of(timeline.parts, [](auto& part) { return part.recompute > 0; });
    contents.work[Collective] = std::ranges::any_of(timeline.parts, [](auto& part) { return part.communication > 0; });
    return contents;
}

} // namespace

Track::Track(std::shared_ptr<const Evaluation> evaluation, Role role)
    : m_evaluation(std::move(evaluation)), m_role(role), m_contents(contentsOf(timeline())), m_indices(ranks()),
      m_memory(m_evaluation->timeline.ranks.size()) {}

QString Track::title() const {
    QString name = oneLine(titleOf(*m_evaluation));
    if (m_role == Role::Before) {
        return QObject::tr("Before: %1").arg(name);
    }
    if (m_role == Role::Predicted) {
        return QObject::tr("Predicted: %1").arg(name);
    }
    if (!m_evaluation->measured) {
        return name;
    }
    return (isMeasured() ? QObject::tr("Measured: %1") : QObject::tr("Replay: %1")).arg(name);
}

const RankIndex& Track::index(int rank) const {
    if (m_indices[rank]) {
        return *m_indices[rank];
    }
    RankIndex& index = m_indices[rank].emplace(RankIndex{});
    const Timeline& step = timeline();
    index.blocks.reserve(lanes(rank).blocks.size());
    std::array<double, WorkKinds> work{};
    double lastEnd = 0;
    for (const Block& block : lanes(rank).blocks) {
        if (!index.longestGaps.empty()) {
            index.longestGaps.back() = std::max(index.longestGaps.back(), block.start - lastEnd);
        }
        lastEnd = block.end;
        if (index.blocks.size() % RankIndex::mixStride == 0) {
            index.mix.push_back(work);
            index.longestGaps.push_back(0);
        }
        index.blocks.add(block);
        const BlockCost parts = step.partsOf(block);
        work[workOf(block)] += parts.compute;
        work[Recompute] += parts.recompute;
        work[Collective] += parts.communication;
    }
    index.mix.push_back(work);

    for (const Transfer& transfer : lanes(rank).transfers) {
        if (m_contents.transfers && shows(transfer)) {
            index.transfers.add(transfer);
        }
    }
    return index;
}

const MemoryIndex& Track::memory(int rank) const {
    if (!m_memory[rank]) {
        MemoryIndex index{memoryCurve(m_evaluation->timeline, m_evaluation->costs, rank)};
        index.maxima.resize(index.points.size() / MemoryIndex::run + 1);
        for (std::size_t point = 0; point < index.points.size(); ++point) {
            MemoryPoint& maximum = index.maxima[point / MemoryIndex::run];
            maximum.time = index.points[point].time;
            maximum.memory = std::max(maximum.memory, index.points[point].memory);
        }
        m_memory[rank] = std::move(index);
    }
    return *m_memory[rank];
}

const Waits& Track::waits() const {
    return m_waits ? *m_waits : m_waits.emplace(timeline());
}

double Track::largestSlack() const {
    if (!m_largestSlack) {
        m_largestSlack = 0;
        for (int rank = 0; finished() && rank < ranks(); ++rank) {
            for (int block = 0; block < std::ssize(lanes(rank).blocks); ++block) {
                m_largestSlack = std::max(*m_largestSlack, waits().slack({rank, block}));
            }
        }
    }
    return *m_largestSlack;
}

const RankDetail& Track::detail(int rank) const {
    return m_details.try_emplace(rank, isMeasured() ? nullptr : m_evaluation.get(), timeline(), rank).first->second;
}

const std::vector<PlacedMark>& Track::marks() const {
    if (m_marks) {
        return *m_marks;
    }
    const auto find = [this](const std::string& name) {
        const std::optional<Action> action = markedAction(name, timeline().shape);
        // A note on a weight gradient stays when that is joined to its backward.
        const std::optional<BlockRef> block = action ? waits().find(*action) : std::nullopt;
        return !block && action && action->kind == ActionKind::BackwardWeight
                   ? waits().find(withKind(*action, ActionKind::Backward))
                   : block;
    };
    m_marks.emplace();
    const std::vector<Mark>& marks = m_evaluation->scenario.annotations.marks;
    for (int index = 0; index < std::ssize(marks) && !isMeasured(); ++index) {
        const auto from = find(marks[index].block);
        if (const auto to = marks[index].to.empty() ? from : find(marks[index].to); from && to) {
            m_marks->push_back({index, *from, *to});
        }
    }
    return *m_marks;
}

const std::vector<SteadyState>& Track::steadyStates() const {
    if (!m_steadyStates) {
        std::vector<Interval> marked;
        for (const PlacedMark& mark : marks()) {
            marked.insert(marked.end(), {timeline().at(mark.from), timeline().at(mark.to)});
        }
        m_steadyStates = steadyStatesOf(timeline(), marked);
    }
    return *m_steadyStates;
}

Interval Track::gapBefore(BlockRef block) const {
    const std::vector<Block>& blocks = lanes(block.rank).blocks;
    return {block.index == 0 ? 0 : blocks[block.index - 1].end,
            block.index < std::ssize(blocks) ? blocks[block.index].start : m_contents.end};
}

std::vector<Track> tracksOf(const std::vector<std::shared_ptr<const Evaluation>>& evaluations) {
    std::vector<Track> tracks;
    const bool beforeAndAfter = evaluations.size() == 2 && evaluations[0] && evaluations[1] &&
                                isDrawnBefore(evaluations[1]->scenario, evaluations[0]->scenario);
    if (beforeAndAfter) {
        tracks.emplace_back(evaluations[1], Track::Role::Before);
    }
    for (const auto& evaluation : std::span(evaluations).first(beforeAndAfter ? 1 : evaluations.size())) {
        if (evaluation && evaluation->prediction) {
            tracks.emplace_back(evaluation->prediction, Track::Role::Predicted);
        }
        if (evaluation && evaluation->measured) {
            tracks.emplace_back(evaluation, Track::Role::Measured);
        }
        if (evaluation) {
            tracks.emplace_back(evaluation);
        }
    }
    return tracks;
}

} // namespace bubblescope::charts
