#pragma once

#include "base/text.h"
#include "scenario/recompute.h"
#include "scenario/training_methods.h"

#include <string>
#include <vector>

namespace bubblescope {

enum class RunMode { Training, Inference };
constexpr EnumNames<2> enumNames(RunMode) {
    return {"training", "inference"};
}

enum class Precision { Fp16, Bf16, Fp8, Fp32, Fp4 };
constexpr EnumNames<5> enumNames(Precision) {
    return {"fp16", "bf16", "fp8", "fp32", "fp4"};
}

/// Selective and PerOperator both put every layer in RecomputeMode::Select; they differ in what it repeats.
enum class RecomputePolicy { None, Selective, PerOperator, Full };
constexpr EnumNames<4> enumNames(RecomputePolicy) {
    return {"none", "selective", "per-operator", "full"};
}

enum class ContextMode { Ring, AllToAll };
constexpr EnumNames<2> enumNames(ContextMode) {
    return {"ring", "all-to-all"};
}

enum class MoeRouting { Dropless, Balanced, Padded };
constexpr EnumNames<3> enumNames(MoeRouting) {
    return {"dropless", "balanced", "padded"};
}

enum class MoeDispatcher { AllToAll, DeepEp, AllGather, HybridEp };
constexpr EnumNames<4> enumNames(MoeDispatcher) {
    return {"all-to-all", "deepep", "allgather", "hybridep"};
}
/// These send a token once to each node, however many of its experts are there.
constexpr bool sendsByNode(MoeDispatcher dispatcher) {
    return dispatcher == MoeDispatcher::DeepEp || dispatcher == MoeDispatcher::HybridEp;
}

enum class LossFusion { None, Lean, Native };
constexpr EnumNames<3> enumNames(LossFusion) {
    return {"false", "true", "native"};
}

enum class CudaGraphs { None, Layers, Step };
constexpr EnumNames<3> enumNames(CudaGraphs) {
    return {"none", "layers", "step"};
}

/// Work that is usually one kernel, and that a framework may run as several.
enum class Kernel { Rotary, Gate, Softmax, Accumulation, Permute, Experts };
constexpr EnumNames<6> enumNames(Kernel) {
    return {"rotary", "gate", "softmax", "accumulation", "permute", "experts"};
}

/// An empty flag is unknown: the framework's habit applies.
struct Overlap {
    std::optional<bool> dp;
    std::optional<bool> tp;
    std::optional<bool> pp;
    std::optional<bool> ep;
    std::optional<bool> gather;
    std::optional<bool> sharedExperts;

    static constexpr void fields(auto& self, auto& field) {
        field("dp", self.dp, "Gradient reduction and weight gathering run beside compute.");
        field("tp", self.tp, "Tensor-parallel collectives run beside their matrix products.");
        field("pp", self.pp, "Pipeline transfers run beside compute.");
        field("ep", self.ep, "Expert traffic runs beside another micro-batch's compute.");
        field("gather", self.gather, {"Under ZeRO-1, the weights' gather runs beside the next forward.", "as dp"});
        field("shared_experts", self.sharedExperts, "Expert traffic runs beside the shared experts.");
    }
    bool operator==(const Overlap&) const = default;
};

struct Training {
    Setting<RunMode> mode{RunMode::Training};
    std::optional<int> seqLen;
    Setting<int> microBatch{1};
    std::optional<int> globalBatch;
    Setting<Precision> precision{Precision::Bf16};
    Setting<RecomputePolicy> recompute{RecomputePolicy::None};
    std::vector<std::string> recomputeModules;
    std::optional<RecomputeLayers> recomputeLayers;
    Setting<bool> flashAttention{true};
    Overlap overlap;
    std::optional<std::string> framework; ///< A name from the registry of frameworks.
    Setting<bool> compiled{false};
    std::optional<Precision> gradDtype;
    std::optional<Precision> gradReduceDtype;
    std::optional<LossFusion> fusedCrossEntropy;
    Setting<ContextMode> cpMode{ContextMode::Ring};
    Setting<MoeRouting> moeRouting{MoeRouting::Dropless};
    Setting<MoeDispatcher> moeDispatcher{MoeDispatcher::AllToAll};
    std::optional<double> tokenBudget;
    Setting<Precision> momentDtype{Precision::Fp32};
    Setting<Precision> masterDtype{Precision::Fp32};
    Setting<bool> offsetsCountMtp{false};
    std::optional<Precision> secondMomentDtype;
    std::vector<Kernel> unfused;
    std::optional<double> expertCapacity;
    Setting<bool> fp8Weights{false};
    Setting<bool> fp32Residual{false};
    Setting<bool> maskTensor{false};
    Setting<bool> slicedCheckpoints{false};
    std::optional<bool> recomputeStopsEarly;
    Setting<bool> recomputeTpTraffic{true};
    std::optional<Fp8Recipe> fp8Recipe;
    Setting<bool> fp8Attention{false};
    Setting<std::string> optimizer{"adam"};
    Setting<int> muonSteps{5};
    Setting<MuonTpMode> muonTpMode{MuonTpMode::Duplicated};
    Offload offload;
    std::optional<Lora> lora;
    std::vector<ModelPart> frozen;
    std::vector<int> documentLengths;
    std::vector<LengthCount> documentHistogram;
    Setting<PackingRule> packing{PackingRule::Concatenated};
    Images images;
    std::optional<int> encoderSeqLen;
    Setting<int> lossChunks{1};
    Setting<bool> fp8Transposes{true};
    Setting<CudaGraphs> cudaGraphs{CudaGraphs::None};

    [[nodiscard]] bool hasDocuments() const { return !documentLengths.empty() || !documentHistogram.empty(); }
    [[nodiscard]] bool usesMuon() const { return lowerCase(*optimizer) == "muon"; }

