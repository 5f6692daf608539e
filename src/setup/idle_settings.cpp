#include "setup/idle_settings.h"

#include "scenario/key.h"
#include "scenario/layering.h"
#include "schedule/layer_plan.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace bubblescope {
namespace {

class IdleSettings {
public:
    IdleSettings(const Scenario& scenario, const Layout& layout)
        : m_scenario(scenario), m_layout(layout), m_parallel(scenario.parallel), m_training(scenario.training),
          m_cluster(scenario.cluster), m_options(scenario.estimator) {}

    Diagnostics warnings() && {
        const CostSource source = costSourceOf(m_scenario);
        if (source == CostSource::Model) {
            checkModel(*m_scenario.model);
        } else if (source == CostSource::Graph) {
            checkGraph();
        }
        if (source == CostSource::Model || source == CostSource::Graph) {
            checkLayout();
            checkOptions();
            checkMethods();
            m_layout.shape.forwardOnly ? checkInference() : checkRecompute();
        } else if (!hasPredictionBesideTrace(m_scenario)) {
            checkGivenCosts(source == CostSource::Stages);
        }
        return std::move(m_warnings);
    }

private:
    struct Choice {
        Key key;
        bool made;
    };

    /// One warning for all of the choices that were made, if the condition holds.
    void idleIf(bool condition, std::string_view when, std::initializer_list<Choice> choices) {
        std::vector<std::string_view> keys;
        for (const Choice& choice : choices) {
            if (condition && choice.made && spellingOf(m_scenario, choice.key) == choice.key.text()) {
                keys.emplace_back(choice.key);
            }
        }
        if (!keys.empty()) {
            m_warnings.push_back(warning(
                std::string(keys[0]), "has no effect {}.{}", when,
                keys.size() > 1 ? fmt::format(" The same goes for {}.", fmt::join(keys.begin() + 1, keys.end(), ", "))
                                : ""));
        }
    }

    void checkModel(const Model& model) {
        idleIf(*model.experts == 0, "while model.experts is 0",
               {{"model.top_k", *model.topK != *Model().topK && *model.topK > 0},
                {"model.expert_ffn_hidden", model.expertFfnHidden > 0},
                {"model.shared_expert_ffn_hidden", *model.sharedExpertFfnHidden > 0},
                {"model.dense_layers", *model.denseLayers > 0},
                {"model.dense_layer_indices", !model.denseLayerIndices.empty()},
                {"model.router_bias", *model.routerBias},
                {"training.expert_capacity", m_training.expertCapacity.has_value()},
                {"parallel.expert_tp", m_layout.expertTp != m_layout.tp && m_layout.expertTp > 1},
                routing(),
                dispatcher()});
        idleIf(*model.sharedExpertFfnHidden == 0, "without model.shared_expert_ffn_hidden",
               {{"model.shared_expert_gate", *model.sharedExpertGate}});
        idleIf(*model.mtpLayers == 0, "without model.mtp_layers",
               {{"model.mtp_repeated", *model.mtpRepeated}, {"parallel.mtp_stage", m_parallel.mtpStage.has_value()}});
        idleIf(
            *m_training.precision != Precision::Fp8 && *m_training.precision != Precision::Fp4,
            "unless training.precision is fp8 or fp4",
            {{"training.fp8_weights", *m_training.fp8Weights}, {"training.fp8_attention", *m_training.fp8Attention}});
        idleIf(*m_training.precision != Precision::Fp8, "unless training.precision is fp8",
               {{"training.fp8_recipe", m_training.fp8Recipe.has_value()}});
        idleIf(*model.slidingWindow == 0, "without model.sliding_window",
               {{"model.full_attention_every", *model.fullAttentionEvery > 0},
                {"model.chunked_attention", *model.chunkedAttention}});
        idleIf(!model.vision, "without model.vision",
               {{"parallel.splits_vision", *m_parallel.splitsVision},
                {"training.images.tokens", m_training.images.tokens.has_value()}});
        idleIf(*model.encoderLayers == 0, "without model.encoder_layers",
               {{"training.encoder_seq_len", m_training.encoderSeqLen.has_value()}});
        idleIf(model.mla.has_value(), "beside model.mla, which sets the heads' own sizes and norms",
               {{"model.kv_heads", model.kvHeads && model.kvHeads != model.heads},
                {"model.head_dim", model.headDim.has_value()},
                {"model.qk_norm", *model.qkNorm != QkNorm::None}});
        idleIf(!*m_training.flashAttention, "while training.flash_attention is false",
               {{"estimator.attention_kernel", m_options.attentionKernel.has_value()}});
    }

