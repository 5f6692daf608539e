#pragma once

#include "base/limits.h"
#include "scenario/field.h"
#include "scenario/matrix.h"

#include <string>

namespace bubblescope {

enum class TransferMode { Async, Blocking };
constexpr EnumNames<2> enumNames(TransferMode) {
    return {"async", "blocking"};
}

/// What does the sharding, where that is not the framework's own optimiser.
enum class ZeroEngine { DeepSpeed, TorchFsdp2, MegatronFsdp, HyperParallel };
constexpr EnumNames<4> enumNames(ZeroEngine) {
    return {"deepspeed", "torch-fsdp2", "megatron-fsdp", "hyper-parallel"};
}

/// What the user said about the layout. resolveLayout() fills in the rest.
struct Parallel {
    Setting<int> pp{1};
    Setting<int> vpp{1};
    Setting<int> dp{1};
    Setting<int> tp{1};
    Setting<int> cp{1};
    Setting<int> ep{1};
    std::optional<int> expertTp;
    Setting<bool> sequenceParallel{false};
    Setting<int> zeroStage{0};
    std::optional<int> zeroGroup;
    std::optional<ZeroEngine> zeroEngine;
    std::optional<std::string> schedule;
    std::optional<int> groupSize;
    std::optional<int> microbatches;
    Setting<int> seqSplits{1};
    std::optional<Matrix> layersPerStage;
    std::optional<Matrix> layerOffsets;
    Setting<std::string> rankOrder{"tp-cp-dp-pp"};
    std::optional<int> microbatchesPerRun;
    std::optional<int> mtpStage;
    Setting<bool> zeroStateOverAll{false};
    Setting<bool> wholeEmbedding{false};
    Setting<bool> splitsVision{false};

    static constexpr void fields(auto& self, auto& field) {
        constexpr Bounds degree{1, limits::devices};
        field("pp", self.pp, "Pipeline ranks.", Bounds{1, limits::pipelineRanks});
        field("vpp", self.vpp, "Model chunks on each pipeline rank.", Bounds{1, limits::chunks});
        field("dp", self.dp, {"Data-parallel replicas.", "what cluster.devices leaves, else 1"}, degree);
        field("tp", self.tp, "Tensor-parallel ranks.", degree);
        field("cp", self.cp, "Context-parallel ranks, which share a sequence.", degree);
        field("ep", self.ep, "Expert-parallel ranks. They reuse the dp, cp and tp ranks.", degree);
        field("expert_tp", self.expertTp, {"Tensor-parallel ranks inside an expert.", "tp"}, degree);
        field("sequence_parallel", self.sequenceParallel,
              "Cut norms and residuals along the sequence over the tp ranks.");
        field("zero_stage", self.zeroStage,
              "Shard over the replicas: 1 optimiser state, 2 gradients too, 3 weights too.", Bounds{0, 3});
        field("zero_group", self.zeroGroup, {"Ranks that ZeRO shards over.", "all dp x cp replicas"}, degree);
        field("zero_engine", self.zeroEngine, {"What does the sharding; its launch rules apply.", "the framework"});
        field("schedule", self.schedule, {"Pipeline schedule.", "1f1b, or interleaved when vpp > 1"});
        field("group_size", self.groupSize, {"Micro-batches in a group of the interleaved schedule.", "pp"},
              positiveCount);
        field("microbatches", self.microbatches, {"Micro-batches in a step.", "from the batch sizes"},
              Bounds{1, limits::actions});
        field("seq_splits", self.seqSplits, "Parts that each micro-batch's sequence runs in.",
              Bounds{1, limits::sequenceSplits});
        field("layers_per_stage", self.layersPerStage, {"Layers by [chunk][rank].", "as even as possible"},
              Bounds{0, limits::layers, true});
        field("layer_offsets", self.layerOffsets,
              "Layers by [chunk][rank] beyond layers div stages, for when the layer count comes from another file.",
              Bounds{-limits::layers, limits::layers, true});
        field("rank_order", self.rankOrder, "How the axes map to devices; the leftmost varies fastest.");
        field("microbatches_per_run", self.microbatchesPerRun,
              {"Micro-batches after which the pipeline drains and starts again.", "all of the step's"},
              Bounds{1, limits::actions});
        field(
            "mtp_stage", self.mtpStage,
            {"The stage of the multi-token-prediction layers, counted from 0. They never come before a decoder layer.",
             "the last"},
            anyCount);
        field("zero_state_over_all", self.zeroStateOverAll,
              "The optimiser's state is sharded over all replicas, whatever zero_group is.");
        field("splits_vision", self.splitsVision,
              "The vision tower's layers stand first in layers_per_stage, so they can have stages of their own. "
              "Otherwise they all join the first stage.");
        field("whole_embedding", self.wholeEmbedding,
              "Without a pipeline, every tp rank holds the whole embedding table.");
    }
    bool operator==(const Parallel&) const = default;
};

struct PointToPoint {
    Setting<TransferMode> mode{TransferMode::Async};
    std::optional<double> time;

    static constexpr void fields(auto& self, auto& field) {
        field("mode", self.mode, "async: sending holds up nobody. blocking: a transfer occupies both ranks.");
        field("time", self.time, {"One transfer between ranks.", "estimated from the cluster, else 0"});
    }
    bool operator==(const PointToPoint&) const = default;
};

} // namespace bubblescope
