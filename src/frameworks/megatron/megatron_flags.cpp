#include "frameworks/megatron/megatron_flags.h"

#include "base/text.h"
#include "cluster/device.h"
#include "frameworks/megatron/hybrid_pattern.h"
#include "frameworks/megatron/layout_string.h"
#include "frameworks/megatron/megatron_launch.h"
#include "frameworks/megatron/megatron_methods.h"
#include "frameworks/registry.h"

#include <algorithm>
#include <numeric>

namespace bubblescope {
namespace {

class MegatronFlags {
public:
    explicit MegatronFlags(const ExportPlan& plan)
        : m_plan(plan), m_layout(plan.layout), m_parallel(plan.scenario.parallel), m_training(plan.scenario.training),
          m_practice(frameworkNamed(m_training.framework.value_or("megatron-te")).practice) {}

    [[nodiscard]] std::vector<Topic> all() const {
        const bool hasExperts = m_plan.hasExperts();
        const bool isPipelineInner = lowerCase(*m_parallel.rankOrder) == "tp-cp-pp-dp";
        const auto ifExperts = [&](const Topic& topic) { return hasExperts ? topic : Topic(); };
        return {
            environment(),
            world(),
            {withDefault("--tensor-model-parallel-size", m_layout.tp, 1)},
            {withDefault("--pipeline-model-parallel-size", m_layout.pp(), 1)},
            {withDefault("--context-parallel-size", m_layout.cp, 1)},
            {{"--cp-comm-type", valueIf(*m_training.cpMode == ContextMode::AllToAll, "a2a")}},
            ifExperts({withDefault("--expert-model-parallel-size", m_layout.ep, 1),
                       withDefault("--expert-tensor-parallel-size", m_layout.expertTp, m_layout.tp)}),
            {{"--sequence-parallel", valueIf(*m_parallel.sequenceParallel)}},
            {{"--use-tp-pp-dp-mapping", valueIf(isPipelineInner)}},
            microBatch(),
            {{"--global-batch-size", std::int64_t{*m_training.microBatch} * m_layout.dp * m_layout.shape.microbatches},
             {"--step-batch-size-schedule", nullptr}},
            sequence(),
            sharding(),
            split(),
            {{"--microbatch-group-size-per-virtual-pipeline-stage",
              valueIf(m_layout.groupSize && m_layout.vpp() > 1, m_layout.groupSize.value_or(0))}},
            recompute(),
            precision(),
            gradients(),
            optimiserState(),
            megatronOptimiserFlags(m_plan),
            megatronOffloadFlags(m_plan),
            dataOverlap(),
            {{"--tp-comm-overlap", valueIf(m_training.overlap.tp == true && m_layout.tp > 1)}},
            {{"--no-overlap-p2p-communication", valueIf(m_training.overlap.pp == false)}},
            ifExperts(
                {{"--overlap-moe-expert-parallel-comm", valueIf(m_training.overlap.ep == true && m_layout.ep > 1)},
                 {"--moe-shared-expert-overlap", valueIf(m_training.overlap.sharedExperts == true)}}),
            ifExperts(dispatcher()),
            ifExperts(routing()),
            ifExperts({{"--moe-grouped-gemm", valueIf(fuses(Kernel::Experts))},
                       {"--moe-permute-fusion", valueIf(fuses(Kernel::Permute))}}),
            attention(),
            fusions(),
            cudaGraphs(),
            {{"--no-create-attention-mask-in-dataloader", valueIf(!*m_training.maskTensor)}}};
    }

private:
    [[nodiscard]] bool fuses(Kernel kernel) const { return std::ranges::count(m_training.unfused, kernel) == 0; }
    [[nodiscard]] bool fileHas(std::string_view flag) const {
        return m_plan.scenario.launch && std::ranges::count(m_plan.scenario.launch->pricedOptions, flag) > 0;
    }
    [[nodiscard]] bool usesTorchFsdp() const {
        return m_parallel.zeroEngine == ZeroEngine::TorchFsdp2 && *m_parallel.zeroStage >= 2;
    }
    [[nodiscard]] bool usesOwnFsdp() const {
        return usesFsdp(m_parallel) && !usesTorchFsdp() && !fileHas("--deepspeed");
    }

