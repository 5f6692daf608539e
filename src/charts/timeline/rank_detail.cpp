#include "charts/timeline/rank_detail.h"

namespace bubblescope::charts {

RankDetail::RankDetail(const Evaluation* evaluation, const Timeline& timeline, int rank) {
    const RankLanes& lanes = timeline.ranks[rank];
    const auto add = [](auto& coverages, Traffic kind, const Interval& span) {
        if (span.length() > 0) {
            coverages[static_cast<std::size_t>(kind)].add(span);
        }
    };
    for (int index = 0; evaluation != nullptr && evaluation->profile && index < std::ssize(lanes.blocks); ++index) {
        const Block& block = lanes.blocks[index];
        const auto [contents, isNew] = m_contents.try_emplace(block.parts);
        if (isNew) {
            contents->second = bubblescope::contentsOf(*evaluation, {rank, index});
        }
        for (const Traffic kind : trafficKinds) {
            add(m_inBlocks, kind, {block.end - contents->second.traffic[kind], block.end});
        }
        add(m_beside, Traffic::Host, {block.start, std::min(block.start + contents->second.hostCopy, block.end)});
    }
    if (evaluation != nullptr && *evaluation->habits.offload.optimizer > 0) {
        for (const Interval& span : lanes.spansIn(LaneRole::Work)) {
            add(m_beside, Traffic::Host, span);
        }
    }
    for (const Transfer& transfer : lanes.transfers) {
        add(m_beside, Traffic::Pipeline, transfer);
    }
    for (const LaneRole role : {LaneRole::Beside, LaneRole::Hold}) {
        for (const Interval& span : lanes.spansIn(role)) {
            add(m_beside, Traffic::Data, span);
        }
    }
}

const BlockContents& RankDetail::contentsOf(const Block& block) const {
    static const BlockContents none;
    return hasContents() ? m_contents.at(block.parts) : none;
}

} // namespace bubblescope::charts
