#include "base/text.h"
#include "frameworks/megatron/megatron_launch.h"
#include "syntax/shell/unknown_value.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {
namespace {

// The rules are those of training/arguments.py and of the config classes under core/, at commit d98e8a64.

constexpr auto optionsThatRulesAskFor =
    std::to_array<std::string_view>({"--max-position-embeddings",
                                     "--cp-comm-type",
                                     "--ckpt-format",
                                     "--delay-wgrad-compute",
                                     "--ep-overlap-early-attn-memory-release",
                                     "--overlap-dispatch-backward-with-experts-wgrad",
                                     "--cuda-graph-impl",
                                     "--enable-cuda-graph",
                                     "--external-cuda-graph",
                                     "--cuda-graph-modules",
                                     "--cuda-graph-scope",
                                     "--cpu-offloading-num-layers",
                                     "--defer-embedding-wgrad-compute",
                                     "--overlap-p2p-communication-warmup-flush",
                                     "--overlap-param-gather-with-optimizer-step",
                                     "--eval-global-batch-size",
                                     "--eval-micro-batch-size",
                                     "--hybrid-context-parallel",
                                     "--deterministic-mode",
                                     "--moe-router-padding-for-quantization",
                                     "--moe-router-padding-for-fp8",
                                     "--moe-flex-dispatcher-backend",
                                     "--first-last-layers-bf16"});

class FlagRules {
public:
    FlagRules(const MegatronArgs& args, const Environment& environment, bool isOfOtherRelease, Patch& patch)
        : m_args(args), m_environment(environment), m_isOfOtherRelease(isOfOtherRelease), m_patch(patch) {}

    void applyAll() {
        batch();
        recompute();
        sharding();
        torchFsdp();
        precision();
        experts();
        routing();
        attention();
        offload();
        graphs();
    }

private:
    [[nodiscard]] bool has(std::string_view flag) const { return m_args.has(flag); }
    [[nodiscard]] std::string word(std::string_view flag) const { return m_args.optional(flag).word(); }
    [[nodiscard]] bool lists(std::string_view flag, std::string_view value) const {
        return m_args.optional(flag) && std::ranges::count(splitAt(m_args.joined(flag), " "), value) > 0;
    }
    [[nodiscard]] std::int64_t number(std::string_view flag, std::int64_t fallback) const {
        return parseInteger(word(flag)).value_or(fallback);
    }
    /// A value that hangs on a variable breaks no rule.
    [[nodiscard]] bool isNot(std::string_view flag, std::string_view value) const {
        return !has(flag) || (m_args.optional(flag) && word(flag) != value);
    }
    [[nodiscard]] bool isOtherThan(std::string_view flag, std::string_view usual) const {
        return has(flag) && isNot(flag, usual);
    }
    [[nodiscard]] bool isSetTo(const std::string& variable, std::string_view part) const {
        return m_environment.contains(variable) && m_environment.at(variable).find(part) != std::string::npos;
    }

    void apply(std::initializer_list<LaunchRule> rules) {
        for (const LaunchRule& rule : rules) {
            if (rule.isBroken) {
                m_isOfOtherRelease ? m_patch.warn(rule.key, "{}{}", rule.message, otherReleaseRemark)
                                   : m_patch.error(rule.key, "{}", rule.message);
            }
        }
    }

    void batch() {
        apply({{has("--step-batch-size-schedule") && has("--global-batch-size"), "training.global_batch",
                "--step-batch-size-schedule and --global-batch-size exclude each other. Keep one."},
               {has("--step-batch-size-schedule") && has("--decrease-batch-size-if-needed"), "training.global_batch",
                "--step-batch-size-schedule and --decrease-batch-size-if-needed exclude each other. Keep one."},
               {has("--seq-length") && has("--encoder-seq-length"), "training.seq_len",
                "--seq-length and --encoder-seq-length exclude each other. Keep one."},
               {has("--num-layers") && has("--encoder-num-layers"), "model.layers",
                "--num-layers and --encoder-num-layers exclude each other. Keep one."},
               {has("--train-iters") && has("--train-samples"), "",
                "--train-iters and --train-samples exclude each other. Keep one."},
               {number("--decoder-first-pipeline-num-layers", 1) == 0, "parallel.layers_per_stage",
                "--decoder-first-pipeline-num-layers must be above 0. Give an empty stage with "
                "--pipeline-model-parallel-layout."},
               {number("--decoder-last-pipeline-num-layers", 1) == 0, "parallel.layers_per_stage",
                "--decoder-last-pipeline-num-layers must be above 0. Give an empty stage with "
                "--pipeline-model-parallel-layout."},
               {number("--num-virtual-stages-per-pipeline-rank", 1) > 1 &&
                    (!has("--pipeline-model-parallel-size") || word("--pipeline-model-parallel-size") == "1"),
                "parallel.pp",
                "--num-virtual-stages-per-pipeline-rank needs a pipeline. Remove it, or raise "
                "--pipeline-model-parallel-size."}});
    }

