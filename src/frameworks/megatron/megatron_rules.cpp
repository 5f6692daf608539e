#include "base/text.h"
#include "cluster/device.h"
#include "frameworks/megatron/megatron_launch.h"

#include <algorithm>

namespace bubblescope {
namespace {

// The rules are those of Megatron-LM at commit d98e8a64, and of Transformer Engine's attention.

void checkMegatronGroups(LaunchCheck& check, std::int64_t count) {
    const std::int64_t pp = check.pp;
    const std::int64_t group = check.parallel.groupSize.value_or(*check.parallel.pp);
    if (group < pp || group > count) {
        check.error("parallel.group_size", "the group size, {}, must lie between {} and the {} micro-batches. Use {}.",
                    check.setting("parallel.group_size", group), check.setting("parallel.pp", pp), count, pp);
    } else if (count % group != 0 && count % group < pp) {
        check.error("parallel.microbatches",
                    "interleaving runs the {} micro-batches in groups of {}, and the last group of {} is shorter than "
                    "{}. Change {} to give {}.",
                    count, group, count % group, check.setting("parallel.pp", pp), check.nameOfBatch(),
                    (count / group + 1) * group);
    }
}

class MegatronRules {
public:
    explicit MegatronRules(LaunchCheck& check)
        : m_check(check), m_parallel(check.parallel), m_training(check.training),
          m_model(check.scenario.model ? *check.scenario.model : noModel) {}

    void applyAll() {
        pipeline();
        sharding();
        experts();
        expertOverlap();
        recompute();
        kernels();
        sizes();
        graphs();
        connections();
    }

private:
    static inline const Model noModel;

    [[nodiscard]] bool has(const std::string& flag) const { return m_check.has(flag); }
    [[nodiscard]] std::int64_t number(const std::string& flag, std::int64_t fallback) const {
        return parseInteger(m_check.option(flag)).value_or(fallback);
    }
    [[nodiscard]] bool lists(const std::string& flag, std::string_view value) const {
        return has(flag) && std::ranges::count(splitAt(m_check.option(flag), " "), value) > 0;
    }
    [[nodiscard]] bool interleaves() const { return *m_parallel.vpp > 1; }
    [[nodiscard]] bool isFp8() const { return *m_training.precision == Precision::Fp8; }
    [[nodiscard]] bool splitsSequence() const { return *m_parallel.sequenceParallel && m_check.tp > 1; }
    [[nodiscard]] bool isUnfused(Kernel kernel) const { return std::ranges::count(m_training.unfused, kernel) > 0; }
    [[nodiscard]] bool selects() const { return m_check.recomputes(RecomputeMode::Select); }
    [[nodiscard]] bool isFull() const { return m_check.recomputes(RecomputeMode::Full); }
    [[nodiscard]] bool selects(std::string_view module) const {
        return selects() &&
               (m_training.recomputeModules.empty() ? module == "core_attn"
                                                    : std::ranges::count(m_training.recomputeModules, module) > 0);
    }
    [[nodiscard]] bool overlapsShared() const {
        return m_training.overlap.sharedExperts == true && *m_model.sharedExpertFfnHidden > 0;
    }

    void pipeline() {
        const std::int64_t pp = m_check.pp;
        if (interleaves() && m_check.microbatches && m_check.schedule() == "interleaved" &&
            m_check.requireMicrobatches(pp, "interleaving")) {
            checkMegatronGroups(m_check, *m_check.microbatches);
        }
        m_check.apply(
            {{interleaves() && pp == 1, "parallel.vpp",
              "{parallel.vpp} gives virtual stages, which need a pipeline. Use one chunk, or raise {parallel.pp}."},
             {*m_parallel.seqSplits > 1, "parallel.seq_splits",
              "Megatron-LM does not split sequences within the pipeline. Set {parallel.seq_splits} to 1."}});
        m_check.applyOfRelease(
            {{interleaves() && pp == 2 && m_training.overlap.pp == false, "training.overlap.pp",
              "interleaving over two ranks needs overlapped p2p transfers, which {training.overlap.pp} turns off. "
              "Change that, or use more ranks."},
             {has("--overlap-p2p-communication-warmup-flush") && (!interleaves() || m_training.overlap.pp == false),
              "parallel.vpp",
              "--overlap-p2p-communication-warmup-flush needs virtual stages with overlapped transfers. Remove it."},
             {has("--overlap-param-gather-with-optimizer-step") && (!interleaves() || *m_parallel.zeroStage != 1),
              "parallel.vpp",
              "--overlap-param-gather-with-optimizer-step needs virtual stages and the distributed optimiser. Remove "
              "it."},
             {has("--defer-embedding-wgrad-compute") && (pp == 1 || isUnfused(Kernel::Accumulation)), "parallel.pp",
              "--defer-embedding-wgrad-compute needs a pipeline and fused gradient accumulation. Remove it."},
             {has("--hybrid-context-parallel") && (pp > 1 || usesFsdp(m_parallel)), "parallel.pp",
              "--hybrid-context-parallel runs with neither a pipeline nor FSDP. Remove it."}});
    }

