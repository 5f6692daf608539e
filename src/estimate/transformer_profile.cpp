#include "base/text.h"
#include "estimate/estimate.h"
#include "estimate/layer_costs.h"
#include "model/transformer.h"
#include "model/vision_graphs.h"

#include <numeric>
#include <set>

namespace bubblescope {
namespace {

/// SAPP-ND's weight of a byte of traffic, in FLOPs.
double dynamicRatioOf(const ModelShape& shape, double sequence) {
    const auto width = static_cast<double>(*shape.model.experts > 0 ? shape.expertFfnHidden : shape.ffnHidden);
    return 1.5 * (width + sequence) * 8192 / (static_cast<double>(shape.hidden) + sequence);
}

void requireSequenceFits(const ModelShape& shape, const Expansion& expansion, const Layout& layout) {
    const ParallelSizes& sizes = expansion.sizes;
    const bool ring = expansion.contextMode == ContextMode::Ring;
    const std::int64_t ranks = std::int64_t{sizes.cp} * (expansion.sequenceParallel ? sizes.tp : 1);
    // A causal ring gives each rank one early and one late piece, to even out the work.
    const std::int64_t pieces = std::lcm(ranks, ring && sizes.cp > 1 ? 2 * sizes.cp : 1) * layout.shape.seqSplits;
    if (expansion.sequence % pieces != 0) {
        refuse("training.seq_len",
               "{} does not divide into the {} pieces that cp, sequence parallelism and seq_splits need. Use {}, or "
               "lower one of those.",
               expansion.sequence, pieces, (expansion.sequence / pieces + 1) * pieces);
    }
    if (!ring && shape.heads % (std::int64_t{sizes.tp} * sizes.cp) != 0) {
        refuse("parallel.cp",
               "tp x cp = {} does not divide the {} heads, which all-to-all context parallelism shares out. Lower cp, "
               "or set training.cp_mode to ring.",
               sizes.tp * sizes.cp, shape.heads);
    }
    if (*shape.model.experts > 0 &&
        static_cast<double>(expansion.sequence) * *shape.model.topK * sizes.expertTp * expansion.expertPadding >
            0x1p53) {
        refuse("model.top_k", "seq_len x top_k x expert_tp is past the limit of 2^53. Lower one of them.");
    }
}

/// What all layers would cache of one sequence, in bytes.
double cacheBytesOf(const Architecture& architecture, const Expansion& expansion) {
    double elements = 0;
    for (const int kind : architecture.layers) {
        for (const auto& group : architecture.kinds[kind].groups) {
            for (const auto& block : group) {
                elements += block->cachedElements(expansion.sequence);
            }
        }
    }
    return elements * bytesOf(expansion.type);
}

class TransformerAssembly {
public:
    TransformerAssembly(const Setup& setup, const Pricing& pricing)
        : m_setup(setup), m_architecture(std::get<Architecture>(setup.work)), m_shape(m_architecture.shape),
          m_estimate{Job(setup, pricing, dynamicRatioOf(m_shape, setup.packing.sequence))},
          m_expansion{.batch = setup.microBatch,
                      .sequence = setup.packing.sequence,
                      .sizes = setup.sizes,
                      .type = habits().type,
                      .sequenceParallel = habits().sequenceParallel,
                      .contextMode = habits().contextMode,
                      .flashAttention = habits().flashAttention,
                      .dropout = habits().dropout,
                      .fusedProjections = habits().fusedProjections,
                      .paddedVocabulary = true,
                      .withLoss = habits().training,
                      .wholeEmbedding = habits().wholeEmbedding,
                      .gathersTokens = habits().dispatcher == MoeDispatcher::AllGather,
                      .expertPadding = habits().expertPadding,
                      .frozen = isFrozen(ModelPart::Layers),
                      .lora = habits().lora,
                      .contextTokens =
                          m_architecture.encoderLayer
                              ? setup.encoderSequence
                              : std::max<std::int64_t>(1, std::int64_t{setup.imagesPerSample} * setup.imageTokens),
                      .documents = setup.packing.documents} {
        requireSequenceFits(m_shape, m_expansion, setup.layout);
        const Placement& placement = setup.layout.placement();
        const int lastRank = placement.rankOfCell(placement.cellOfStage(placement.stages() - 1));
        m_endsShareRank = placement.kind() == PlacementKind::Bidirectional ||
                          placement.rankOfCell(placement.cellOfStage(0)) == lastRank;
    }