    void recompute() {
        const bool selects = has("--recompute-activations") || word("--recompute-granularity") == "selective";
        const bool isFull = !selects && word("--recompute-granularity") == "full";
        const bool slices = has("--distribute-saved-activations");
        if (selects && has("--recompute-method")) {
            m_patch.error("training.recompute",
                          "--recompute-method must not be given with selective recompute. Remove it.");
        }
        apply({{selects && has("--recompute-num-layers"), "training.recompute",
                "--recompute-num-layers must not be given with selective recompute. Remove it."},
               {isFull && has("--moe-layer-recompute"), "training.recompute",
                "--moe-layer-recompute is selective, so it excludes --recompute-granularity full. Keep one."},
               {slices && !isFull, "training.recompute",
                "--distribute-saved-activations needs --recompute-granularity full. Remove it."},
               {has("--overlap-moe-expert-parallel-comm") && !selects && !isFull &&
                    (has("--recompute-method") || has("--recompute-num-layers")),
                "training.recompute",
                "--overlap-moe-expert-parallel-comm refuses --recompute-method and --recompute-num-layers. Remove "
                "them."}});
    }

    void sharding() {
        const bool fsdp = has("--use-megatron-fsdp");
        const bool shards = fsdp || has("--use-distributed-optimizer");
        const std::string format = word("--ckpt-format");
        apply({{has("--overlap-param-gather") && !shards && word("--optimizer") != "dist_muon", "parallel.zero_stage",
                "--overlap-param-gather needs --use-distributed-optimizer. Add that, or remove it."},
               {has("--overlap-param-gather") && !has("--overlap-grad-reduce"), "training.overlap.dp",
                "--overlap-param-gather needs --overlap-grad-reduce. Add that, or remove it."},
               {has("--overlap-param-gather-with-optimizer-step") &&
                    (!has("--overlap-param-gather") || isNot("--ckpt-format", "torch")),
                "",
                "--overlap-param-gather-with-optimizer-step needs --overlap-param-gather and --ckpt-format torch. Add "
                "them, or remove it."},
               {fsdp && isNot("--ckpt-format", "fsdp_dtensor"), "parallel.zero_stage",
                "--use-megatron-fsdp needs --ckpt-format fsdp_dtensor. Add it."},
               {!fsdp && format == "fsdp_dtensor", "parallel.zero_stage",
                "--ckpt-format fsdp_dtensor needs --use-megatron-fsdp. Add that, or remove it."},
               {fsdp && word("--megatron-fsdp-version") == "2" && has("--use-distributed-optimizer"),
                "parallel.zero_stage", "--megatron-fsdp-version 2 excludes --use-distributed-optimizer. Remove that."},
               {fsdp && has("--init-model-with-meta-device") && word("--data-parallel-sharding-strategy") == "no_shard",
                "parallel.zero_stage",
                "--init-model-with-meta-device needs a sharding strategy other than no_shard. Change one."},
               {(fsdp || has("--use-torch-fsdp2")) && isOtherThan("--optimizer", "adam") &&
                    word("--optimizer") != "sgd" && word("--optimizer") != "muon",
                "parallel.zero_stage",
                "FSDP takes only --optimizer adam or sgd. Use --use-distributed-optimizer instead."},
               {has("--fsdp-manual-registration") && (!fsdp || !has("--use-nccl-ub")), "",
                "--fsdp-manual-registration needs --use-megatron-fsdp and --use-nccl-ub. Add them, or remove it."},
               {has("--ddp-num-buckets") && has("--ddp-bucket-size"), "",
                "--ddp-num-buckets and --ddp-bucket-size exclude each other. Keep one."},
               {has("--fp8-param-gather") && !shards && !has("--use-torch-fsdp2"), "parallel.zero_stage",
                "--fp8-param-gather needs --use-distributed-optimizer or FSDP. Add one, or remove it."}});
    }