    void sharding() {
        const bool isTorch = m_parallel.zeroEngine == ZeroEngine::TorchFsdp2 && *m_parallel.zeroStage >= 2;
        const std::int64_t replicas = m_check.dp.value_or(1) * m_check.cp;
        const std::int64_t expertReplicas = replicas * m_check.tp / (m_check.ep() * m_check.expertTp());
        const std::int64_t group = std::min<std::int64_t>(m_parallel.zeroGroup.value_or(limits::devices), replicas);
        const bool isPipelineInner = lowerCase(*m_parallel.rankOrder) == "tp-cp-pp-dp";
        m_check.apply(
            {{isTorch && m_check.pp > 1, "parallel.zero_stage",
              "{parallel.zero_engine} does not run with {parallel.pp}. Use --use-distributed-optimizer, or no "
              "pipeline."},
             {!isTorch && usesFsdp(m_parallel) && m_check.pp > 1, "parallel.zero_stage",
              "{parallel.zero_stage} takes Megatron-FSDP, which does not run with {parallel.pp}. Use ZeRO stage 1 by "
              "--use-distributed-optimizer, or no pipeline."},
             {m_check.dp && replicas % group != 0, "parallel.zero_group",
              "{parallel.zero_group} must divide the replicas, dp x cp. Choose a divisor."},
             {m_check.dp && replicas % group == 0 && expertReplicas % (replicas / group) != 0, "parallel.zero_group",
              "the optimiser instances that {parallel.zero_group} gives must divide the replicas of each expert too. "
              "Use fewer instances, or lower {parallel.ep}."},
             {!m_check.hasUsualRankOrder() && !isPipelineInner, "parallel.rank_order",
              "Megatron-LM orders its ranks as tp-cp-dp-pp or tp-cp-pp-dp. Give {parallel.rank_order} one of those."},
             {isPipelineInner && m_check.pp > 1 && m_check.dp && expertReplicas != *m_check.dp, "parallel.rank_order",
              "with {parallel.rank_order}, ep x expert tp must equal tp x cp. Use the usual order, tp-cp-dp-pp."},
             {m_training.overlap.tp == true && m_check.tp > 1 && !splitsSequence() &&
                  !(m_check.scenario.launch && *m_check.scenario.launch->otherRelease),
              "parallel.sequence_parallel",
              "{training.overlap.tp} needs {parallel.sequence_parallel}. Turn that on, or the overlap off."}});
        m_check.applyOfRelease(
            {{m_training.overlap.tp == true && m_check.tp == 1, "parallel.tp",
              "{training.overlap.tp} needs tensor parallelism, but {parallel.tp} gives none. Turn the overlap off."},
             {m_training.overlap.tp == true && has("--deterministic-mode"), "training.overlap.tp",
              "--deterministic-mode excludes {training.overlap.tp}. Keep one."},
             {isTorch && m_check.ep() > 1, "parallel.ep",
              "{parallel.zero_engine} does not run with {parallel.ep}. Use --use-megatron-fsdp."},
             {isTorch && !isUnfused(Kernel::Accumulation), "parallel.zero_engine",
              "{parallel.zero_engine} needs --no-gradient-accumulation-fusion. Add it."},
             {isTorch && *m_model.tiedEmbeddings, "parallel.zero_engine",
              "{parallel.zero_engine} needs --untie-embeddings-and-output-weights. Add that, or use "
              "--use-megatron-fsdp."},
             {isTorch && *m_training.precision == Precision::Fp16, "parallel.zero_engine",
              "{parallel.zero_engine} does not run in fp16. Use bf16."},
             {isFp8() && *m_training.fp8Weights && *m_parallel.zeroStage == 0 && !usesFsdp(m_parallel),
              "parallel.zero_stage",
              "{training.fp8_weights} needs a sharded optimiser. Raise {parallel.zero_stage} to 1."}});
    }

