#pragma once

#include "base/limits.h"
#include "scenario/field.h"

#include <string>
#include <vector>

namespace bubblescope {

enum class CollectiveLibrary { Nccl, Rccl, Hccl };
constexpr EnumNames<3> enumNames(CollectiveLibrary) {
    return {"nccl", "rccl", "hccl"};
}

/// A device's data sheet. Given figures replace the preset's; without a preset they describe the user's own device.
struct DeviceFigures {
    std::optional<std::string> name;
    std::optional<double> bf16Tflops;
    std::optional<double> fp8Tflops;
    std::optional<double> fp32Tflops;
    std::optional<double> bestMatmulShare;
    std::optional<double> portableShare;
    std::optional<double> powerWatts;
    std::optional<int> multiprocessors;
    std::optional<double> hbmGib;
    std::optional<double> hbmGbS;
    std::optional<double> intraNodeGbS;
    std::optional<double> interNodeGbS;
    std::optional<double> intraNodeLatencyUs;
    std::optional<double> interNodeLatencyUs;
    std::optional<int> devicesPerNode;
    std::optional<int> domain;
    std::optional<bool> switched;
    std::optional<bool> sharedBus;
    std::optional<CollectiveLibrary> library;
    std::optional<int> computeCapability;
    std::optional<double> fp4Tflops;
    std::optional<double> hostGbS;
    std::optional<double> hostMemoryGib;
    std::optional<double> hostMemoryGbS;

    static constexpr void fields(auto& self, auto& field) {
        constexpr Bounds rate{1e-3, 1e6};
        constexpr Bounds share{0.01, 1};
        constexpr Bounds latency{0, 1e6};
        field("name", self.name, "Name of the device.");
        field("bf16_tflops", self.bf16Tflops, "Dense 16-bit matrix peak in TFLOP/s.", rate);
        field("fp8_tflops", self.fp8Tflops, "Dense FP8 matrix peak in TFLOP/s; leave out if there is none.", rate);
        field("fp4_tflops", self.fp4Tflops, "Dense FP4 matrix peak in TFLOP/s; leave out if there is none.", rate);
        field("host_gb_s", self.hostGbS,
              {"Achieved rate between a device and its host, one way, in GB/s.", "55, as PCIe 5 gives"}, rate);
        field("host_memory_gib", self.hostMemoryGib, {"Host memory of a node, in GiB.", "256 for each device"}, rate);
        field("host_memory_gb_s", self.hostMemoryGbS, {"Achieved rate of a node's host memory, in GB/s.", "300"}, rate);
        field("fp32_tflops", self.fp32Tflops, {"32-bit vector peak in TFLOP/s.", "a sixteenth of bf16"}, rate);
        field("best_matmul_share", self.bestMatmulShare,
              {"The best measured matrix product as a share of the peak.", "0.8"}, share);
        field("portable_share", self.portableShare,
              {"The share of the peak open to kernels not written for this generation.", "1"}, share);
        field("power_watts", self.powerWatts, "The power limit, which holds down the sustained matrix rate.", rate);
        field("multiprocessors", self.multiprocessors, {"Units that each work on one matrix tile.", "108"},
              Bounds{1, 1e6});
        field("hbm_gib", self.hbmGib, "Memory in GiB.", rate);
        field("hbm_gb_s", self.hbmGbS, "Memory rate in GB/s.", rate);
        field("intra_node_gb_s", self.intraNodeGbS, "Rate inside a node in GB/s, per device and direction.", rate);
        field("inter_node_gb_s", self.interNodeGbS, "Usual network rate in GB/s, per device and direction.", rate);
        field("intra_node_latency_us", self.intraNodeLatencyUs,
              {"One step of a collective inside a node, in microseconds.", "the estimator's"}, latency);
        field("inter_node_latency_us", self.interNodeLatencyUs,
              {"One step of a collective between nodes, in microseconds.", "the estimator's"}, latency);
        field("devices_per_node", self.devicesPerNode, {"Devices in the usual node.", "8"}, Bounds{1, limits::devices});
        field("domain", self.domain, {"Devices of a rack or pod that share the fast links.", "a node's"},
              Bounds{1, limits::devices});
        field("shared_bus", self.sharedBus, {"A node's devices talk over PCIe, whose rate they share.", "false"});
        field("switched", self.switched,
              {"Any two devices of a node talk at the full rate; false for a mesh of direct links.", "true"});
        field("library", self.library, {"The collective library, whose rules apply to groups.", "nccl"});
        field("compute_capability", self.computeCapability,
              {"The major compute capability of an NVIDIA device, which some launch rules ask for.", "9"},
              Bounds{1, 99});
    }
    bool operator==(const DeviceFigures&) const = default;
};

/// One tier of switches outside the fast links.
struct NetworkLevel {
    std::optional<int> devices;
    std::optional<double> gbS;
    std::optional<double> latencyUs;
    Setting<double> oversubscription{1};

