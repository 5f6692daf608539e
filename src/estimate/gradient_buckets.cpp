#include "estimate/gradient_buckets.h"

#include "cluster/hccl/gradient_fusion.h"
#include "estimate/replica_costs.h"

namespace bubblescope {
namespace {

/// Without a split of the user's, layers join a bucket until it holds this many elements, as in Megatron.
constexpr double usualBucketElements = 40e6;

void addStageGradients(std::vector<ReadyGradients>& all, const StageLayers& layers, int stage, int chunk,
                       Granularity granularity) {
    // Going forward through the layers, readyShare first holds the backward time that is left once they are ready.
    const auto first = std::ssize(all);
    double left = 0;
    layers.forEach(stage, [&](const LayerKind& kind, RecomputeMode mode) {
        const double time = kind.modes[mode]->backwardInput.total() + kind.modes[mode]->backwardWeight.total();
        const LayerDetail& detail = kind.detail;
        if (granularity == Granularity::Layers) {
            all.push_back({chunk, left, detail.weights});
        } else {
            double before = 0;
            for (auto weight = detail.gradients.rbegin(); weight != detail.gradients.rend(); ++weight) {
                all.push_back({chunk, left + time * before / detail.weights.total(), *weight});
                before += weight->total();
            }
        }
        left += time;
    });
    std::reverse(all.begin() + first, all.end());
    for (ReadyGradients& gradients : std::span(all).subspan(first)) {
        gradients.readyShare = left > 0 ? 1 - gradients.readyShare / left : 1;
    }
}

std::vector<int> usualEnds(const std::vector<ReadyGradients>& gradients) {
    std::vector<int> ends;
    double elements = 0;
    for (int index = 0; index < std::ssize(gradients); ++index) {
        elements += gradients[index].weights.total();
        if (elements >= usualBucketElements || index + 1 == std::ssize(gradients) ||
            gradients[index + 1].chunk != gradients[index].chunk) {
            ends.push_back(index);
            elements = 0;
        }
    }
    return ends;
}

class RankBuckets {
public:
    RankBuckets(RankCosts& rank, const Job& job) : m_buckets(rank.buckets), m_job(job) {}

    void add(const std::vector<ReadyGradients>& gradients, const std::vector<int>& ends) {
        m_buckets.reserve(ends.size() + 2);
        int next = 0;
        for (const int end : ends) {
            m_last = {};
            for (; next <= end; ++next) {
                m_last.add(gradients[next].weights);
            }
            m_all.add(m_last);
            const double time = reductionTimeOf(m_last, m_job);
            m_reduction += time;
            m_gather += m_job.habits.gathersForForward ? 0 : gatherTimeOf(m_last, m_job);
            if (m_job.habits.overlapsData) {
                append({gradients[end].chunk, gradients[end].readyShare, time}, m_last.total());
            } else {
                append({.time = time}, m_last.total());
            }
        }
    }

    /// Adds what follows the reductions. `forwardCover` and `backwardCover` are the compute beside which weights can
    /// be gathered and gradients reduced.
    void finish(double forwardCover, double backwardCover, int runs) {
        const Habits& habits = m_job.habits;
        double time = m_gather;
        const double gathered = time > 0 ? m_all.total() * bytesOf(habits.type) / habits.reductionBytes : 0;
        if (habits.overlapsGather) {
            // The next step waits for its first weights only, and for what its first forwards cannot hide.
            const double first = time > 0 ? gatherTimeOf(m_last, m_job) : 0;
            time = first + m_job.exposedBeside(time - first, forwardCover);
        }
        time += habits.overlapsData ? m_job.constants.interference * std::min(m_reduction, backwardCover) : 0;
        if (runs > 1) { // Each earlier run of the pipeline ends the same way.
            time += (runs - 1) * (time + (habits.overlapsData ? reductionTimeOf(m_last, m_job) : m_reduction));
        }
        append({.time = time}, gathered);
    }

    /// Sums gradients with the one other pipeline rank that holds the same weights.
    void addMirror(double elements, std::size_t level) {
        const double bytes = elements * m_job.habits.reductionBytes;
        append({.time = m_job.collectiveCost(Traffic::Data, Collective::AllReduce, bytes, GroupSpan::pairAt(level))},
               elements);
    }