    LayerProfile assemble(Diagnostics& diagnostics) && {
        m_estimate.job.setLayers(m_shape.layers);
        m_estimate.graphs.reserve(m_architecture.kinds.size() + 12);
        m_estimate.itemsPerMicrobatch = static_cast<double>(m_expansion.batch * m_expansion.sequence);
        m_embedding = layerOf("embedding", embeddingGraph(m_shape, forPart(ModelPart::Embedding)), false);
        m_profile.head = m_embedding;
        const bool passesContext = std::ranges::any_of(m_architecture.blocks(), &LayerBlock::readsContext);
        for (const LayerSpec& kind : m_architecture.kinds) {
            m_profile.kinds.push_back(layerOf(kind.name, decoderGraph(m_shape, m_expansion, kind), true));
            m_profile.kinds.back().detail.outputBytes +=
                passesContext ? stateBytes(m_expansion.batch * m_expansion.contextTokens, m_shape.hidden, m_expansion)
                              : 0;
        }
        requireKnownTargets();
        if (m_architecture.vision) {
            addVision(*m_architecture.vision);
        }
        if (m_architecture.encoderLayer) {
            addEncoder(*m_architecture.encoderLayer);
        }
        m_profile.body.insert(m_profile.body.end(), m_architecture.layers.begin(), m_architecture.layers.end());
        addTail();
        if (habits().maskTensor) {
            addMask();
        }
        finishProfile(m_profile, std::move(m_estimate), m_setup, m_pinned, diagnostics);
        if (!habits().training) {
            diagnostics.push_back(
                warning("training.mode",
                        "inference is one forward pass over each sequence, with no decoding. Its memory leaves out the "
                        "KV cache, which takes {} for each sequence, over all of a replica's devices.",
                        formatMemory(cacheBytesOf(m_architecture, m_expansion) / bytesPerGiB, Units::Physical)));
        }
        return std::move(m_profile);
    }

private:
    [[nodiscard]] const Habits& habits() const { return m_setup.habits; }

    [[nodiscard]] bool isFrozen(ModelPart part) const { return std::ranges::count(habits().frozen, part) > 0; }

    /// Only the decoder's and a text encoder's layers get adapters.
    [[nodiscard]] Expansion forPart(ModelPart part) const {
        Expansion expansion = m_expansion;
        expansion.frozen = isFrozen(part) || expansion.lora;
        expansion.lora.reset();
        return expansion;
    }

    [[nodiscard]] double stateBytes(std::int64_t tokens, std::int64_t width, const Expansion& expansion) const {
        return static_cast<double>(tokens) * static_cast<double>(width) * bytesOf(habits().type) / expansion.sizes.cp /
               (expansion.sequenceParallel ? expansion.sizes.tp : 1);
    }

    /// `passedOn` is by default the language model's hidden state.
    LayerKind layerOf(const std::string& name, Graph graph, bool body, std::optional<double> passedOn = {}) {
        const Job& job = m_estimate.job;
        if (graph.parameters() * (m_shape.layers + *m_shape.model.mtpLayers + 2) > 0x1p59) {
            refuse("model", "has more parameters than can be counted. Check its sizes.");
        }
        const PricedGraph& priced =
            m_estimate.graphs.emplace_back(name, withPins(std::move(graph), m_setup, m_pinned), job, body);
        const double state = stateBytes(m_expansion.batch * m_expansion.sequence,
                                        m_shape.hidden * *m_shape.model.residualStreams, m_expansion);
        LayerKind kind = layerKindOf(name, priced, priced.whole(), passedOn.value_or(state), job);
        kind.detail.sources = {{static_cast<int>(m_estimate.graphs.size()) - 1, priced.whole()}};
        return kind;
    }