    static constexpr void fields(auto& self, auto& field) {
        field("devices", self.devices, {"Devices that one unit of this level joins.", "all of them"},
              Bounds{2, limits::devices});
        field("gb_s", self.gbS, {"Rate in GB/s, per device and direction.", "cluster.inter_node_gb_s"},
              Bounds{1e-3, 1e6});
        field("latency_us", self.latencyUs,
              {"One step of a collective at this level, in microseconds.", "the estimator's"}, Bounds{0, 1e6});
        field("oversubscription", self.oversubscription,
              "The rate falls by this factor when all devices send across this level at once.", Bounds{1, 1e3});
    }
    bool operator==(const NetworkLevel&) const = default;
};

enum class TimedCollective { AllReduce, AllGather, ReduceScatter, AllToAll };
constexpr EnumNames<4> enumNames(TimedCollective) {
    return {"all-reduce", "all-gather", "reduce-scatter", "all-to-all"};
}

/// One large collective, as nccl-tests timed it.
struct LinkBenchmark {
    Setting<TimedCollective> collective{TimedCollective::AllGather};
    Setting<int> devices{2};
    std::optional<int> devicesPerNode;
    std::optional<double> bytes;
    std::optional<double> seconds;

    static constexpr void fields(auto& self, auto& field) {
        field("collective", self.collective, "What was timed.");
        field("devices", self.devices, "The devices that took part.", Bounds{2, limits::devices});
        field("devices_per_node", self.devicesPerNode, {"Those of them in each host.", "all that it has"},
              Bounds{1, limits::devices});
        field("bytes", self.bytes, "The size, as nccl-tests prints it.", Bounds{1, 1e15});
        field("seconds", self.seconds, "The time that it took.", Bounds{1e-9, 1e6});
    }
    bool operator==(const LinkBenchmark&) const = default;
};

struct LinkBenchmarks {
    std::optional<LinkBenchmark> oneNode;
    std::optional<LinkBenchmark> severalNodes;

    static constexpr void fields(auto& self, auto& field) {
        field("one_node", self.oneNode, "A collective among the devices of one host.");
        field("several_nodes", self.severalNodes, "A collective across hosts.");
    }
    bool operator==(const LinkBenchmarks&) const = default;
};

struct CustomGroup {
    std::string name;
    std::vector<int> ranks;

    static constexpr void fields(auto& self, auto& field) {
        field("name", self.name, "Name of the group.");
        field("ranks", self.ranks, "World ranks; a member's group rank is its position here.", anyCount);
    }
    bool operator==(const CustomGroup&) const = default;
};

enum class ParameterSync { None, ParameterServer, AllReduce };
constexpr EnumNames<3> enumNames(ParameterSync) {
    return {"none", "parameter-server", "all-reduce"};
}

/// How a rank's gradients, in the order they become ready, are gathered into buckets. Sizes override indices.
struct GradientFusion {
    std::optional<std::vector<int>> indices;
    std::optional<std::vector<double>> sizes;

    static constexpr void fields(auto& self, auto& field) {
        field("indices", self.indices, "The last gradient of each bucket, counted from 0.", anyCount);
        field("sizes", self.sizes, "The percentage of the bytes in each bucket; they total 100.", Bounds{0, 100});
    }
    bool operator==(const GradientFusion&) const = default;
};

struct Cluster {
    std::optional<std::string> device;
    DeviceFigures figures;
    std::optional<int> devices;
    std::optional<int> devicesPerNode;
    std::optional<int> domain;
    std::optional<double> interNodeGbS;
    std::vector<NetworkLevel> network;
    LinkBenchmarks benchmarks;
    std::vector<double> slowdown;
    std::vector<double> linkSlowdown;
    std::vector<std::string> devicePerRank;
    Setting<ParameterSync> parameterSync{ParameterSync::AllReduce};
    GradientFusion gradientFusion;
    std::vector<CustomGroup> groups;

    static constexpr void fields(auto& self, auto& field) {
        field("device", self.device, "A device preset, such as h100-80g.");
        field("figures", self.figures, "Changes to the preset's figures, or without a preset your own device.");
        field("devices", self.devices, "Devices in the job: dp x tp x cp x pp.", Bounds{1, limits::devices});
        field("devices_per_node", self.devicesPerNode, {"Devices in one host.", "the device's usual node"},
              Bounds{1, limits::devices});
        field("inter_node_gb_s", self.interNodeGbS, {"Network rate in GB/s, per device and direction.", "the device's"},
              Bounds{1e-3, 1e6});
        field("domain", self.domain,
              {"Devices that share the fast links, as in an NVL72 rack.", "the device's, else a node's"},
              Bounds{1, limits::devices});
        field("network", self.network,
              {"The levels of the network outside the fast links, innermost first.", "one level that joins all"});
        field("benchmarks", self.benchmarks, "Timed collectives, which set the rates that the links achieve.");
        field("slowdown", self.slowdown, "For each pipeline rank, a factor on its compute time.", Bounds{0.01, 100});
        field("link_slowdown", self.linkSlowdown,
              "For each pipeline rank, a factor on its transfers with the next rank.", Bounds{0.01, 100});
        field("device_per_rank", self.devicePerRank, {"For each pipeline rank, its device preset.", "cluster.device"});
        field("parameter_sync", self.parameterSync, "How replicas combine their gradients.");
        field("gradient_fusion", self.gradientFusion, {"Buckets of gradients.", "the framework's own"});
        field("groups", self.groups, "Named groups of ranks, checked by HCCL's rules.");
    }
    bool operator==(const Cluster&) const = default;
};

} // namespace bubblescope
