#pragma once

#include "graph/graph.h"
#include "scenario/estimator_options.h"

namespace bubblescope {

/// How operators reach the device, which sets the host's time for each.
enum class Launching { Library, Eager, Compiled };

/// What a framework does where the scenario does not say. The defaults are Megatron-LM's with Transformer Engine.
struct Practice {
    struct Sharding {
        bool pytorch = false;              ///< FSDP: the 32-bit weights are the only lasting copy.
        bool reducesInFp32 = false;        ///< FSDP's gradients cross the network in 32 bits.
        bool allReducesUnderZero1 = false; ///< Stage 1 still all-reduces whole gradients.
        bool slicesWeights =
            false; ///< Weights and gradients have the master's type, and a lone backward needs no accumulator.
        bool mixesPrecisionByFsdp = false; ///< Beside tp or pp, only FSDP casts the weights to 16 bits.
        bool keepsRemainders =
            false; ///< Narrow moments bring a master copy of only the 16 bits that a bf16 weight lacks.
    } sharding;
    struct Overlaps {
        bool data = true;
        bool dataUnderPipeline = true;
        bool alwaysUnderFsdp = false; ///< From ZeRO stage 2 on, data traffic overlaps whatever the run asks.
        bool pipeline = true;
        bool tensorBackward = true;     ///< A column-parallel product's collectives run beside its two gradients.
        bool gather = true;             ///< Of the weights, where the gradients' reduction overlaps.
        bool waitsForTransfers = false; ///< The host waits for each pipeline transfer, and cannot launch ahead.
        bool pairsPasses = false; ///< Expert traffic is overlapped by running a forward and a backward as one block.
    } overlaps;
    struct Kernels {
        Launching launching = Launching::Library;
        AttentionKernel attention = AttentionKernel::Vendor;
        std::optional<AttentionKernel> uncompiledAttention; ///< Where that is another.
        bool fusesGate = true;                              ///< Of a gated MLP, and the rotary embedding.
        bool cutsLoss = true; ///< The loss works on each tp rank's share of the vocabulary.
        bool dropoutInClassicModels = false;
        bool fusedLoss = false;
        bool fusedAccumulation = true;     ///< The weight-gradient product adds into the gradient itself.
        bool keepsGradientStandIns = true; ///< One 16-bit stand-in for each shape of weight stays allocated.
        bool splitsTransfers = false;      ///< Each tp rank sends its share of a replicated tensor to the next stage.
    } kernels;
    struct Recompute {
        Modules selected = bitOf(Module::CoreAttention);
        bool regathers = true; ///< Gathered inputs are dropped, and gathered again in the backward.
        bool hasCommMode = false;
        bool stopsEarly = false;           ///< It ends at the last tensor that the backward needs.
        bool repeatsForEachWeight = false; ///< A weight pass of its own repeats a checkpointed layer for each weight.
        bool sparesPrediction = false;     ///< Recompute of only some layers leaves the prediction layers out.
    } recompute;
};

} // namespace bubblescope