    void experts() {
        if (!m_check.hasExperts()) {
            return;
        }
        const MoeDispatcher dispatcher = *m_training.moeDispatcher;
        const bool isDeepEp = dispatcher == MoeDispatcher::DeepEp && !lists("--moe-flex-dispatcher-backend", "ncclep");
        const bool pads = has("--moe-router-padding-for-quantization") || has("--moe-router-padding-for-fp8");
        m_check.apply(
            {{m_check.tp > 1 && !splitsSequence(), "parallel.sequence_parallel",
              "Megatron-LM trains experts under {parallel.tp} only with {parallel.sequence_parallel}. Turn it on."},
             {m_model.expertFfnHidden.value_or(m_model.ffnHidden.value_or(0)) % m_check.expertTp() != 0,
              "parallel.expert_tp",
              "the width of an expert, {model.expert_ffn_hidden}, does not divide by {parallel.expert_tp}. Use a "
              "divisor."},
             {*m_model.sharedExpertFfnHidden % m_check.tp != 0, "parallel.tp",
              "the width of the shared experts, {model.shared_expert_ffn_hidden}, does not divide by {parallel.tp}. "
              "Use a divisor."}});
        m_check.applyOfRelease(
            {{*m_model.mlpBias && m_check.expertTp() > 1, "parallel.expert_tp",
              "experts with biases cannot be cut by {parallel.expert_tp}. Set it to 1, or add --disable-bias-linear."},
             {isDeepEp && m_check.ep() * m_check.expertTp() == 1, "parallel.ep",
              "DeepEP needs {parallel.ep} above 1. Raise that, or use the alltoall dispatcher."},
             {isDeepEp && *m_training.moeRouting == MoeRouting::Padded, "training.moe_dispatcher",
              "DeepEP cannot pad the experts' inputs, as {training.moe_routing} asks. Use the alltoall dispatcher."},
             {overlapsShared() && dispatcher == MoeDispatcher::AllGather, "training.moe_dispatcher",
              "{training.overlap.shared_experts} needs the alltoall or flex dispatcher. Change "
              "{training.moe_dispatcher}."},
             {pads && ((!isFp8() && *m_training.precision != Precision::Fp4) || dispatcher == MoeDispatcher::AllGather),
              "training.moe_dispatcher",
              "padding for quantisation needs FP8, and the alltoall or flex dispatcher. Remove that flag."},
             {*m_model.experts % *m_model.expertGroups != 0 || *m_model.expertGroupsPerToken > *m_model.expertGroups,
              "model.expert_groups",
              "{model.expert_groups} must divide {model.experts}, and be at least {model.expert_groups_per_token}. "
              "Change it."}});
    }