    [[nodiscard]] Topic environment() const {
        const std::string variable(connectionsVariable);
        const auto& launch = m_plan.scenario.launch;
        const Connections needed = connectionsNeededBy(m_plan.scenario);
        const bool allowsSeveral =
            launch && launch->environment.contains(variable) && launch->environment.at(variable) != "1";
        if (needed == Connections::Any || (needed == Connections::Several && allowsSeveral) || fileHas("--deepspeed")) {
            return {};
        }
        return {{'$' + variable, valueIf(needed == Connections::One, "1")}};
    }

    [[nodiscard]] Topic world() const {
        const int devices = m_layout.devices();
        const int inNode = deviceIfKnown(m_plan.scenario.cluster).devicesPerNode;
        const int perNode = devices <= inNode ? devices : std::gcd(devices, inNode);
        return {{"--nnodes", devices / perNode, Written::InPlaceOnly},
                {"--num-nodes", devices / perNode, Written::InPlaceOnly},
                {"--nproc-per-node", perNode, Written::InPlaceOnly},
                {"--num-gpus", perNode, Written::InPlaceOnly},
                {"--actor-num-nodes", devices / perNode, Written::InPlaceOnly},
                {"--actor-num-gpus-per-node", perNode, Written::InPlaceOnly},
                {"--world-size", devices, Written::InPlaceOnly}};
    }

    [[nodiscard]] Topic microBatch() const {
        if (fileHas("--use-dynamic-batch-size") && m_training.seqLen) {
            return {{"--max-tokens-per-gpu",
                     (std::int64_t{*m_training.microBatch} * *m_training.seqLen + m_layout.cp - 1) / m_layout.cp}};
        }
        return {{"--micro-batch-size", *m_training.microBatch}};
    }

    [[nodiscard]] Topic sequence() const {
        if (!m_training.seqLen) {
            return {};
        }
        const int learned = m_plan.scenario.model ? *m_plan.scenario.model->learnedPositions : 0;
        const std::int64_t own = parseInteger(m_plan.option("--max-position-embeddings")).value_or(0);
        return {{fileHas("--encoder-seq-length") ? "--encoder-seq-length" : "--seq-length", *m_training.seqLen},
                {"--max-position-embeddings", learned > 0 ? learned : std::max<std::int64_t>(own, *m_training.seqLen)}};
    }

    [[nodiscard]] Topic sharding() const {
        const int stage = *m_parallel.zeroStage;
        if (fileHas("--deepspeed")) {
            return {{"--zero-stage", stage, Written::UnlessSilent}};
        }
        constexpr std::array strategies{"no_shard", "optim", "optim_grads", "optim_grads_params"};
        const int replicas = m_layout.dp * m_layout.cp;
        const int instances = stage == 0 ? 1 : replicas / std::min(m_parallel.zeroGroup.value_or(replicas), replicas);
        Topic topic{{"--use-distributed-optimizer", valueIf(stage > 0 && !usesTorchFsdp())},
                    {"--use-megatron-fsdp", valueIf(usesOwnFsdp())},
                    {"--use-custom-fsdp", nullptr},
                    {"--data-parallel-sharding-strategy", valueIf(usesOwnFsdp(), strategies.at(stage))},
                    {"--use-torch-fsdp2", valueIf(usesTorchFsdp())},
                    {"--torch-fsdp2-no-reshard-after-forward", valueIf(usesTorchFsdp() && stage == 2)},
                    {"--num-distributed-optimizer-instances", valueIf(instances > 1, instances)},
                    {"--outer-dp-sharding-strategy",
                     valueIf(usesOwnFsdp() && instances > 1 && *m_parallel.zeroStateOverAll, "optim")}};
        if (usesOwnFsdp() || m_plan.option("--ckpt-format") == "fsdp_dtensor" ||
            (m_plan.option("--ckpt-format") == "torch_dcp" && !usesTorchFsdp())) {
            topic.push_back({"--ckpt-format", valueIf(usesOwnFsdp(), "fsdp_dtensor")});
        }
        return topic;
    }