    void checkMethods() {
        const Offload& offload = m_training.offload;
        idleIf(!m_training.usesMuon(), "unless training.optimizer is muon",
               {{"training.muon_steps", *m_training.muonSteps != *Training().muonSteps},
                {"training.muon_tp_mode", *m_training.muonTpMode != MuonTpMode::Duplicated}});
        idleIf(*offload.activations == 0, "while training.offload.activations is 0",
               {{"training.offload.operators", !offload.operators.empty()}});
        idleIf(*offload.optimizer == 0, "while training.offload.optimizer is 0",
               {{"training.offload.overlapped", *offload.overlapped}});
        idleIf(!m_training.hasDocuments(), "without training.document_lengths",
               {{"training.packing", *m_training.packing != PackingRule::Concatenated}});
    }

    void checkGraph() {
        idleIf(true, "on a graph, whose nodes and graph.input_shapes decide",
               {{"training.seq_len", m_training.seqLen.has_value()},
                {"training.flash_attention", !*m_training.flashAttention},
                {"training.fused_cross_entropy", m_training.fusedCrossEntropy.has_value()},
                {"training.cp_mode", *m_training.cpMode != ContextMode::Ring},
                {"parallel.expert_tp", m_layout.expertTp != m_layout.tp},
                {"training.document_lengths", m_training.hasDocuments()},
                {"training.lora", m_training.lora.has_value()},
                {"training.frozen", !m_training.frozen.empty()},
                routing(),
                dispatcher()});
    }

    void checkLayout() {
        idleIf(*m_parallel.zeroStage == 0, "while parallel.zero_stage is 0",
               {{"parallel.zero_group", m_parallel.zeroGroup.has_value()},
                {"parallel.zero_state_over_all", *m_parallel.zeroStateOverAll}});
        idleIf(m_layout.pp() > 1, "in a pipeline", {{"parallel.whole_embedding", *m_parallel.wholeEmbedding}});
        idleIf(m_layout.pp() > 1 && m_layout.vpp() == 1 && !m_scenario.p2p.mode.isGiven(),
               "with one chunk a rank; p2p.mode = blocking makes transfers hold their ranks",
               {{"training.overlap.pp", m_training.overlap.pp == false}});
        idleIf(true, "on the estimate: custom groups are checked and drawn, but carry no traffic",
               {{"cluster.groups", !m_cluster.groups.empty()}});
    }

    void checkOptions() {
        idleIf(*m_options.metric == CostMetric::Time, "while estimator.metric is time",
               {{"estimator.ratio", *m_options.ratio == TrafficRatio::Static}});
        idleIf(m_scenario.p2p.time.has_value(), "while p2p.time is given",
               {{"estimator.p2p", *m_options.p2p != TransferCost::Link}});
        idleIf(*m_options.p2p != TransferCost::Manual, "unless estimator.p2p is manual",
               {{"estimator.p2p_share", *m_options.p2pShare != *EstimatorOptions().p2pShare}});
    }

    void checkRecompute() {
        idleIf(!asksForMode(m_training, RecomputeMode::Select) && !m_training.recomputeLayers,
               "unless training.recompute is selective", {modules()});
        idleIf(*m_training.recompute == RecomputePolicy::PerOperator,
               "under per-operator recompute, which chooses its own operators", {modules()});
    }

    void checkInference() {
        idleIf(true, "in inference, which has no backward and no optimiser",
               {{"training.recompute", *m_training.recompute != RecomputePolicy::None},
                {"training.recompute_layers", m_training.recomputeLayers.has_value()},
                modules(),
                {"training.grad_dtype", m_training.gradDtype.has_value()},
                {"training.grad_reduce_dtype", m_training.gradReduceDtype.has_value()},
                {"parallel.zero_stage", *m_parallel.zeroStage == 1 || *m_parallel.zeroStage == 2},
                sync(),
                fusion(),
                moments(),
                master()});
    }

