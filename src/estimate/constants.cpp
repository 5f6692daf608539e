#include "estimate/constants.h"

#include "base/resources.h"

#include <nlohmann/json.hpp>

#include <array>

namespace bubblescope {

std::span<const NamedConstant> constantTable() {
    static constexpr auto table = std::to_array<NamedConstant>({
        {"matmul_efficiency", &Constants::matmulEfficiency, 0.92, 0.06, 1,
         "Sustained matrix rate as a share of the device's best measured product, at 1 TFLOP/s a watt"},
        {"fp8_efficiency", &Constants::fp8Efficiency, 0.92, 0.08, 1.05, "Further share for FP8 products"},
        {"fp4_efficiency", &Constants::fp4Efficiency, 0.72, 0.12, 1, "The same for FP4 products"},
        {"rowwise_efficiency", &Constants::rowwiseEfficiency, 0.8, 0.2, 1,
         "Further share for FP8 products that apply a scale to each row and column"},
        {"power_exponent", &Constants::powerExponent, 0.3, 0.2, 0.45,
         "That share falls with the best product's TFLOP/s for each watt, to this power"},
        {"matmul_memory_share", &Constants::matmulMemoryShare, 0.3, 0.5, 1,
         "Share of a product's memory traffic that its arithmetic does not hide"},
        {"tail_wave", &Constants::tailWave, 0.4, 0.4, 1, "Waves of tiles that a product loses at its end"},
        {"memory_efficiency", &Constants::memoryEfficiency, 0.75, 0.12, 0.92, "Achieved share of the memory rate"},
        {"kernel_gap_us", &Constants::kernelGapUs, 5, 0.4, 50, "Device time to start and drain one kernel"},
        {"eager_traffic", &Constants::eagerTraffic, 3.5, 0.4, 20,
         "Traffic of an unfused RMS norm, rotary embedding or gate over the fused one's"},
        {"eager_stream_loss", &Constants::eagerStreamLoss, 1.2, 0.25, 4,
         "Traffic of PyTorch's own element-wise kernels over that of a library's or a compiler's"},
        {"fp8_cast_traffic", &Constants::fp8CastTraffic, 2, 0.4, 10,
         "Passes over a tensor to scale, cast and transpose it to FP8"},
        {"rowwise_cast_traffic", &Constants::rowwiseCastTraffic, 2.5, 0.4, 10,
         "The same passes with row-wise scales, over those with one scale"},
        {"score_traffic", &Constants::scoreTraffic, 1.2, 0.3, 5,
         "Traffic of softmax and dropout on a stored score matrix over the least possible"},
        {"vendor_attention", &Constants::vendorAttention, 0.95, 0.08, 1.2,
         "Matrix rate inside the vendor's attention kernel over the sustained rate"},
        {"fp8_attention_gain", &Constants::fp8AttentionGain, 1.2, 0.06, 2, "Speed of that kernel in FP8 over 16 bits"},
        {"flash2_attention", &Constants::flash2Attention, 1, 0.1, 1.15,
         "The same for FlashAttention-2, times the device's portable share"},
        {"flash1_attention", &Constants::flash1Attention, 0.5, 0.3, 1, "The same for first-generation kernels"},
        {"softmax_flops", &Constants::softmaxFlops, 13, 0.3, 60, "Vector operations for each score in flash attention"},
        {"attention_backward", &Constants::attentionBackward, 2.7, 0.08, 4,
         "A portable attention kernel's backward time over its forward time"},
        {"vendor_attention_backward", &Constants::vendorAttentionBackward, 2.95, 0.04, 4,
         "The same for the vendor's kernel"},
        {"attention_block", &Constants::attentionBlock, 300, 0.3, 2000,
         "Keys beyond the mask that each query pays for in the vendor's kernel, which works by blocks"},
        {"portable_attention_block", &Constants::portableAttentionBlock, 400, 0.5, 3000,
         "The same in a portable kernel"},
        {"ring_loss", &Constants::ringLoss, 0.08, 0.6, 1,
         "Attention time added for each doubling of a ring built from portable kernels"},
        {"host_library_us", &Constants::hostLibraryUs, 100, 0.5, 1000,
         "Host time for each launch under Transformer Engine"},
        {"host_eager_us", &Constants::hostEagerUs, 60, 0.4, 1000, "Host time for each launch in plain PyTorch"},
        {"host_compiled_us", &Constants::hostCompiledUs, 30, 0.4, 1000,
         "Host time for each launch of a compiled graph"},
        {"collective_launches", &Constants::collectiveLaunches, 2, 0.5, 20,
         "Launches that a collective costs the host if it needs new buffers, as all but an all-reduce do"},
        {"graph_launch_share", &Constants::graphLaunchShare, 0.2, 0.5, 1,
         "Share of the host's time that is left where CUDA graphs capture a layer"},
        {"graph_gap_share", &Constants::graphGapShare, 0.6, 0.3, 1,
         "Share of the gap between kernels that is left inside a CUDA graph"},
        {"expert_launch", &Constants::expertLaunch, 0.1, 0.5, 1,
         "Launches that each local expert adds to a grouped product"},
        {"narrow_expert_launch", &Constants::narrowExpertLaunch, 0.4, 0.5, 3,
         "Further launches for each local expert, whose input is cast to FP8 or FP4 by itself"},
        {"expert_bias_traffic", &Constants::expertBiasTraffic, 8, 0.6, 40,
         "Passes over an expert's result to add its bias, which no grouped kernel fuses"},
        {"routing_sync_us", &Constants::routingSyncUs, 400, 0.6, 5000,
         "Device time lost while the host reads dropless routing's token counts"},
        {"expert_imbalance", &Constants::expertImbalance, 0.15, 0.5, 1,
         "Standard deviation of an expert's load over its mean, with dropless routing"},
        {"intra_node_efficiency", &Constants::intraNodeEfficiency, 0.78, 0.05, 0.9,
         "Achieved share of the link rate inside a node"},
        {"pair_loss", &Constants::pairLoss, 0.6, 0, 0,
         "A group of n devices on a switch misses this over n of the rate"},
        {"all_reduce_gain", &Constants::allReduceGain, 1.15, 0.06, 1.4,
         "Rate of an all-reduce on a switch over that of a gather"},
        {"inter_node_efficiency", &Constants::interNodeEfficiency, 0.92, 0.025, 0.96,
         "Achieved share of the network rate"},
        {"wide_group_loss", &Constants::wideGroupLoss, 0.03, 0.3, 1,
         "Time added to a collective by the slowest path, for each doubling of the nodes it joins"},
        {"ring_step_kib", &Constants::ringStepKib, 200, 0.7, 4000,
         "What each step of a ring across nodes costs beyond its data, as KiB through a port"},
        {"all_to_all_efficiency", &Constants::allToAllEfficiency, 0.9, 0.08, 1,
         "Further share for all-to-all inside a node"},
        {"network_all_to_all_efficiency", &Constants::networkAllToAllEfficiency, 0.8, 0.2, 1, "The same between nodes"},
        {"deepep_efficiency", &Constants::deepEpEfficiency, 0.9, 0.2, 1.25,
         "Further share for the dispatch and combine of DeepEP and HybridEP"},
        {"call_latency_us", &Constants::callLatencyUs, 20, 0.4, 200, "Latency of any collective or transfer"},
        {"intra_node_latency_us", &Constants::intraNodeLatencyUs, 3, 0.3, 20,
         "Latency of one step of a collective inside a node"},
        {"inter_node_latency_us", &Constants::interNodeLatencyUs, 6, 0.5, 100, "Latency of one step between nodes"},
        {"tensor_hidden", &Constants::tensorHidden, 0.7, 0.2, 0.95,
         "Share of a tensor-parallel collective that overlap hides"},
        {"expert_hidden", &Constants::expertHidden, 0.6, 0.3, 0.95, "Share of expert traffic that overlap hides"},
        {"interference", &Constants::interference, 0.15, 0.5, 0.8,
         "Compute time lost for each second of other traffic that runs beside it"},
        {"lockstep_loss", &Constants::lockstepLoss, 0.05, 0.7, 0.3,
         "Compute time added where the host waits for each pipeline transfer"},
        {"optimizer_bytes", &Constants::optimizerBytes, 45, 0.3, 200,
         "Memory traffic of clipping and Adam for each parameter"},
        {"step_overhead_ms", &Constants::stepOverheadMs, 10, 0.5, 200,
         "Fixed time of a step: gradient norm, logging and data"},
        {"scale_loss", &Constants::scaleLoss, 0.004, 0.6, 0.05,
         "Compute time added by the slowest device for each doubling of the job"},
        {"ascend_matmul", &Constants::ascendMatmul, 1, 0.12, 1.2,
         "Matrix rate of Ascend's kernels over what the formulas give"},
        {"ascend_attention", &Constants::ascendAttention, 0.8, 0.25, 1.2, "The same for their attention"},
        {"ascend_streams", &Constants::ascendStreams, 0.8, 0.25, 1.2, "The same for their memory rate"},
        {"ascend_links", &Constants::ascendLinks, 0.8, 0.25, 1.2, "The same for the links inside a node"},
        {"rocm_streams", &Constants::rocmStreams, 0.8, 0.15, 1.2,
         "Memory rate of ROCm's kernels over what the formulas give"},
        {"rocm_narrow", &Constants::rocmNarrow, 0.85, 0.15, 1.1, "The same for their FP8 products"},
        {"library_buffers_gib", &Constants::libraryBuffersGib, 0.06, 0, 0,
         "Workspace that matrix libraries keep allocated"},
        {"reserve_gib", &Constants::reserveGib, 1.3, 0, 0,
         "Memory outside the allocator: the driver's share and the runtime's context"},
        {"group_buffers_gib", &Constants::groupBuffersGib, 0.3, 0, 0,
         "The collective library's buffers for each group that a rank is in"},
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
        Fit read{{},
                 file.at("typical_error"),
                 file.at("pair_error"),
                 file.at("runs_by_device"),
                 file.at("sources_by_device"),
                 file.at("sources_by_framework"),
                 file.at("memory_error_by_framework"),
                 file.at("doubt_weights")};
        for (const NamedConstant& constant : constantTable()) {
            read.constants.*constant.member = file.at("constants").value(std::string(constant.name), constant.prior);
        }
        return read;
    }();
    return fit;
}

Json writeFit(const Fit& fit) {
    Json file{{"typical_error", fit.typicalError},
              {"pair_error", fit.pairError},
              {"runs_by_device", fit.runsByDevice},
              {"sources_by_device", fit.sourcesByDevice},
              {"sources_by_framework", fit.sourcesByFramework},
              {"memory_error_by_framework", fit.memoryErrorByFramework},
              {"doubt_weights", fit.doubtWeights}};
    for (const NamedConstant& constant : constantTable()) {
        file["constants"][std::string(constant.name)] = fit.constants.*constant.member;
    }
    return file;
}

} // namespace bubblescope