    void expertOverlap() {
        const bool overlaps = m_training.overlap.ep == true;
        const bool delays = has("--delay-wgrad-compute");
        m_check.applyOfRelease(
            {{overlaps && m_check.ep() == 1, "training.overlap.ep",
              "{training.overlap.ep} needs {parallel.ep} above 1. Turn the overlap off."},
             {overlaps && m_check.pp > 1 && !interleaves(), "training.overlap.ep",
              "under a pipeline, {training.overlap.ep} needs virtual stages. Raise {parallel.vpp}, or turn the overlap "
              "off."},
             {overlaps && *m_training.moeDispatcher == MoeDispatcher::AllGather, "training.overlap.ep",
              "{training.overlap.ep} needs the alltoall or flex dispatcher. Change {training.moe_dispatcher}."},
             {overlaps && (isFull() || selects("moe")), "training.overlap.ep",
              "{training.overlap.ep} works with neither full recompute nor that of moe. Recompute other modules, or "
              "turn the overlap off."},
             {overlaps && *m_training.precision == Precision::Fp32, "training.overlap.ep",
              "{training.overlap.ep} needs a 16-bit run. Use bf16."},
             {overlaps && m_training.overlap.sharedExperts == true, "training.overlap.ep",
              "{training.overlap.ep} and {training.overlap.shared_experts} exclude each other. Keep one."},
             {overlaps && *m_model.mtpLayers > 1, "training.overlap.ep",
              "{training.overlap.ep} takes at most one layer for {model.mtp_layers}. Turn the overlap off."},
             {!overlaps && (delays || has("--ep-overlap-early-attn-memory-release")), "training.overlap.ep",
              "--delay-wgrad-compute and --ep-overlap-early-attn-memory-release need "
              "--overlap-moe-expert-parallel-comm. Add that, or remove them."},
             {has("--overlap-dispatch-backward-with-experts-wgrad") && (overlaps || delays), "training.overlap.ep",
              "--overlap-dispatch-backward-with-experts-wgrad excludes {training.overlap.ep} and "
              "--delay-wgrad-compute. Keep one."}});
    }

    void recompute() {
        const bool isForeign = std::ranges::any_of(m_training.recomputeModules, [&](const std::string& module) {
            return std::ranges::count(m_check.framework->recomputeModules, module) == 0;
        });
        const bool scalesLate = isFp8() && fp8RecipeOf(m_training, {}) == Fp8Recipe::Delayed;
        const bool slices = *m_training.slicedCheckpoints;
        const bool offloadsInExperts = *m_training.offload.activations > 0 &&
                                       std::ranges::any_of(m_training.offload.operators, [](const std::string& name) {
                                           return name.starts_with("experts_");
                                       });
        m_check.applyOfRelease(
            {{selects() && isForeign, "training.recompute_modules",
              "selective recompute takes only core_attn, layernorm, mlp, moe, moe_act, mla_up_proj and shared_experts. "
              "Change {training.recompute_modules}."},
             {selects("moe_act") && (isUnfused(Kernel::Experts) || (m_model.hidden && !m_check.hasExperts())),
              "training.recompute_modules",
              "the recompute of moe_act needs experts with --moe-grouped-gemm. Add that, or leave the module out."},
             {selects("mla_up_proj") && m_model.hidden && !m_model.mla, "training.recompute_modules",
              "the recompute of mla_up_proj needs latent attention. Leave the module out."},
             {selects("shared_experts") && overlapsShared(), "training.recompute_modules",
              "the recompute of shared_experts excludes {training.overlap.shared_experts}. Keep one."},
             {scalesLate && (selects("layernorm") || selects("moe_act")), "training.recompute_modules",
              "the recompute of layernorm or moe_act does not work with FP8's delayed scaling. Give another "
              "--fp8-recipe."},
             {scalesLate && has("--first-last-layers-bf16"), "training.precision",
              "--first-last-layers-bf16 does not work with FP8's delayed scaling. Give another --fp8-recipe."},
             {selects("moe") && offloadsInExperts, "training.recompute_modules",
              "the recompute of moe leaves nothing inside it to offload. Change it or --offload-modules."},
             {slices && (m_check.tp == 1 || splitsSequence()), "training.sliced_checkpoints",
              "{training.sliced_checkpoints} needs tensor parallelism without {parallel.sequence_parallel}. Remove "
              "it."}});
    }

