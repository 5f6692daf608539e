#pragma once

#include "scenario/training.h"

namespace bubblescope {

/// The values that a search may try. An empty list means the scenario's own value if it gives one, else any.
struct SearchSpace {
    Setting<bool> free{false};
    Setting<bool> launchableOnly{true};
    Setting<int> results{20};
    std::vector<int> dp;
    std::vector<int> tp;
    std::vector<int> pp;
    std::vector<int> vpp;
    std::vector<int> cp;
    std::vector<int> ep;
    std::vector<int> expertTp;
    std::vector<bool> sequenceParallel;
    std::vector<int> zeroStage;
    std::vector<int> microBatch;
    std::vector<std::string> recompute;
    std::vector<std::string> schedule;
    std::vector<std::string> rankOrder;

    static constexpr void fields(auto& self, auto& field) {
        constexpr Bounds degree{1, limits::devices};
        field("free", self.free, "Ignore the scenario's own layout; otherwise each value that it gives is pinned.");
        field("launchable_only", self.launchableOnly,
              "Keep only layouts that training.framework can launch. False is for exploring.");
        field("results", self.results, "How many of the fastest layouts to list, besides the Pareto front.",
              Bounds{1, 1000});
        field("dp", self.dp, "Data-parallel sizes to try.", degree);
        field("tp", self.tp, "Tensor-parallel sizes to try.", degree);
        field("pp", self.pp, "Pipeline sizes to try.", Bounds{1, limits::pipelineRanks});
        field("vpp", self.vpp, "Chunk counts to try.", Bounds{1, limits::chunks});
        field("cp", self.cp, "Context-parallel sizes to try.", degree);
        field("ep", self.ep, "Expert-parallel sizes to try.", degree);
        field("expert_tp", self.expertTp, "Tensor-parallel sizes inside an expert to try.", degree);
        field("sequence_parallel", self.sequenceParallel,
              "Whether to try with sequence parallelism, without, or both.");
        field("zero_stage", self.zeroStage, "ZeRO stages to try.", Bounds{0, 3});
        field("micro_batch", self.microBatch, "Micro-batch sizes to try.", Bounds{1, 1 << 20});
        field("recompute", self.recompute,
              "Recompute to try: none, selective, per-operator, full, or modules such as layernorm+moe_act.");
        field("schedule", self.schedule, "Schedules to try.");
        field("rank_order", self.rankOrder, "Rank orders to try.");
    }
    bool operator==(const SearchSpace&) const = default;
};

} // namespace bubblescope