    /// Whether all chunks of a rank are alike, and all ranks but the first and the last.
    [[nodiscard]] bool differsOnlyAtEnds(const std::vector<int>& layers) const {
        for (int stage = 0; stage < std::ssize(layers); ++stage) {
            const int rank = stage % m_layout.pp();
            if (layers[stage] == 0 || layers[stage] != layers[rank == 0 || rank == m_layout.pp() - 1 ? rank : 1]) {
                return false;
            }
        }
        return true;
    }

    [[nodiscard]] Topic split() const {
        const std::vector<int> layers = m_plan.layers();
        const int vpp = m_layout.vpp();
        if (const auto& model = m_plan.scenario.model; model && !hybridLettersOf(*model).empty()) {
            const bool needsBars = vpp > 1 || !m_plan.isSplitEvenly();
            Topic topic{{fileHas("--hybrid-override-pattern") ? "--hybrid-override-pattern" : "--hybrid-layer-pattern",
                         hybridPatternText(*model, needsBars ? layers : std::vector<int>())}};
            for (const char* other : {"--pipeline-model-parallel-layout", "--num-virtual-stages-per-pipeline-rank",
                                      "--num-layers-per-virtual-pipeline-stage", "--decoder-first-pipeline-num-layers",
                                      "--decoder-last-pipeline-num-layers", "--mtp-hybrid-override-pattern"}) {
                topic.push_back({other, nullptr});
            }
            return topic;
        }
        const bool isEven = m_plan.isSplitEvenly() && !m_parallel.mtpStage;
        // A file keeps its own way to say it, and older releases have no layout string.
        const bool prefersEnds = fileHas("--decoder-first-pipeline-num-layers") ||
                                 fileHas("--decoder-last-pipeline-num-layers") ||
                                 (m_plan.scenario.launch && *m_plan.scenario.launch->otherRelease);
        const bool byEnds = !isEven && !m_parallel.mtpStage && prefersEnds && differsOnlyAtEnds(layers);
        const bool byLayout = !isEven && !byEnds;
        const bool bySize = isEven && !layers.empty() && fileHas("--num-layers-per-virtual-pipeline-stage");
        Topic topic{{"--pipeline-model-parallel-layout",
                     byLayout ? Json(layoutString(layers, m_plan.mtpLayers(), m_parallel.mtpStage)) : Json()},
                    {"--num-virtual-stages-per-pipeline-rank", valueIf(vpp > 1 && !byLayout && !bySize, vpp)},
                    {"--num-layers-per-virtual-pipeline-stage", vpp > 1 && bySize ? Json(layers.front()) : Json()},
                    {"--decoder-first-pipeline-num-layers", byEnds ? Json(layers.front() * vpp) : Json()},
                    {"--decoder-last-pipeline-num-layers", byEnds ? Json(layers.back() * vpp) : Json()},
                    {"--account-for-embedding-in-pipeline-split", nullptr},
                    {"--account-for-loss-in-pipeline-split", nullptr},
                    {"--num-layer-list", nullptr}};
        if (fileHas("--noop-layers")) {
            topic.insert(topic.end(),
                         {{"--noop-layers", nullptr}, {"--num-layers", std::reduce(layers.begin(), layers.end())}});
        }
        return topic;
    }

