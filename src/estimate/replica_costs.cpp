#include "estimate/replica_costs.h"

#include <algorithm>

namespace bubblescope {
namespace {

/// The sum of `cost(elements, replicas)` over dense and expert weights.
template <class Cost>
double overReplicas(const WeightCounts& weights, const Job& job, const Cost& cost) {
    return cost(weights.dense, job.denseReplicas) + cost(weights.expert, job.expertReplicas);
}

double overShards(Collective collective, double bytesEach, const WeightCounts& weights, const Job& job) {
    return overReplicas(weights, job, [&](double elements, const Replicas& replicas) {
        return job.collectiveCost(Traffic::Data, collective, elements * bytesEach, replicas.all.inner(replicas.shards));
    });
}

double shardedElements(const WeightCounts& weights, const Job& job) {
    return overReplicas(weights, job,
                        [](double elements, const Replicas& replicas) { return elements / replicas.shards; });
}

} // namespace

double ownedElements(const WeightCounts& weights, const Job& job) {
    if (!job.habits.stateOverAll || job.habits.zeroStage == 0) {
        return shardedElements(weights, job);
    }
    return overReplicas(weights, job,
                        [](double elements, const Replicas& replicas) { return elements / replicas.all.size; });
}

StaticMemory staticMemoryOf(const WeightCounts& weights, const Job& job) {
    const Habits& habits = job.habits;
    const double whole = weights.total() / bytesPerGiB;
    const double shard = shardedElements(weights, job) / bytesPerGiB;
    const double weightBytes = bytesOf(habits.type);
    const double lasting = habits.gathersForBackward ? shard : whole;
    if (!habits.training) {
        return {.weights = lasting * weightBytes};
    }
    const double gradients = (habits.scattersEachBackward ? shard : whole) * habits.gradientBytes;
    const double optimizer = job.optimizer->state(weights, job);
    if (habits.pytorchSharding) {
        // The weights that the optimiser updates last. Unless they are gathered layer by layer, a working copy stays
        // beside them.
        const bool runsOnThem = weightBytes == habits.updatedBytes && habits.zeroStage < 2;
        const double working = habits.gathersForBackward || runsOnThem ? 0 : whole * weightBytes;
        return {(habits.zeroStage >= 2 ? shard : whole) * habits.updatedBytes + working, gradients, optimizer};
    }
    return {lasting * weightBytes, gradients, optimizer};
}

double optimizerTimeOf(const WeightCounts& weights, const Job& job) {
    return job.habits.training && !job.scoring ? job.optimizer->stepTime(weights, job) * job.computeFactor : 0;
}

double gatherTimeOf(const WeightCounts& weights, const Job& job) {
    const double saved = weights.narrow > 0 ? weights.narrow / weights.total() : 0;
    return overShards(Collective::AllGather, bytesOf(job.habits.type) - saved, weights, job);
}

double scatterTimeOf(const WeightCounts& weights, const Job& job) {
    return overShards(job.habits.allReducesShards ? Collective::AllReduce : Collective::ReduceScatter,
                      job.habits.reductionBytes, weights, job);
}

double reductionTimeOf(const WeightCounts& weights, const Job& job) {
    const Habits& habits = job.habits;
    const double overTensorRanks = job.collectiveCost(Traffic::Tensor, Collective::AllReduce,
                                                      weights.summed * habits.reductionBytes, job.tensorGroup);
    if (habits.sync == ParameterSync::None) {
        return overTensorRanks;
    }
    const Collective collective =
        habits.sync == ParameterSync::ParameterServer ? Collective::ParameterServer : Collective::AllReduce;
    const double acrossShards = overReplicas(weights, job, [&](double elements, const Replicas& replicas) {
        const int shards = habits.reducesWhole ? 1 : replicas.shards;
        return job.collectiveCost(Traffic::Data, collective, elements / shards * habits.reductionBytes,
                                  replicas.all.outer(shards));
    });
    return overTensorRanks + acrossShards +
           (habits.reducesWhole || habits.scattersEachBackward ? 0 : scatterTimeOf(weights, job));
}

} // namespace bubblescope