    void kernels() {
        const bool isLocal = m_check.framework->practice.kernels.launching != Launching::Library;
        const bool isRing = m_check.cp > 1 && *m_training.cpMode == ContextMode::Ring;
        const bool isAllToAll = m_check.cp > 1 && !isRing;
        const int heads = m_model.heads.value_or(0);
        const int groups = m_model.mla ? heads : m_model.kvHeads.value_or(heads);
        m_check.applyOfRelease(
            {{m_training.fusedCrossEntropy == LossFusion::Lean, "training.fused_cross_entropy",
              "Transformer Engine's fused loss, which {training.fused_cross_entropy} asks for, is switched off in this "
              "release. Use the native one, or none."},
             {m_training.fusedCrossEntropy == LossFusion::Native && has("--deterministic-mode"),
              "training.fused_cross_entropy",
              "--deterministic-mode excludes {training.fused_cross_entropy}. Keep one."},
             {*m_training.fp32Residual && *m_training.precision == Precision::Fp32, "training.fp32_residual",
              "{training.fp32_residual} needs a 16-bit run. Remove it."},
             {isLocal && m_check.cp > 1, "parallel.cp",
              "{parallel.cp} needs Transformer Engine's attention. Use the framework megatron-te."},
             {isLocal && (isFp8() || has("--delay-wgrad-compute")), "training.framework",
              "FP8 and --delay-wgrad-compute need Transformer Engine. Use the framework megatron-te."},
             {!isLocal && m_check.cp > 1 && !*m_training.flashAttention, "parallel.cp",
              "{parallel.cp} needs a flash or fused attention kernel. Change {training.flash_attention}."},
             {isRing && *m_model.slidingWindow > 0, "parallel.cp",
              "ring attention takes no sliding window, as {model.sliding_window} asks. Use --cp-comm-type a2a, or no "
              "context parallelism."},
             {isAllToAll && groups % (m_check.tp * m_check.cp) != 0, "parallel.cp",
              "all-to-all context parallelism needs key-value heads that divide by {parallel.tp} x {parallel.cp}. "
              "Lower one, or use p2p."}});
    }

    void sizes() {
        const std::int64_t length = m_training.seqLen.value_or(0);
        const std::int64_t evalRound =
            std::clamp<std::int64_t>(number("--eval-micro-batch-size", *m_training.microBatch), 1, limits::devices) *
            m_check.dp.value_or(1);
        const bool givesEvalBatch = has("--eval-global-batch-size") || has("--eval-micro-batch-size");
        const std::int64_t offloaded = number("--cpu-offloading-num-layers", 0);
        m_check.applyOfRelease(
            {{*m_model.learnedPositions == 0 && number("--max-position-embeddings", length) < length,
              "training.seq_len", "{training.seq_len} is longer than --max-position-embeddings. Raise that."},
             {m_check.cp > 1 && *m_training.cpMode != ContextMode::Ring && length % (2 * m_check.cp) != 0,
              "training.seq_len", "{training.seq_len} must divide by twice {parallel.cp}. Change one."},
             {givesEvalBatch && number("--eval-global-batch-size", m_training.globalBatch.value_or(0)) % evalRound != 0,
              "training.micro_batch",
              "the evaluation's global batch does not divide by its micro-batch x the replicas. Change "
              "--eval-global-batch-size."},
             {offloaded > 0 && offloaded >= m_model.layers.value_or(limits::layers), "model.layers",
              "--cpu-offloading-num-layers must be below {model.layers}. Lower it."}});
    }

    void graphs() {
        const bool isWhole = lists("--cuda-graph-impl", "full_iteration");
        const bool isOfEngine = has("--external-cuda-graph") || lists("--cuda-graph-impl", "transformer_engine");
        const bool isByLayer = isOfEngine || has("--enable-cuda-graph") || lists("--cuda-graph-impl", "local");
        const auto captures = [&](std::string_view part) {
            return isByLayer && (lists("--cuda-graph-modules", part) || lists("--cuda-graph-scope", part));
        };
        const bool capturesAll = isWhole || (isByLayer && !has("--cuda-graph-modules") && !has("--cuda-graph-scope"));
        const bool hasDenseLayers =
            !m_check.hasExperts() || *m_model.denseLayers > 0 || !m_model.denseLayerIndices.empty();
        const bool repeatsDropout =
            m_model.dropout == true && ((selects("core_attn") && (capturesAll || captures("attn"))) ||
                                        (selects("mlp") && (capturesAll || captures("mlp"))) ||
                                        (selects("moe") && (capturesAll || captures("moe"))));
        m_check.applyOfRelease(
            {{isByLayer && isFull(), "training.recompute",
              "CUDA graphs of layers do not work with full recompute. Use selective recompute, or no graphs."},
             {repeatsDropout, "training.recompute",
              "a CUDA graph cannot hold a recomputed module with dropout. Set the dropout to 0, or recompute another "
              "module."},
             {isByLayer && number("--cpu-offloading-num-layers", 0) > 0, "",
              "CUDA graphs of layers do not work with --cpu-offloading-num-layers. Keep one."},
             {isOfEngine && selects("moe") && captures("moe_router"), "training.recompute",
              "the recompute of moe excludes a CUDA graph of moe_router. Keep one."},
             {captures("moe") && (captures("moe_router") || *m_training.moeRouting != MoeRouting::Padded),
              "training.moe_routing",
              "a CUDA graph of moe needs experts padded to a capacity, and excludes one of moe_router. Capture "
              "moe_router only."},
             {(captures("moe_router") && !m_check.hasExperts()) || (captures("mlp") && !hasDenseLayers),
              "model.experts", "--cuda-graph-modules names a kind of layer that the model lacks. Remove it."},
             {isOfEngine && captures("moe_preprocess") && !captures("moe_router"), "",
              "a CUDA graph of moe_preprocess needs one of moe_router. Add it."},
             {isOfEngine && m_training.overlap.ep == true && (captures("moe") || captures("mlp")),
              "training.overlap.ep", "{training.overlap.ep} excludes CUDA graphs of moe and mlp. Keep one."}});
    }

