#pragma once

#include "charts/timeline/coverage.h"
#include "evaluate/block_contents.h"

#include <map>

namespace bubblescope::charts {

/// What an opened rank shows beyond its blocks.
class RankDetail {
public:
    /// Without an evaluation, as for a measured step, the blocks have no contents.
    RankDetail(const Evaluation* evaluation, const Timeline& timeline, int rank);

    [[nodiscard]] bool hasContents() const { return !m_contents.empty(); }
    [[nodiscard]] const BlockContents& contentsOf(const Block& block) const;
    /// What the blocks hold of this kind, gathered at the end of each.
    [[nodiscard]] const Coverage& inBlocks(Traffic kind) const { return m_inBlocks[static_cast<std::size_t>(kind)]; }
    /// Sends and receives for the pipeline, the gradients' reduction for data parallelism, and offload for the host.
    [[nodiscard]] const Coverage& besideBlocks(Traffic kind) const { return m_beside[static_cast<std::size_t>(kind)]; }

private:
    std::map<int, BlockContents> m_contents; ///< By Block::parts, which like blocks share.
    std::array<Coverage, trafficKinds.size()> m_inBlocks;
    std::array<Coverage, trafficKinds.size()> m_beside;
};

} // namespace bubblescope::charts
