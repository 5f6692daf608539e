#pragma once

#include "base/units.h"
#include "scenario/parallel.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

namespace bubblescope {

/// The parts of a block's time. Inside a block, recompute comes first and communication last.
struct BlockCost {
    double compute = 0;
    double recompute = 0;
    double communication = 0; ///< Exposed collectives.
    double hideable = 0;      ///< The part of `communication` that a fused block runs beside its other half.

    [[nodiscard]] double total() const { return compute + recompute + communication; }

    BlockCost& operator+=(const BlockCost& other) {
        compute += other.compute;
        recompute += other.recompute;
        communication += other.communication;
        hideable += other.hideable;
        return *this;
    }
    friend BlockCost operator+(BlockCost left, const BlockCost& right) { return left += right; }
    friend BlockCost operator*(const BlockCost& cost, double factor) {
        return {cost.compute * factor, cost.recompute * factor, cost.communication * factor, cost.hideable * factor};
    }
    bool operator==(const BlockCost&) const = default;
};

/// One micro-batch through a layer, or through all the layers of a stage.
struct PassCosts {
    BlockCost forward;
    BlockCost backwardInput; ///< A whole backward is this plus backwardWeight.
    BlockCost backwardWeight;
    double activationMemory = 0;     ///< Taken at F.
    double weightGradientMemory = 0; ///< Held from I until W; the rest of activationMemory is freed at I.
    double forwardWorkspace = 0;     ///< Needed on top while a forward runs.
    double backwardWorkspace = 0;    ///< Likewise for B and I.
    double attentionShare = 0; ///< The share of the time that is causal attention, which grows along a split sequence.
    double recomputeInWeightPass = 0; ///< What W repeats when it is a block of its own.
    double hostMemory = 0;            ///< Offloaded from F until the backward.

    [[nodiscard]] double totalTime() const { return forward.total() + backwardInput.total() + backwardWeight.total(); }

    /// Adds layers that run after those counted so far.
    void addLayers(const PassCosts& layer, double count) {
        if (attentionShare > 0 || layer.attentionShare > 0) {
            const double added = layer.totalTime() * count;
            attentionShare = (attentionShare * totalTime() + layer.attentionShare * added) / (totalTime() + added);
        }
        forward += layer.forward * count;
        backwardInput += layer.backwardInput * count;
        backwardWeight += layer.backwardWeight * count;
        recomputeInWeightPass += layer.recomputeInWeightPass * count;
        activationMemory += layer.activationMemory * count;
        hostMemory += layer.hostMemory * count;
        weightGradientMemory += layer.weightGradientMemory * count;
        // While the earlier layers run, in either direction, these hold no activations.
        forwardWorkspace = std::max(forwardWorkspace - layer.activationMemory * count, layer.forwardWorkspace);
        backwardWorkspace = std::max(backwardWorkspace - layer.activationMemory * count, layer.backwardWorkspace);
    }
    bool operator==(const PassCosts&) const = default;
};

struct CellCosts : PassCosts {
    std::optional<double> fusedCompute; ///< Of a fused block with this cell's forward. Default: the sum.

    void scaleTimes(double factor) {
        for (BlockCost* block : {&forward, &backwardInput, &backwardWeight}) {
            *block = *block * factor;
        }
        recomputeInWeightPass *= factor;
        fusedCompute = fusedCompute ? std::optional(*fusedCompute * factor) : std::nullopt;
    }
    bool operator==(const CellCosts&) const = default;
};

struct StaticMemory {
    double weights = 0;
    double gradients = 0;
    double optimizer = 0;
    double other = 0; ///< Buffers, and memory that the user gave as one figure.
    double host = 0;  ///< What the device keeps in host memory. It is no part of the total.

    [[nodiscard]] double total() const { return weights + gradients + optimizer + other; }

    StaticMemory& operator+=(const StaticMemory& more) {
        weights += more.weights;
        gradients += more.gradients;
        optimizer += more.optimizer;
        other += more.other;
        host += more.host;
        return *this;
    }
    friend StaticMemory operator*(const StaticMemory& memory, double factor) {
        return {memory.weights * factor, memory.gradients * factor, memory.optimizer * factor, memory.other * factor,
                memory.host * factor};
    }
    bool operator==(const StaticMemory&) const = default;
};

/// Gradients that are reduced together, on the rank's communication lane.
struct GradientBucket {
    static constexpr int afterLastBlock = -1;

    int chunk = afterLastBlock; ///< It is ready during the last B or W of this chunk,
    double readyShare = 1;      ///< once this share of that block has run.
    double time = 0;
    double bytes = 0;

    bool operator==(const GradientBucket&) const = default;
};

struct RankCosts {
    StaticMemory staticMemory;
    std::vector<GradientBucket> buckets; ///< They run one at a time, in the order they become ready.
    double optimizerTime = 0;
    std::int64_t parameters = 0; ///< On one device.
    double extraMemory = 0;      ///< What its device has beyond StageCosts::memoryLimit, which is the smallest one's.

    bool operator==(const RankCosts&) const = default;
};

/// What the runtime needs beyond allocated memory.
struct MemoryReserve {
    double fixed = 0;
    double share = 0; ///< Of the allocated peak.

    [[nodiscard]] double needed(double allocated) const { return allocated * (1 + share) + fixed; }
    bool operator==(const MemoryReserve&) const = default;
};

struct StageCosts {
    Units units = Units::UsersOwn;
    std::vector<CellCosts> cells; ///< Indexed by Placement's cells.
    std::vector<RankCosts> ranks;
    TransferMode transferMode = TransferMode::Async;
    std::vector<double> transferTimes; ///< Between stage s and s + 1, either way. Not used inside one rank.
    std::optional<double> memoryLimit;
    MemoryReserve reserve;
    /// By stage, factors on the block times of each micro-batch in turn, repeating. Empty when all are alike.
    std::vector<std::vector<double>> microbatchScale;
    /// Likewise for the activations that they keep, on all stages. None is above 1.
    std::vector<double> microbatchMemory;

    [[nodiscard]] double memoryShareOf(int microbatch) const {
        return microbatchMemory.empty() ? 1 : microbatchMemory[microbatch % microbatchMemory.size()];
    }

    /// The most that a rank can allocate, once the runtime has its reserve.
    [[nodiscard]] std::optional<double> allocatable() const {
        return memoryLimit ? std::optional((*memoryLimit - reserve.fixed) / (1 + reserve.share)) : std::nullopt;
    }

    /// How far a rank's allocated peak is over the limit; zero or less when it fits.
    [[nodiscard]] double excess(double peak) const {
        // The margin forgives rounding in a sum that is exactly at the limit.
        return memoryLimit ? reserve.needed(peak) - *memoryLimit * (1 + 1e-12) : 0;
    }
    [[nodiscard]] double excess(double peak, int rank) const { return excess(peak) - ranks[rank].extraMemory; }
    [[nodiscard]] std::optional<double> allocatable(int rank) const {
        return memoryLimit ? std::optional(*allocatable() + ranks[rank].extraMemory / (1 + reserve.share))
                           : std::nullopt;
    }
    bool operator==(const StageCosts&) const = default;
};

} // namespace bubblescope