    void connections() {
        const auto& launch = m_check.scenario.launch;
        if (!launch || *launch->otherRelease) {
            return;
        }
        const auto given = launch->environment.find(std::string(connectionsVariable));
        const bool isSet = given != launch->environment.end();
        const Connections needed = connectionsNeededBy(m_check.scenario);
        m_check.apply({{isSet && needed == Connections::One && given->second != "1", "launch.environment",
                        "tensor or context parallelism needs CUDA_DEVICE_MAX_CONNECTIONS=1 on this device, but the "
                        "file unsets it or gives another value. Change that."},
                       {isSet && needed == Connections::Several && given->second == "1", "launch.environment",
                        "FSDP refuses CUDA_DEVICE_MAX_CONNECTIONS=1, which the file sets. Remove that line."}});
        m_check.apply({{!isSet && needed == Connections::One, "launch.environment",
                        "tensor or context parallelism needs CUDA_DEVICE_MAX_CONNECTIONS=1, which the file does not "
                        "export. Make sure that it is set."}},
                      Severity::Warning);
    }

    LaunchCheck& m_check;
    const Parallel& m_parallel;
    const Training& m_training;
    const Model& m_model;
};

} // namespace

bool usesFsdp(const Parallel& parallel) {
    return *parallel.zeroStage >= 2 || parallel.zeroEngine == ZeroEngine::MegatronFsdp;
}

Connections connectionsNeededBy(const Scenario& scenario) {
    constexpr int blackwell = 10;
    const Parallel& parallel = scenario.parallel;
    if (usesFsdp(parallel)) {
        return Connections::Several;
    }
    const bool ordersKernels = (*parallel.tp > 1 || *parallel.cp > 1) && scenario.training.overlap.ep != true;
    return ordersKernels && deviceIfKnown(scenario.cluster).computeCapability < blackwell ? Connections::One
                                                                                          : Connections::Any;
}

void checkMegatronLaunch(LaunchCheck& check) {
    MegatronRules(check).applyAll();
    checkMegatronMethods(check);
    checkMegatronBlocks(check);
}

void mendMegatronLaunch(Scenario& scenario) {
    Parallel& parallel = scenario.parallel;
    if (*parallel.zeroStage < 2 &&
        (parallel.zeroEngine == ZeroEngine::MegatronFsdp || parallel.zeroEngine == ZeroEngine::TorchFsdp2)) {
        parallel.zeroEngine.reset(); // The distributed optimiser does the same, and under a pipeline too.
    }
    if (!scenario.launch) {
        return;
    }
    auto& [options, environment, priced, otherRelease] = *scenario.launch;
    if (const Connections needed = connectionsNeededBy(scenario); needed == Connections::One) {
        environment[std::string(connectionsVariable)] = "1";
    } else if (needed == Connections::Several) {
        environment.erase(std::string(connectionsVariable));
    }
    if (const auto positions = options.find("--max-position-embeddings");
        positions != options.end() && parseInteger(positions->second) < scenario.training.seqLen) {
        options.erase(positions);
    }
}

} // namespace bubblescope
