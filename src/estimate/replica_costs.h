#pragma once

#include "estimate/job.h"
#include "simulate/stage_costs.h"

// What weights cost beyond their operators: memory, the optimiser step, and the traffic between their replicas.
namespace bubblescope {

/// The weights whose optimiser state one device holds.
double ownedElements(const ByReplicas& weights, const Job& job);

/// In GiB.
StaticMemory staticMemoryOf(const WeightCounts& weights, const Job& job);

double optimizerTimeOf(const WeightCounts& weights, const Job& job);

/// Gathering sharded weights, and reducing gradients to their shards.
double gatherTimeOf(const WeightCounts& weights, const Job& job);
double scatterTimeOf(const WeightCounts& weights, const Job& job);

/// The gradient traffic that happens once a step.
double reductionTimeOf(const WeightCounts& weights, const Job& job);

} // namespace bubblescope
