#pragma once

#include "optimize/search/bounds.h"
#include "simulate/memory_moments.h"
#include "simulate/program.h"

#include <deque>
#include <mutex>

namespace bubblescope {

/// All of a pipeline that does not depend on its costs.
struct CompiledPipeline {
    Program program;
    std::vector<MemoryMoments> moments; ///< By rank.
};

/// Many sizings share a pipeline, so the threads of a search share what they work out about it.
class PipelineCache {
public:
    PipelineCache(std::optional<int> groupSize, TransferMode mode) : m_groupSize(groupSize), m_mode(mode) {}

    const Warmup& warmup(const PipelineChoice& pipeline);
    /// The oldest are let go once their programs pass a fixed size together.
    std::shared_ptr<const CompiledPipeline> compiled(const PipelineChoice& pipeline, bool pairsPasses);

private:
    std::optional<int> m_groupSize;
    TransferMode m_mode;
    std::mutex m_mutex;
    std::map<const PipelineChoice*, Warmup> m_warmups;
    std::map<std::pair<const PipelineChoice*, bool>, std::shared_ptr<const CompiledPipeline>> m_compiled;
    std::deque<std::pair<const PipelineChoice*, bool>> m_compiledInOrder;
    std::size_t m_steps = 0;
};

} // namespace bubblescope