    [[nodiscard]] Topic recompute() const {
        if (m_plan.stages.empty()) {
            return {};
        }
        const bool selects = m_plan.uses(RecomputeMode::Select);
        const bool isFull = m_plan.uses(RecomputeMode::Full);
        // The block method also leaves the prediction layers out.
        const bool inBlocks =
            m_plan.uses(RecomputeMode::None) || (m_plan.mtpLayers() > 0 && m_training.recomputeLayers);
        const std::vector<std::string>& modules = m_training.recomputeModules;
        Topic topic{{"--recompute-granularity", valueIf(selects || isFull, selects ? "selective" : "full")},
                    withDefault("--recompute-modules",
                                valueIf(selects, modules.empty() ? Json::array({"core_attn"}) : Json(modules)),
                                Json::array({"core_attn"})),
                    {"--recompute-method", valueIf(isFull, inBlocks ? "block" : "uniform")},
                    {"--recompute-num-layers",
                     valueIf(isFull, inBlocks ? std::ranges::max(m_plan.layersIn(RecomputeMode::Full)) : 1)},
                    {"--distribute-saved-activations", valueIf(isFull && *m_training.slicedCheckpoints &&
                                                               m_layout.tp > 1 && !*m_parallel.sequenceParallel)}};
        for (const char* other : {"--recompute-activations", "--moe-layer-recompute", "--checkpoint-activations",
                                  "--enable-recompute-layers-per-pp-rank"}) {
            topic.push_back({other, nullptr});
        }
        return topic;
    }

    [[nodiscard]] Topic precision() const {
        const Precision type = *m_training.precision;
        const bool isFp8 = type == Precision::Fp8;
        Topic topic{{"--bf16", valueIf(isFp8 || type == Precision::Fp4 || type == Precision::Bf16)},
                    {"--fp4-format", valueIf(type == Precision::Fp4, "e2m1")},
                    {"--fp4-param-gather", valueIf(type == Precision::Fp4 && *m_training.fp8Weights)},
                    {"--fp8-dot-product-attention", valueIf(isFp8 && *m_training.fp8Attention)},
                    {"--fp16", valueIf(type == Precision::Fp16)},
                    {"--fp8-format", valueIf(isFp8, "hybrid")},
                    {"--fp8-param-gather", valueIf(isFp8 && *m_training.fp8Weights)},
                    {"--fp32-residual-connection", valueIf(*m_training.fp32Residual && type != Precision::Fp32)}};
        constexpr std::array recipes{"delayed", "tensorwise", "blockwise", "blockwise", "mxfp8"};
        const Fp8Recipe recipe = fp8RecipeOf(m_training, {});
        topic.push_back(
            withDefault("--fp8-recipe", valueIf(isFp8, recipes.at(static_cast<std::size_t>(recipe))), "delayed"));
        return topic;
    }

    [[nodiscard]] Topic gradients() const {
        const Precision type = *m_training.precision;
        const Precision held = m_training.gradDtype.value_or(
            m_training.gradReduceDtype.value_or(type == Precision::Fp16 ? type : Precision::Fp32));
        const Precision sent = m_training.gradReduceDtype.value_or(
            type == Precision::Fp32 || *m_parallel.zeroStage < 2 ? held : Precision::Bf16);
        const bool isWide = held == Precision::Fp32;
        Topic topic{{"--grad-reduce-in-bf16", valueIf(!usesOwnFsdp() && !isWide && type != Precision::Fp16)},
                    {"--megatron-fsdp-main-grads-dtype", valueIf(usesOwnFsdp(), nameOf(held))},
                    {"--megatron-fsdp-grad-comm-dtype", valueIf(usesOwnFsdp(), nameOf(sent))}};
        if (type == Precision::Fp16 || !isWide) {
            topic.push_back({"--accumulate-allreduce-grads-in-fp32", valueIf(isWide)});
        }
        if (isWide) {
            topic.push_back({"--main-grads-dtype", nullptr});
        }
        return topic;
    }

    /// Beside bf16 weights, the precision-aware optimiser keeps a master copy of 16 bits without being told.
    [[nodiscard]] Topic optimiserState() const {
        const Precision first = *m_training.momentDtype;
        const Precision second = m_training.secondMomentDtype.value_or(first);
        const Precision master = *m_training.masterDtype;
        return {{"--use-precision-aware-optimizer",
                 valueIf(first != Precision::Fp32 || second != Precision::Fp32 || master != Precision::Fp32 ||
                         (*m_training.offload.optimizer > 0 && !*m_training.offload.swapped))},
                {"--exp-avg-dtype", valueIf(first != Precision::Fp32, nameOf(first))},
                {"--exp-avg-sq-dtype", valueIf(second != Precision::Fp32, nameOf(second))},
                {"--main-params-dtype", valueIf(master == Precision::Fp16, "fp16")}};
    }