    [[nodiscard]] const WeightCounts& weights() const { return m_all; }

private:
    void append(GradientBucket bucket, double elements) {
        bucket.bytes = elements * m_job.habits.reductionBytes;
        if (bucket.time > 0) {
            m_buckets.push_back(bucket);
        }
    }

    std::vector<GradientBucket>& m_buckets;
    const Job& m_job;
    WeightCounts m_all;
    WeightCounts m_last;
    double m_reduction = 0;
    double m_gather = 0;
};

std::optional<GradientFusion> fusionOf(const Setup& setup, const Job& job) {
    if (setup.gradientFusion != GradientFusion()) {
        return setup.gradientFusion;
    }
    return job.device.library == CollectiveLibrary::Hccl && job.habits.overlapsData ? std::optional(defaultHcclFusion())
                                                                                    : std::nullopt;
}

std::vector<int> endsOf(const std::vector<ReadyGradients>& gradients, const std::optional<GradientFusion>& fusion,
                        const Job& job) {
    if (fusion) {
        std::vector<double> sizes(gradients.size());
        std::ranges::transform(gradients, sizes.begin(), [](const ReadyGradients& one) { return one.weights.total(); });
        return bucketEnds(*fusion, sizes);
    }
    // Past a ZeRO group, even gradients that were scattered layer by layer are still to be summed.
    const bool hasReduction = !job.habits.scattersEachBackward || job.denseReplicas.shards < job.denseReplicas.all.size;
    if (gradients.empty() || (job.habits.overlapsData && hasReduction)) {
        return usualEnds(gradients);
    }
    return {static_cast<int>(gradients.size()) - 1};
}

} // namespace

std::vector<ReadyGradients> readyGradientsOf(const StageLayers& layers, const Placement& placement, int rank,
                                             Granularity granularity) {
    std::vector<int> cells(placement.chunks());
    for (int chunk = 0; chunk < placement.chunks(); ++chunk) {
        cells[chunk] = placement.cellAt(chunk, rank);
    }
    std::ranges::sort(cells, std::greater(), [&](int cell) { return placement.stageOfCell(cell); });
    std::vector<ReadyGradients> all;
    all.reserve(32);
    for (const int cell : cells) {
        addStageGradients(all, layers, placement.stageOfCell(cell), placement.chunkOfCell(cell), granularity);
    }
    return all;
}

void addGradientBuckets(StageCosts& costs, const Setup& setup, const LayerProfile& profile, const StageLayers& layers) {
    const Estimate& estimate = *profile.estimate;
    const Job& job = estimate.job;
    const Placement& placement = setup.layout.placement();
    const std::optional<GradientFusion> fusion = fusionOf(setup, job);
    const int firstRank = placement.rankOfCell(placement.cellOfStage(0));
    const int lastRank = placement.rankOfCell(placement.cellOfStage(placement.stages() - 1));
    // With several chunks, a round of micro-batches passes through each before the next one's weights are needed.
    const int round = placement.chunks() > 1 ? std::min(setup.layout.pp(), setup.layout.shape.microbatches) : 1;
    for (int rank = 0; rank < placement.ranks(); ++rank) {
        const auto gradients =
            readyGradientsOf(layers, placement, rank, fusion ? Granularity::Weights : Granularity::Layers);
        RankBuckets buckets(costs.ranks[rank], profile.onRank(rank).estimate->job);
        buckets.add(gradients, endsOf(gradients, fusion, job));
        if (estimate.tiedElements > 0 && (rank == firstRank || rank == lastRank)) {
            buckets.addMirror(estimate.tiedElements, job.levelBetween(firstRank, lastRank));
        }
        if (placement.kind() == PlacementKind::Bidirectional) {
            const WeightCounts& held = buckets.weights();
            buckets.addMirror(held.dense / job.denseReplicas.shards + held.expert / job.expertReplicas.shards,
                              job.levelBetween(rank, placement.ranks() - 1 - rank));
        }
        double forward = 0;
        double backward = 0;
        for (int chunk = 0; chunk < placement.chunks(); ++chunk) {
            const CellCosts& cell = costs.cells[placement.cellAt(chunk, rank)];
            forward += cell.forward.total();
            backward += cell.backwardInput.total() + cell.backwardWeight.total();
        }
        buckets.finish(forward * round, backward * round, setup.layout.runs);
    }
}

} // namespace bubblescope