    void torchFsdp() {
        const bool fsdp = has("--use-torch-fsdp2");
        const std::string format = word("--ckpt-format");
        apply(
            {{fsdp && (has("--use-distributed-optimizer") || has("--use-megatron-fsdp")), "parallel.zero_stage",
              "--use-torch-fsdp2 excludes --use-distributed-optimizer and --use-megatron-fsdp. Keep one."},
             {fsdp && !format.empty() && format != "torch_dist" && format != "torch_dcp", "parallel.zero_stage",
              "--use-torch-fsdp2 needs --ckpt-format torch_dist or torch_dcp. Change it."},
             {format == "torch_dcp" && (!fsdp || number("--tensor-model-parallel-size", 1) > 1), "parallel.zero_stage",
              "--ckpt-format torch_dcp needs --use-torch-fsdp2, without tensor parallelism. Use torch_dist."}});
    }

    void precision() {
        const bool fp8 = has("--fp8-format");
        const bool narrows = std::ranges::any_of(
            std::array{"--main-grads-dtype", "--main-params-dtype", "--exp-avg-dtype", "--exp-avg-sq-dtype"},
            [&](const char* flag) { return isOtherThan(flag, "fp32"); });
        const bool isAware = has("--use-precision-aware-optimizer");
        apply(
            {{has("--fp16") && has("--bf16"), "training.precision", "--fp16 and --bf16 exclude each other. Keep one."},
             {fp8 && has("--fp4-format"), "training.precision",
              "--fp8-format and --fp4-format exclude each other. Keep one."},
             {has("--fp8-param-gather") && !fp8, "training.precision",
              "--fp8-param-gather needs --fp8-format. Add that, or remove it."},
             {has("--fp4-param-gather") && !has("--fp4-format"), "training.precision",
              "--fp4-param-gather needs --fp4-format. Add that, or remove it."},
             {has("--reuse-grad-buf-for-mxfp8-param-ag") && !has("--fp8-param-gather") && !has("--use-megatron-fsdp"),
              "training.fp8_weights",
              "--reuse-grad-buf-for-mxfp8-param-ag needs --fp8-param-gather. Add that, or remove it."},
             {has("--fp8-output-proj") && (!fp8 || isNot("--fp8-recipe", "mxfp8")), "training.precision",
              "--fp8-output-proj needs FP8 with --fp8-recipe mxfp8. Remove it."},
             {has("--fp16-lm-cross-entropy") && !has("--fp16"), "training.precision",
              "--fp16-lm-cross-entropy needs --fp16. Remove it."},
             {narrows && !isAware, "training.moment_dtype",
              "Narrow types for gradients, master weights or moments need --use-precision-aware-optimizer. Add it."},
             {isAware && isOtherThan("--optimizer", "adam"), "",
              "--use-precision-aware-optimizer needs --optimizer adam. Remove it."},
             {has("--bf16") && has("--accumulate-allreduce-grads-in-fp32") && isOtherThan("--main-grads-dtype", "fp32"),
              "training.grad_dtype",
              "--accumulate-allreduce-grads-in-fp32 needs --main-grads-dtype fp32. Remove one."}});
    }

    void experts() {
        const bool isFlex = !isNot("--moe-token-dispatcher-type", "flex");
        const std::string backend = word("--moe-flex-dispatcher-backend");
        const bool groups = has("--moe-grouped-gemm");
        apply(
            {{has("--moe-enable-deepep") && (!isFlex || backend == "hybridep"), "training.moe_dispatcher",
              "--moe-enable-deepep needs --moe-token-dispatcher-type flex, with no other backend. Change that, or "
              "remove it."},
             {backend == "ncclep" && !isFlex, "training.moe_dispatcher",
              "The backend ncclep needs --moe-token-dispatcher-type flex. Change that, or remove it."},
             {word("--moe-token-dispatcher-type") == "alltoall_seq", "training.moe_dispatcher",
              "The dispatcher alltoall_seq is gone. Use alltoall."},
             {has("--moe-pad-expert-input-to-capacity") && !has("--moe-expert-capacity-factor"),
              "training.expert_capacity",
              "--moe-pad-expert-input-to-capacity needs --moe-expert-capacity-factor. Add that, or remove it."},
             {has("--moe-expert-rank-capacity-factor") && backend != "hybridep" && backend != "ncclep", "",
              "--moe-expert-rank-capacity-factor needs the backend hybridep or ncclep. Remove it."},
             {has("--moe-paged-stash") && !has("--moe-expert-rank-capacity-factor"), "",
              "--moe-paged-stash needs --moe-expert-rank-capacity-factor. Add that, or remove it."},
             {(has("--moe-use-grouped-tensor") || has("--moe-single-grouped-weight")) && !groups, "training.unfused",
              "Grouped tensors and weights need --moe-grouped-gemm. Add it."},
             {has("--moe-ffn-hidden-size") && !has("--num-experts") && has("--hidden-size") && !has("--moe-layer-freq"),
              "model.experts", "--moe-ffn-hidden-size needs --num-experts. Add that, or remove it."},
             {number("--moe-shared-expert-intermediate-size", 1) == 0, "model.shared_expert_ffn_hidden",
              "--moe-shared-expert-intermediate-size must be above 0. Remove it."}});
    }