    void requireKnownTargets() const {
        std::set<std::string> products;
        for (std::size_t graph = 1; graph < m_estimate.graphs.size() && habits().lora; ++graph) {
            for (const Operator& op : m_estimate.graphs[graph].graph.operators()) {
                if (isMatrixProduct(op.kind) && op.name.find("_lora_") == std::string::npos) {
                    products.insert(op.name);
                }
            }
        }
        if (const auto& lora = habits().lora;
            lora && !lora->targets.empty() &&
            std::ranges::none_of(lora->targets, [&](const std::string& target) { return products.contains(target); })) {
            refuse("training.lora.targets", "names no linear operator of this model. {}",
                   suggestion(lora->targets.front(), std::vector(products.begin(), products.end())));
        }
    }

    /// Makes a layer the last of those that stand before the decoder's, with what follows it.
    void addLastOfTower(LayerKind layer, const std::vector<LayerKind>& following, double passedOn) {
        for (const LayerKind& next : following) {
            appendLayer(layer, next, RecomputeMode::None);
        }
        layer.name = "last " + layer.name;
        layer.detail.outputBytes = passedOn;
        m_profile.body.back() = static_cast<int>(m_profile.kinds.size());
        m_profile.kinds.push_back(std::move(layer));
    }

    /// The context-parallel ranks share the images out. A tower that tp does not divide runs whole on each tp rank.
    [[nodiscard]] Expansion visionExpansion(const ModelShape& tower, ModelPart part) const {
        Expansion expansion = forPart(part);
        const std::int64_t images = std::max<std::int64_t>(1, m_expansion.batch * m_setup.imagesPerSample);
        expansion.batch = (images + expansion.sizes.cp - 1) / expansion.sizes.cp;
        expansion.sequence =
            std::int64_t{m_setup.imageTokens} * *m_shape.model.vision.value_or(VisionTower()).patchesPerToken;
        expansion.sizes.cp = 1;
        expansion.sequenceParallel = expansion.causal = expansion.dropout = false;
        expansion.replicated = tower.heads % expansion.sizes.tp != 0 || tower.ffnHidden % expansion.sizes.tp != 0;
        expansion.inputNeedsGradient = !forPart(ModelPart::Vision).frozen;
        expansion.documents = {};
        return expansion;
    }

    void addVision(const Tower& tower) {
        const Expansion expansion = visionExpansion(tower.shape, ModelPart::Vision);
        const double state = stateBytes(expansion.batch * expansion.sequence, tower.shape.hidden, expansion);
        const auto priced = [&](const std::string& name, Graph graph, bool body) {
            LayerKind layer = layerOf(name, std::move(graph), body, state);
            return m_setup.imagesPerSample > 0 ? layer : withoutWork(std::move(layer));
        };
        LayerKind head = priced("patch embedding", patchGraph(m_shape, tower.shape, expansion), false);
        std::vector<LayerKind> kinds;
        kinds.reserve(tower.kinds.size());
        for (const LayerSpec& kind : tower.kinds) {
            kinds.push_back(priced(kind.name, decoderGraph(tower.shape, expansion, kind), true));
        }
        const LayerKind projector =
            priced("projector",
                   projectorGraph(m_shape, tower.shape, visionExpansion(tower.shape, ModelPart::Projector)), false);
        const double passedOn = m_profile.kinds.front().detail.outputBytes;
        if (m_setup.splitsVision) {
            std::ranges::transform(tower.layers, std::back_inserter(m_profile.body),
                                   [&](int kind) { return kind + static_cast<int>(m_profile.kinds.size()); });
            m_profile.kinds.insert(m_profile.kinds.end(), kinds.begin(), kinds.end());
            addLastOfTower(kinds[tower.layers.back()], {projector, m_embedding}, passedOn);
        } else {
            for (const int kind : tower.layers) {
                appendLayer(head, kinds[kind], habits().towerMode);
            }
            appendLayer(head, projector, RecomputeMode::None);
            appendLayer(head, m_embedding, RecomputeMode::None);
            head.name = "vision tower and embedding";
            head.detail.outputBytes = passedOn;
        }
        m_profile.head = std::move(head);
    }

