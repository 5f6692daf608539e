#include "optimize/search/pipeline_cache.h"

#include "simulate/transfers.h"

namespace bubblescope {

const Warmup& PipelineCache::warmup(const PipelineChoice& pipeline) {
    std::unique_lock lock(m_mutex);
    if (const auto found = m_warmups.find(&pipeline); found != m_warmups.end()) {
        return found->second;
    }
    lock.unlock();
    Warmup warmup = warmupOf(pipeline, m_groupSize);
    lock.lock();
    return m_warmups.try_emplace(&pipeline, std::move(warmup)).first->second;
}

std::shared_ptr<const CompiledPipeline> PipelineCache::compiled(const PipelineChoice& pipeline, bool pairsPasses) {
    constexpr std::size_t mostSteps = 16'000'000;
    std::unique_lock lock(m_mutex);
    if (const auto found = m_compiled.find({&pipeline, pairsPasses}); found != m_compiled.end()) {
        return found->second;
    }
    lock.unlock();
    const Order order = generateOrder(*pipeline.schedule, {pipeline.shape, m_groupSize, pairsPasses});
    const auto fresh = std::make_shared<CompiledPipeline>(CompiledPipeline{compileWithTransfers(order, m_mode)});
    for (int rank = 0; rank < std::ssize(order.rows); ++rank) {
        fresh->moments.emplace_back(order.rows[rank], order.shape, rank);
    }
    lock.lock();
    if (m_compiled.try_emplace(std::pair(&pipeline, pairsPasses), fresh).second) {
        m_compiledInOrder.emplace_back(&pipeline, pairsPasses);
        for (m_steps += fresh->program.steps.size(); m_steps > mostSteps; m_compiledInOrder.pop_front()) {
            m_steps -= m_compiled.extract(m_compiledInOrder.front()).mapped()->program.steps.size();
        }
    }
    return fresh;
}

} // namespace bubblescope