    static constexpr void fields(auto& self, auto& field) {
        field("mode", self.mode, "inference runs the forward passes only.");
        field("seq_len", self.seqLen, "Tokens in a sequence.", Bounds{1, 1 << 26});
        field("micro_batch", self.microBatch, "Sequences in a micro-batch.", Bounds{1, 1 << 20});
        field("global_batch", self.globalBatch, "Sequences in a step, over all replicas.", positiveCount);
        field("precision", self.precision, "fp8 and fp4 mean such linear layers in a 16-bit run.");
        field("recompute", self.recompute, "What every layer repeats in the backward to save memory.");
        field("recompute_modules", self.recomputeModules,
              "What selective recompute repeats: core_attn, layernorm, mlp, mlp_act, moe, moe_act, mla_up_proj, "
              "shared_experts.");
        field("recompute_layers", self.recomputeLayers,
              "Recompute stage by stage. It decides how many layers use each mode.");
        field("flash_attention", self.flashAttention, "Attention never stores its score matrix.");
        field("overlap", self.overlap, "Which kinds of traffic run beside compute.");
        field("framework", self.framework, "Sets the defaults and the launch rules that apply.");
        field("compiled", self.compiled, "A compiler fuses the element-wise operators.");
        field("grad_dtype", self.gradDtype, "Type in which gradients accumulate.");
        field("grad_reduce_dtype", self.gradReduceDtype, "Type in which gradients cross the network.");
        field("fused_cross_entropy", self.fusedCrossEntropy,
              "true: the loss needs no 32-bit copy of the logits. native: Megatron-LM's own fusion, which needs two.");
        field("cp_mode", self.cpMode, "How context-parallel ranks exchange attention's inputs.");
        field("moe_routing", self.moeRouting,
              "dropless has uneven experts; balanced and padded give each the same load.");
        field("moe_dispatcher", self.moeDispatcher, "How tokens travel to their experts.");
        field("token_budget", self.tokenBudget, "Tokens of the whole run, such as 15T, for the number of days.",
              Bounds{.least = 1, .scaled = true});
        field("moment_dtype", self.momentDtype, "Type of Adam's two moments.");
        field("master_dtype", self.masterDtype, "Type of the weights that the optimiser updates.");
        field("offsets_count_mtp", self.offsetsCountMtp,
              "Exported offsets count the multi-token-prediction layers, as legacy MindFormers models do.");
        field("second_moment_dtype", self.secondMomentDtype, {"Type of Adam's second moment.", "moment_dtype"});
        field("unfused", self.unfused,
              "Work that runs as several kernels: rotary, gate, softmax, accumulation, permute, experts.");
        field("expert_capacity", self.expertCapacity,
              {"The most tokens that an expert takes, over the mean. Padded routing fills each expert to it.",
               "no limit; 1 when padded"},
              Bounds{0.01, 1024});
        field("fp8_weights", self.fp8Weights,
              "In an FP8 or FP4 run, the linear layers' weights are held and gathered in that type only.");
        field("fp32_residual", self.fp32Residual, "The residual stream is kept and sent in 32 bits.");
        field("mask_tensor", self.maskTensor,
              "The data loader sends a sequence x sequence attention mask to the device.");
        field("sliced_checkpoints", self.slicedCheckpoints,
              "A fully recomputed layer keeps its input cut over the tp ranks.");
        field("recompute_tp_traffic", self.recomputeTpTraffic,
              "Full recompute repeats the tp collectives. Otherwise it keeps their results.");
        field("recompute_stops_early", self.recomputeStopsEarly,
              {"Full recompute ends at the last tensor that the backward needs.", "the framework's"});
        field("fp8_recipe", self.fp8Recipe,
              {"How FP8 tensors are scaled: as a whole from earlier steps or from their current values, by rows, or by "
               "blocks.",
               "the framework's"});
        field("fp8_attention", self.fp8Attention, "In an FP8 run, attention's products are in FP8 too.");
        field("optimizer", self.optimizer, "adam, or muon for the layers' matrices with Adam for the rest.");
        field("muon_steps", self.muonSteps, "Newton-Schulz iterations in each of Muon's steps.", Bounds{1, 100});
        field("muon_tp_mode", self.muonTpMode, "How Muon treats a matrix that is cut over the tp ranks.");
        field("offload", self.offload, "What leaves the device for host memory.");
        field("lora", self.lora, "Train low-rank adapters in place of the weights.");
        field("frozen", self.frozen, "Parts that are not trained: vision, projector, embedding, layers, output.");
        field("document_lengths", self.documentLengths,
              {"Tokens in each document. They fill the sequences in this order, and repeat as needed.",
               "each fills a sequence"},
              positiveCount);
        field("document_histogram", self.documentHistogram,
              "In place of that list: lengths to draw from, with a fixed seed.");
        field("packing", self.packing,
              "concatenated cuts a document at the end of a sequence, and whole-documents pads there. With none, each "
              "document is a sequence, padded to the longest in its micro-batch.");
        field("images", self.images, "The images in a sample, for a model with a vision tower.");
        field("encoder_seq_len", self.encoderSeqLen, {"Tokens that a text encoder reads.", "seq_len"},
              Bounds{1, 1 << 26});
        field("fp8_transposes", self.fp8Transposes,
              "In an FP8 run, each weight is also kept transposed for the backward.");
        field("loss_chunks", self.lossChunks,
              "Pieces of a micro-batch in which the output layer and the loss run, so that only one has logits at a "
              "time.",
              Bounds{1, 1 << 16});
        field("cuda_graphs", self.cudaGraphs,
              "What is captured once and replayed without the host: each layer, or the whole step.");
    }
    bool operator==(const Training&) const = default;
};

} // namespace bubblescope