    void checkGivenCosts(bool typedStages) {
        // A model beside them has a warning of its own, and a trace's ranks are placed by the layout.
        const bool alone = !m_scenario.model && !m_scenario.graph;
        const bool untraced = alone && !m_scenario.measured;
        idleIf(true, "on costs that are given and not estimated",
               {{"estimator.calibration", m_options.calibration != Calibration()},
                {"estimator.metric", typedStages && *m_options.metric != CostMetric::Time},
                {"estimator.ratio", typedStages && *m_options.ratio != TrafficRatio::Dynamic},
                {"estimator.recompute_cost", typedStages && *m_options.recomputeCost != RecomputeCost::Both},
                {"estimator.p2p", typedStages && *m_options.p2p == TransferCost::Manual},
                {"estimator.placements", typedStages && !m_options.placements.empty()},
                {"estimator.attention_kernel", m_options.attentionKernel.has_value()},
                {"parallel.tp", untraced && m_layout.tp > 1 && !m_cluster.devices},
                {"parallel.cp", untraced && m_layout.cp > 1 && !m_cluster.devices},
                {"parallel.ep", alone && m_layout.ep > 1},
                {"parallel.sequence_parallel", alone && *m_parallel.sequenceParallel},
                {"parallel.zero_stage", alone && *m_parallel.zeroStage > 0},
                {"training.seq_len", alone && m_training.seqLen},
                {"training.precision", alone && *m_training.precision != Precision::Bf16},
                {"training.flash_attention", alone && !*m_training.flashAttention},
                {"training.compiled", alone && *m_training.compiled},
                {"training.overlap.dp", alone && m_training.overlap.dp},
                {"training.overlap.tp", alone && m_training.overlap.tp},
                {"training.overlap.pp", alone && m_training.overlap.pp},
                {"training.overlap.ep", alone && m_training.overlap.ep},
                {"run", m_scenario.run != WholeRun()},
                {"training.token_budget", m_training.tokenBudget.has_value()},
                {"training.document_lengths", m_training.hasDocuments()},
                {"training.lora", m_training.lora.has_value()},
                {"training.frozen", !m_training.frozen.empty()},
                {"training.optimizer", m_training.usesMuon()},
                {"training.offload", m_training.offload != Offload()},
                {"cluster.figures", m_cluster.figures != DeviceFigures()},
                {"cluster.inter_node_gb_s", m_cluster.interNodeGbS.has_value()},
                {"cluster.domain", m_cluster.domain.has_value()},
                {"cluster.network", !m_cluster.network.empty()},
                {"cluster.benchmarks", m_cluster.benchmarks != LinkBenchmarks()},
                {"cluster.groups", !m_cluster.groups.empty()},
                modules(),
                routing(),
                dispatcher(),
                sync(),
                fusion(),
                moments(),
                master()});
    }

    [[nodiscard]] Choice modules() const {
        return {"training.recompute_modules", !m_training.recomputeModules.empty()};
    }
    [[nodiscard]] Choice routing() const {
        return {"training.moe_routing", *m_training.moeRouting != MoeRouting::Dropless};
    }
    [[nodiscard]] Choice dispatcher() const {
        return {"training.moe_dispatcher", *m_training.moeDispatcher != MoeDispatcher::AllToAll};
    }
    [[nodiscard]] Choice moments() const {
        return {"training.moment_dtype", *m_training.momentDtype != Precision::Fp32};
    }
    [[nodiscard]] Choice master() const {
        return {"training.master_dtype", *m_training.masterDtype != Precision::Fp32};
    }
    [[nodiscard]] Choice sync() const {
        return {"cluster.parameter_sync", *m_cluster.parameterSync != ParameterSync::AllReduce};
    }
    [[nodiscard]] Choice fusion() const {
        return {"cluster.gradient_fusion", m_cluster.gradientFusion != GradientFusion()};
    }

    const Scenario& m_scenario;
    const Layout& m_layout;
    const Parallel& m_parallel;
    const Training& m_training;
    const Cluster& m_cluster;
    const EstimatorOptions& m_options;
    Diagnostics m_warnings;
};

} // namespace

bool hasPredictionBesideTrace(const Scenario& scenario) {
    return scenario.measured && scenario.measured->trace && (scenario.model || scenario.graph);
}

Diagnostics idleSettings(const Scenario& scenario, const Layout& layout) {
    return IdleSettings(scenario, layout).warnings();
}

} // namespace bubblescope
