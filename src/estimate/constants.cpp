#include "estimate/constants.h"

#include "base/resources.h"

#include <nlohmann/json.hpp>

#include <array>

namespace bubblescope {

std::span<const NamedConstant> constantTable() {
    static constexpr auto table = std::to_array<NamedConstant>({
        {"matmul_efficiency", &Constants::matmulEfficiency, 0.92, 0.06, 1,
         "Sustained matrix rate as a share of the device's best measured product, at 1 TFLOP/s a watt"},
        {"fp8_efficiency", &Constants::fp8Efficiency, 0.85, 0.1, 1, "Further share for FP8 products"},
        {"power_exponent", &Constants::powerExponent, 0.3, 0.2, 0.45,
         "That share falls with the best product's TFLOP/s for each watt, to this power"},
        {"matmul_memory_share", &Constants::matmulMemoryShare, 0.3, 0.5, 1,
         "Share of a product's memory traffic that its arithmetic does not hide"},
        {"tail_wave", &Constants::tailWave, 0.4, 0.4, 1, "Waves of tiles that a product loses at its end"},
        {"memory_efficiency", &Constants::memoryEfficiency, 0.72, 0.15, 0.92, "Achieved share of the memory rate"},
        {"kernel_gap_us", &Constants::kernelGapUs, 5, 0.4, 50, "Device time to start and drain one kernel"},
        {"eager_traffic", &Constants::eagerTraffic, 3.5, 0.4, 20,
         "Traffic of an unfused RMS norm, rotary embedding or gate over the fused one's"},
        {"fp8_cast_traffic", &Constants::fp8CastTraffic, 2, 0.4, 10,
         "Passes over a tensor to scale, cast and transpose it to FP8"},
        {"score_traffic", &Constants::scoreTraffic, 1.2, 0.3, 5,
         "Traffic of softmax and dropout on a stored score matrix over the least possible"},
        {"vendor_attention", &Constants::vendorAttention, 1, 0.1, 1.1,
         "Matrix rate inside the vendor's attention kernel over the sustained rate"},
        {"flash2_attention", &Constants::flash2Attention, 1, 0.1, 1.15,
         "The same for FlashAttention-2, times the device's portable share"},
        {"flash1_attention", &Constants::flash1Attention, 0.5, 0.3, 1, "The same for first-generation kernels"},
        {"softmax_flops", &Constants::softmaxFlops, 13, 0.3, 60, "Vector operations for each score in flash attention"},
        {"attention_backward", &Constants::attentionBackward, 2.6, 0.1, 4,
         "Flash attention's backward time over its forward time"},
        {"attention_block", &Constants::attentionBlock, 200, 0.4, 2000,
         "Keys beyond the mask that each query pays for, because work goes by blocks"},
        {"ring_loss", &Constants::ringLoss, 0.08, 0.6, 1,
         "Attention time added for each doubling of a ring built from portable kernels"},
        {"host_library_us", &Constants::hostLibraryUs, 100, 0.5, 1000,
         "Host time for each launch under Transformer Engine"},
        {"host_eager_us", &Constants::hostEagerUs, 60, 0.4, 1000, "Host time for each launch in plain PyTorch"},
        {"host_compiled_us", &Constants::hostCompiledUs, 30, 0.4, 1000,
         "Host time for each launch of a compiled graph"},
        {"expert_launch", &Constants::expertLaunch, 0.1, 0.5, 1,
         "Launches that each local expert adds to a grouped product"},
        {"routing_sync_us", &Constants::routingSyncUs, 400, 0.6, 5000,
         "Device time lost while the host reads dropless routing's token counts"},
        {"expert_imbalance", &Constants::expertImbalance, 0.15, 0.5, 1,
         "Standard deviation of an expert's load over its mean, with dropless routing"},
        {"intra_node_efficiency", &Constants::intraNodeEfficiency, 0.72, 0.12, 0.9,
         "Achieved share of the link rate inside a node"},
        {"inter_node_efficiency", &Constants::interNodeEfficiency, 0.85, 0.1, 0.96,
         "Achieved share of the network rate"},
        {"all_to_all_efficiency", &Constants::allToAllEfficiency, 0.75, 0.25, 1, "Further share for all-to-all"},
        {"deepep_efficiency", &Constants::deepEpEfficiency, 0.9, 0.2, 1.1,
         "Further share for DeepEP's dispatch and combine"},
        {"call_latency_us", &Constants::callLatencyUs, 20, 0.4, 200, "Latency of any collective or transfer"},
        {"intra_node_latency_us", &Constants::intraNodeLatencyUs, 1.5, 0.4, 20,
         "Latency of one step of a collective inside a node"},
        {"inter_node_latency_us", &Constants::interNodeLatencyUs, 6, 0.5, 100, "Latency of one step between nodes"},
        {"tensor_hidden", &Constants::tensorHidden, 0.7, 0.2, 0.95,
         "Share of a tensor-parallel collective that overlap hides"},
        {"expert_hidden", &Constants::expertHidden, 0.6, 0.3, 0.95, "Share of expert traffic that overlap hides"},
        {"interference", &Constants::interference, 0.15, 0.5, 0.8,
         "Compute time lost for each second of other traffic that runs beside it"},
        {"optimizer_bytes", &Constants::optimizerBytes, 45, 0.3, 200,
         "Memory traffic of clipping and Adam for each parameter"},
        {"step_overhead_ms", &Constants::stepOverheadMs, 10, 0.5, 200,
         "Fixed time of a step: gradient norm, logging and data"},
        {"scale_loss", &Constants::scaleLoss, 0.004, 0.6, 0.05,
         "Compute time added by the slowest device for each doubling of the job"},
        {"library_buffers_gib", &Constants::libraryBuffersGib, 0.06, 0, 0,
         "Workspace that matrix libraries keep allocated"},
        {"reserve_gib", &Constants::reserveGib, 2, 0, 0,
         "Memory outside the allocator: the runtime's context and communication buffers"},
        {"reserve_share", &Constants::reserveShare, 0.03, 0, 0,
         "Allocator fragmentation as a share of the allocated peak"},
    });
    return table;
}

Constants priorConstants() {
    Constants constants;
    for (const NamedConstant& constant : constantTable()) {
        constants.*constant.member = constant.prior;
    }
    return constants;
}

const Fit& shippedFit() {
    static const Fit fit = [] {
        const Json file = resourceJson("estimator", "fit");
        Fit read{{}, file.at("typical_error"), file.at("runs_by_device")};
        for (const NamedConstant& constant : constantTable()) {
            read.constants.*constant.member = file.at("constants").value(std::string(constant.name), constant.prior);
        }
        return read;
    }();
    return fit;
}

Json writeFit(const Fit& fit) {
    Json file{{"typical_error", fit.typicalError}, {"runs_by_device", fit.runsByDevice}};
    for (const NamedConstant& constant : constantTable()) {
        file["constants"][std::string(constant.name)] = fit.constants.*constant.member;
    }
    return file;
}

} // namespace bubblescope
