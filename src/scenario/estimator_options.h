#pragma once

#include "scenario/field.h"

#include <map>
#include <string>

namespace bubblescope {

/// Factors on estimated costs, fitted to the user's own measurements.
struct Calibration {
    Setting<double> compute{1};
    Setting<double> backward{1};
    Setting<double> dpTraffic{1};
    Setting<double> tpTraffic{1};
    Setting<double> ppTraffic{1};
    Setting<double> epTraffic{1};
    Setting<double> cpTraffic{1};
    Setting<double> activationMemory{1};
    Setting<double> launches{1};

    static constexpr void fields(auto& self, auto& field) {
        constexpr Bounds factor{0.01, 100};
        field("compute", self.compute, "Factor on all compute time.", factor);
        field("backward", self.backward, "Further factor on backward compute time.", factor);
        field("dp_traffic", self.dpTraffic, "Factor on data-parallel traffic time.", factor);
        field("tp_traffic", self.tpTraffic, "Factor on tensor-parallel traffic time.", factor);
        field("pp_traffic", self.ppTraffic, "Factor on pipeline transfer time.", factor);
        field("ep_traffic", self.epTraffic, "Factor on expert-parallel traffic time.", factor);
        field("cp_traffic", self.cpTraffic, "Factor on context-parallel traffic time.", factor);
        field("activation_memory", self.activationMemory, "Factor on activation memory.", factor);
        field("launches", self.launches, "Factor on the host's time to launch a kernel.", factor);
    }
    bool operator==(const Calibration&) const = default;
};

enum class CostMetric { Time, Flop };
constexpr EnumNames<2> enumNames(CostMetric) {
    return {"time", "flop"};
}

enum class TrafficRatio { ComputeOnly, CommunicationOnly, Static, Dynamic };
constexpr EnumNames<4> enumNames(TrafficRatio) {
    return {"compute-only", "communication-only", "static", "dynamic"};
}

enum class RecomputeCost { None, ComputeOnly, CommunicationOnly, Both };
constexpr EnumNames<4> enumNames(RecomputeCost) {
    return {"none", "compute-only", "communication-only", "both"};
}

enum class TransferCost { None, Manual, Link };
constexpr EnumNames<3> enumNames(TransferCost) {
    return {"none", "manual", "link"};
}

enum class AttentionKernel { Vendor, Flash2, Flash1 };
constexpr EnumNames<3> enumNames(AttentionKernel) {
    return {"vendor", "flash-2", "flash-1"};
}

struct EstimatorOptions {
    Setting<CostMetric> metric{CostMetric::Time};
    Setting<TrafficRatio> ratio{TrafficRatio::Dynamic};
    Setting<RecomputeCost> recomputeCost{RecomputeCost::Both};
    Setting<TransferCost> p2p{TransferCost::Link};
    Setting<double> p2pShare{0.002};
    std::optional<AttentionKernel> attentionKernel;
    std::map<std::string, std::string> placements;
    Calibration calibration;

    static constexpr void fields(auto& self, auto& field) {
        field("metric", self.metric, "time in seconds, or flop: a relative score that needs no device rates.");
        field("ratio", self.ratio,
              "Count compute only or traffic only; or weigh a byte in the flop score as 10,000 FLOPs (static) or by "
              "the model's shape (dynamic).");
        field("recompute_cost", self.recomputeCost, "Which parts of recompute take time.");
        field("p2p", self.p2p, "Pipeline transfers: free, a share of the slowest stage, or priced by their link.");
        field("p2p_share", self.p2pShare, "With p2p = manual, one transfer as a share of the slowest stage's time.",
              Bounds{0, 100});
        field("attention_kernel", self.attentionKernel,
              {"The flash attention kernel: the vendor's own (cuDNN, FlashAttention-3, CANN), FlashAttention-2, or the "
               "first generation.",
               "the framework's"});
        field("placements", self.placements,
              "Tensors pinned on the tp ranks, by name: replicate, or shard(N) to cut dim N.");
        field("calibration", self.calibration, "Factors fitted to measurements on this cluster.");
    }
    bool operator==(const EstimatorOptions&) const = default;
};

} // namespace bubblescope