    void routing() {
        const bool isSoftmax = !isOtherThan("--moe-router-score-function", "softmax");
        const bool isSinkhorn = lists("--moe-router-load-balancing-type", "sinkhorn");
        const bool limitsGroups = number("--moe-router-group-topk", 0) > 0;
        apply({{number("--moe-router-topk", 2) == 1 && isSoftmax && !has("--moe-router-pre-softmax") && !isSinkhorn,
                "model.top_k", "--moe-router-topk 1 gives the router no gradient. Add --moe-router-pre-softmax."},
               {has("--moe-router-enable-expert-bias") && isSoftmax, "",
                "--moe-router-enable-expert-bias needs --moe-router-score-function sigmoid. Add that, or remove it."},
               {has("--moe-expert-capacity-factor") && isSinkhorn, "training.expert_capacity",
                "--moe-expert-capacity-factor does not work with sinkhorn balancing. Remove one."},
               {limitsGroups && !has("--moe-router-num-groups"), "model.expert_groups",
                "--moe-router-group-topk needs --moe-router-num-groups. Add that, or remove it."}});
    }

    void attention() {
        const std::string positions =
            has("--use-rotary-position-embeddings") ? "rope" : word("--position-embedding-type");
        const bool isLatent = has("--multi-latent-attention");
        const bool hasLevels = has("--hierarchical-context-parallel-sizes");
        std::int64_t levels = 1;
        const std::string sizes = m_args.optional("--hierarchical-context-parallel-sizes")
                                      ? m_args.joined("--hierarchical-context-parallel-sizes")
                                      : "";
        for (const std::string_view size : splitAt(sizes, " ")) {
            levels = std::min<std::int64_t>(
                levels * std::clamp<std::int64_t>(parseInteger(size).value_or(1), 1, limits::devices), limits::devices);
        }
        apply({{lists("--cp-comm-type", "a2a+p2p") && !hasLevels, "training.cp_mode",
                "--cp-comm-type a2a+p2p needs --hierarchical-context-parallel-sizes. Add that, or use p2p."},
               {!sizes.empty() && levels != number("--context-parallel-size", 1), "parallel.cp",
                "--hierarchical-context-parallel-sizes must multiply to --context-parallel-size. Change one."},
               {has("--hybrid-context-parallel") && !has("--calculate-per-token-loss"), "",
                "--hybrid-context-parallel needs --calculate-per-token-loss. Add it."},
               {isLatent && has("--group-query-attention"), "model.kv_heads",
                "--multi-latent-attention excludes --group-query-attention. Remove that."},
               {isLatent && has("--rotary-interleaved"), "",
                "--multi-latent-attention excludes --rotary-interleaved. Remove that."},
               {isLatent && positions == "rope" && word("--rope-type") == "rope" && !has("--no-rope-fusion"),
                "training.unfused", "Latent attention fuses only --rope-type yarn. Add --no-rope-fusion."},
               {has("--no-position-embedding") && positions != "rope", "model.learned_positions",
                "--no-position-embedding is only for rotary positions. Use --position-embedding-type none."},
               {number("--mtp-num-layers", 0) > 0 && has("--hidden-size") &&
                    isNot("--position-embedding-type", "rope") && isNot("--position-embedding-type", "none"),
                "model.mtp_layers", "--mtp-num-layers needs --position-embedding-type rope or none. Give one."},
               {word("--attention-backend") == "local" && isNot("--spec", "local"), "training.flash_attention",
                "--attention-backend local needs --spec local. Use unfused."}});
    }