    [[nodiscard]] Topic dataOverlap() const {
        const bool reduces = usesOwnFsdp() || m_training.overlap.dp.value_or(m_practice.overlaps.data);
        const bool gathers =
            usesOwnFsdp() || (reduces && *m_parallel.zeroStage == 1 && m_training.overlap.gather.value_or(true));
        return {{"--overlap-grad-reduce", valueIf(reduces)}, {"--overlap-param-gather", valueIf(gathers)}};
    }

    [[nodiscard]] Topic dispatcher() const {
        if (sendsByNode(*m_training.moeDispatcher)) { // They take only 32-bit probabilities.
            return {{"--moe-token-dispatcher-type", "flex"},
                    {"--moe-router-dtype", "fp32"},
                    withDefault("--moe-flex-dispatcher-backend", nameOf(*m_training.moeDispatcher), "deepep")};
        }
        return {withDefault("--moe-token-dispatcher-type",
                            *m_training.moeDispatcher == MoeDispatcher::AllGather ? "allgather" : "alltoall",
                            "allgather"),
                {"--moe-enable-deepep", nullptr},
                {"--moe-flex-dispatcher-backend", nullptr}};
    }

    [[nodiscard]] Topic routing() const {
        const bool pads = *m_training.moeRouting == MoeRouting::Padded;
        return {{"--moe-expert-capacity-factor",
                 valueIf(pads || m_training.expertCapacity, m_training.expertCapacity.value_or(1))},
                {"--moe-pad-expert-input-to-capacity", valueIf(pads)},
                {"--moe-router-force-load-balancing", valueIf(*m_training.moeRouting == MoeRouting::Balanced)}};
    }

    [[nodiscard]] Topic attention() const {
        const bool usesEngine = m_practice.kernels.launching == Launching::Library;
        if (!usesEngine) {
            return {{"--transformer-impl", "local", fileHas("--deepspeed") ? Written::UnlessSilent : Written::Always},
                    {"--use-flash-attn", valueIf(*m_training.flashAttention)}};
        }
        return {{"--transformer-impl", "transformer_engine", Written::UnlessSilent},
                {"--attention-backend", valueIf(!*m_training.flashAttention, "unfused")}};
    }

    [[nodiscard]] Topic cudaGraphs() const {
        const CudaGraphs graphs = *m_training.cudaGraphs;
        Topic topic{
            {"--cuda-graph-impl",
             valueIf(graphs != CudaGraphs::None, graphs == CudaGraphs::Step ? "full_iteration" : "transformer_engine")},
            {"--enable-cuda-graph", nullptr},
            {"--external-cuda-graph", nullptr}};
        if (graphs != CudaGraphs::None) {
            topic.push_back({"--te-rng-tracker", true});
        }
        if (graphs == CudaGraphs::Step) { // The check would make the host wait for the device.
            topic.push_back({"--no-check-for-nan-in-loss-and-grad", true});
        }
        return topic;
    }

    [[nodiscard]] Topic fusions() const {
        const LossFusion loss = m_training.fusedCrossEntropy.value_or(LossFusion::None);
        return {{"--cross-entropy-loss-fusion", valueIf(loss != LossFusion::None)},
                {"--cross-entropy-fusion-impl", valueIf(loss == LossFusion::Lean, "te")},
                {"--no-rope-fusion", valueIf(!fuses(Kernel::Rotary))},
                {"--no-bias-swiglu-fusion", valueIf(!fuses(Kernel::Gate))},
                {"--no-masked-softmax-fusion", valueIf(!fuses(Kernel::Softmax))},
                {"--no-gradient-accumulation-fusion", valueIf(!fuses(Kernel::Accumulation))}};
    }

    const ExportPlan& m_plan;
    const Layout& m_layout;
    const Parallel& m_parallel;
    const Training& m_training;
    const Practice& m_practice;
};

} // namespace

std::vector<Topic> megatronFlags(const ExportPlan& plan) {
    return MegatronFlags(plan).all();
}

} // namespace bubblescope
