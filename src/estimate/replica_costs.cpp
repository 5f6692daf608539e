#include "estimate/replica_costs.h"

#include <algorithm>

namespace bubblescope {
namespace {

/// The sum of `cost(elements, replicas)` over dense and expert weights.
template <class Cost>
double overReplicas(const ByReplicas& weights, const Job& job, const Cost& cost) {
    return cost(weights.dense, job.denseReplicas) + cost(weights.expert, job.expertReplicas);
}

double overShards(Collective collective, double bytesEach, const ByReplicas& weights, const Job& job) {
    return overReplicas(weights, job, [&](double elements, const Replicas& replicas) {
        return job.collectiveCost(Traffic::Data, collective, elements * bytesEach, replicas.all.inner(replicas.shards));
    });
}

double shardedElements(const ByReplicas& weights, const Job& job) {
    return overReplicas(weights, job,
                        [](double elements, const Replicas& replicas) { return elements / replicas.shards; });
}

/// Gradients go down in 32 bits, the host passes about 30 bytes for each through its memory, which a node's devices
/// share, and the weights come back.
double hostStepTime(double elements, const Job& job) {
    const Device& device = job.device;
    const std::array parts{4 / device.hostRate,
                           30.0 * std::min(device.devicesPerNode, job.grids.dense.world()) / device.hostMemoryRate,
                           bytesOf(job.habits.type) / device.hostRate};
    return elements * (*job.habits.offload.overlapped ? std::ranges::max(parts) : parts[0] + parts[1] + parts[2]);
}

} // namespace

double ownedElements(const ByReplicas& weights, const Job& job) {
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
    const double frozen = (habits.gathersForBackward ? shardedElements(weights.frozen, job) : weights.frozen.total()) /
                          bytesPerGiB * weightBytes;
    const double lasting = (habits.gathersForBackward ? shard : whole) * weightBytes + frozen;
    if (!habits.training) {
        return {.weights = lasting};
    }
    const double state = job.optimizer->state(weights, job);
    const double offloaded = *habits.offload.optimizer;
    StaticMemory memory{
        .weights = lasting,
        .gradients = (habits.scattersEachBackward ? shard : whole) * habits.gradientBytes,
        .optimizer = state * (1 - offloaded),
        // To update them, the host also needs the gradients, in 32 bits.
        .host = (state + (*habits.offload.swapped ? 0 : 4 * ownedElements(weights, job) / bytesPerGiB)) * offloaded};
    if (habits.pytorchSharding) {
        // The weights that the optimiser updates last. Unless they are gathered layer by layer, a working copy stays
        // beside them.
        const bool runsOnThem = weightBytes == habits.updatedBytes && habits.zeroStage < 2;
        const double working = habits.gathersForBackward || runsOnThem ? 0 : whole * weightBytes;
        memory.weights = (habits.zeroStage >= 2 ? shard : whole) * habits.updatedBytes + working + frozen;
    }
    return memory;
}

double optimizerTimeOf(const WeightCounts& weights, const Job& job) {
    if (!job.habits.training || job.scoring) {
        return 0;
    }
    const double offloaded = *job.habits.offload.optimizer;
    if (*job.habits.offload.swapped) { // Each piece comes down, is updated, and goes back before the next.
        const double stateBytes = job.habits.masterBytes + (2 * job.habits.momentBytes);
        return (job.optimizer->stepTime(weights, job) * job.computeFactor) +
               (2 * stateBytes * ownedElements(weights, job) * offloaded / job.device.hostRate);
    }
    return job.optimizer->stepTime(weights, job) * job.computeFactor * (1 - offloaded) +
           hostStepTime(ownedElements(weights, job) * offloaded, job);
}

double gatherTimeOf(const WeightCounts& weights, const Job& job) {
    const Habits& habits = job.habits;
    // Frozen weights change no more, so only ZeRO-3 gathers them.
    const ByReplicas gathered = habits.gathersForBackward ? weights.held() : static_cast<const ByReplicas&>(weights);
    const double saved = weights.narrow > 0 && habits.gathersNarrow
                             ? weights.narrow / weights.held().total() * (2 - habits.narrowBytes)
                             : 0;
    return overShards(Collective::AllGather, bytesOf(habits.type) - saved, gathered, job);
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