    void offload() {
        const bool isFine = has("--fine-grained-activation-offloading");
        apply({{has("--optimizer-cpu-offload") && !has("--use-precision-aware-optimizer"), "",
                "--optimizer-cpu-offload needs --use-precision-aware-optimizer. Add it."},

               {isFine && number("--cpu-offloading-num-layers", 0) > 0, "",
                "--fine-grained-activation-offloading and --cpu-offloading-num-layers exclude each other. Keep one."},
               {isFine && !has("--offload-modules"), "",
                "--fine-grained-activation-offloading needs --offload-modules. Add it."},

               {isFine && word("--transformer-impl") == "local", "training.framework",
                "--fine-grained-activation-offloading needs Transformer Engine. Remove one."},
               {isFine && m_environment.contains("NVTE_CPU_OFFLOAD_V1") && !isSetTo("NVTE_CPU_OFFLOAD_V1", "1"), "",
                "--fine-grained-activation-offloading needs NVTE_CPU_OFFLOAD_V1=1. Change it."}});
        if (isFine && !m_environment.contains("NVTE_CPU_OFFLOAD_V1")) {
            m_patch.warn("", "--fine-grained-activation-offloading needs NVTE_CPU_OFFLOAD_V1=1, which the file does "
                             "not export. Make sure that it is set.");
        }
    }

    void graphs() {
        const bool hasOldSwitch = has("--enable-cuda-graph") || has("--external-cuda-graph");
        const bool isWhole = word("--cuda-graph-impl") == "full_iteration";
        const bool isOfEngine = has("--external-cuda-graph") || word("--cuda-graph-impl") == "transformer_engine";
        const bool checksForNan =
            !has("--no-check-for-nan-in-loss-and-grad") && (!has("--fp16") || has("--loss-scale"));
        apply({{(hasOldSwitch && isOtherThan("--cuda-graph-impl", "none")) ||
                    (has("--enable-cuda-graph") && has("--external-cuda-graph")),
                "",
                "--enable-cuda-graph, --external-cuda-graph and --cuda-graph-impl exclude each other. Keep the last."},
               {word("--transformer-impl") == "local" && !isOfEngine &&
                    (hasOldSwitch || isOtherThan("--cuda-graph-impl", "none")) && !has("--te-rng-tracker"),
                "", "CUDA graphs with --transformer-impl local need --te-rng-tracker. Add it."},
               {isWhole && checksForNan, "",
                "--cuda-graph-impl full_iteration needs --no-check-for-nan-in-loss-and-grad. Add it."},
               {isWhole && has("--cuda-graph-modules"), "",
                "--cuda-graph-impl full_iteration takes no --cuda-graph-modules. Remove them."},
               {isOfEngine && isSetTo("PYTORCH_CUDA_ALLOC_CONF", "expandable_segments:True") &&
                    !isSetTo("NCCL_GRAPH_REGISTER", "0"),
                "",
                "Transformer Engine's CUDA graphs with expandable_segments:True need NCCL_GRAPH_REGISTER=0. Export "
                "it."}});
    }

    const MegatronArgs& m_args;
    const Environment& m_environment;
    bool m_isOfOtherRelease;
    Patch& m_patch;
};

} // namespace

void markAsOfOtherRelease(Patch& patch) {
    patch.set("launch.other_release", true, "its format");
}

bool isAskedOfEnvironment(const std::string& variable) {
    return variable == connectionsVariable || variable == "NVTE_CPU_OFFLOAD_V1" || variable == "NCCL_GRAPH_REGISTER";
}

void readMegatronLaunch(const MegatronArgs& args, const Environment& environment, Patch& patch) {
    const Json& table = megatronOptions().json();
    Json launch{{"priced_options", Json::array()}};
    bool isOfOtherRelease = false;
    for (const auto& [flag, value] : args.options()) {
        isOfOtherRelease = isOfOtherRelease || !megatronOptions().knows(flag) ||
                           std::ranges::count(table.at("of_other_releases"), Json(flag)) > 0;
        if (std::ranges::count(table.at("priced"), Json(flag)) > 0) {
            launch["priced_options"].push_back(flag);
        }
        if (std::ranges::count(optionsThatRulesAskFor, flag) > 0 && args.optional(flag)) {
            launch["options"][flag] = value.json() == true ? "true" : excerpt(args.joined(flag));
        }
    }
    if (const auto found = environment.find(std::string(connectionsVariable));
        found != environment.end() && markedVariables(found->second).empty()) {
        launch["environment"][found->first] = excerpt(found->second);
    }
    patch.set("launch", launch, "its flags");
    if (isOfOtherRelease) {
        markAsOfOtherRelease(patch);
    }
    FlagRules(args, environment, isOfOtherRelease, patch).applyAll();
}

} // namespace bubblescope