    void addEncoder(const LayerSpec& kind) {
        Expansion expansion = m_expansion;
        expansion.sequence = m_setup.encoderSequence;
        expansion.causal = false;
        expansion.documents = {};
        requireSequenceFits(m_shape, expansion, m_setup.layout);
        const double state = stateBytes(expansion.batch * expansion.sequence, m_shape.hidden, expansion);
        m_profile.body.insert(m_profile.body.end(), *m_shape.model.encoderLayers,
                              static_cast<int>(m_profile.kinds.size()));
        m_profile.kinds.push_back(layerOf(kind.name, decoderGraph(m_shape, expansion, kind), true, state));
        // The decoder's tokens are embedded on the first stage too, and travel along.
        m_profile.kinds.back().detail.outputBytes += m_embedding.detail.outputBytes;
        addLastOfTower(m_profile.kinds.back(),
                       {layerOf("encoder norm", encoderOutputGraph(m_shape, expansion), false, state)},
                       m_profile.kinds.back().detail.outputBytes);
    }

    void addTail() {
        const Model& model = m_shape.model;
        const bool predicts = *model.mtpLayers > 0 && habits().training;
        const TensorRole table =
            *model.tiedEmbeddings && m_endsShareRank ? TensorRole::SharedWeight : TensorRole::Weight;
        m_profile.tail = layerOf(
            "output layer",
            outputGraph(m_shape, forPart(*model.tiedEmbeddings ? ModelPart::Embedding : ModelPart::Output), table),
            false);
        if ((*model.tiedEmbeddings || predicts) && !m_endsShareRank) {
            m_estimate.tiedElements =
                m_embedding.detail.gradients.empty() ? 0 : m_embedding.detail.gradients.back().total();
        }
        if (predicts) {
            addPrediction();
        }
    }

    /// Each further token is predicted by a decoder layer between the model's own embedding and output layer.
    void addPrediction() {
        const Model& model = m_shape.model;
        const LayerKind lookUp =
            layerOf("prediction embedding",
                    embeddingGraph(m_shape, forPart(ModelPart::Embedding), TensorRole::SharedWeight), false);
        const LayerKind join = layerOf("prediction join", predictionGraph(m_shape, m_expansion), false);
        const LayerKind output = layerOf(
            "prediction output", outputGraph(m_shape, forPart(ModelPart::Output), TensorRole::SharedWeight), false);
        if (habits().predictionStage) {
            m_profile.predictionStage = *habits().predictionStage;
            m_profile.prediction.emplace(LayerKind{"prediction layers"}).modes[RecomputeMode::None].emplace();
            m_profile.prediction->detail.outputBytes = join.detail.outputBytes * (1 + *model.mtpLayers);
        }
        LayerKind& holder = m_profile.prediction ? *m_profile.prediction : *m_profile.tail;
        const bool needsTable = m_profile.prediction || (!m_endsShareRank && !*model.tiedEmbeddings);
        for (int depth = 0; depth < *model.mtpLayers; ++depth) {
            const auto append = [&](const LayerKind& layer, RecomputeMode mode) {
                appendLayer(holder, depth > 0 && *model.mtpRepeated ? withSharedWeights(layer) : layer, mode);
            };
            append(depth == 0 && needsTable ? m_embedding : lookUp, RecomputeMode::None);
            append(join, RecomputeMode::None);
            for (const int kind : m_architecture.predictionLayers) {
                append(m_profile.kinds[kind], habits().predictionMode);
            }
            appendLayer(*m_profile.tail, output, RecomputeMode::None);
        }
    }

    /// One byte for each pair of tokens, on the two stages that read the batch.
    void addMask() {
        const double gib = m_estimate.itemsPerMicrobatch * static_cast<double>(m_expansion.sequence) / bytesPerGiB;
        m_profile.head->staticMemory.other += gib;
        m_profile.tail->staticMemory.other += m_endsShareRank ? 0 : gib;
    }

    const Setup& m_setup;
    const Architecture& m_architecture;
    const ModelShape& m_shape;
    Estimate m_estimate;
    Expansion m_expansion;
    bool m_endsShareRank = false;
    std::vector<std::string> m_pinned;
    LayerKind m_embedding;
    LayerProfile m_profile;
};

} // namespace

LayerProfile transformerProfile(const Setup& setup, const Pricing& pricing, Diagnostics& diagnostics) {
    return TransformerAssembly(setup, pricing).assemble(diagnostics);
}

} // namespace bubblescope
