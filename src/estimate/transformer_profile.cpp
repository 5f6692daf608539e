#include "estimate/estimate.h"
#include "estimate/layer_costs.h"
#include "model/transformer.h"

#include <numeric>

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
        for (const auto& block : architecture.kinds[kind].blocks) {
            elements += block->cachedElements(expansion.sequence);
        }
    }
    return elements * bytesOf(expansion.type);
}

class TransformerAssembly {
public:
    TransformerAssembly(const Setup& setup, const Pricing& pricing)
        : m_setup(setup), m_architecture(std::get<Architecture>(setup.work)), m_shape(m_architecture.shape),
          m_estimate{Job(setup, pricing, dynamicRatioOf(m_shape, setup.sequence))},
          m_expansion{.batch = setup.microBatch,
                      .sequence = setup.sequence,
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
                      .expertPadding = habits().expertPadding} {
        requireSequenceFits(m_shape, m_expansion, setup.layout);
        const Placement& placement = setup.layout.placement();
        const int lastRank = placement.rankOfCell(placement.cellOfStage(placement.stages() - 1));
        m_endsShareRank = placement.kind() == PlacementKind::Bidirectional ||
                          placement.rankOfCell(placement.cellOfStage(0)) == lastRank;
    }

    LayerProfile assemble(Diagnostics& diagnostics) && {
        m_estimate.job.setLayers(m_shape.layers);
        m_estimate.graphs.reserve(8);
        m_estimate.itemsPerMicrobatch = static_cast<double>(m_expansion.batch * m_expansion.sequence);
        m_profile.head = layerOf("embedding", embeddingGraph(m_shape, m_expansion), false);
        for (const LayerSpec& kind : m_architecture.kinds) {
            m_profile.kinds.push_back(layerOf(kind.name, decoderGraph(m_shape, m_expansion, kind), true));
        }
        m_profile.body = m_architecture.layers;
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

    LayerKind layerOf(const std::string& name, Graph graph, bool body) {
        const Job& job = m_estimate.job;
        if (graph.parameters() * (m_shape.layers + *m_shape.model.mtpLayers + 2) > 0x1p59) {
            refuse("model", "has more parameters than can be counted. Check its sizes.");
        }
        const PricedGraph& priced =
            m_estimate.graphs.emplace_back(name, withPins(std::move(graph), m_setup, m_pinned), job, body);
        const double ranks = static_cast<double>(job.sizes.cp) * (m_expansion.sequenceParallel ? job.sizes.tp : 1);
        const double hiddenBytes =
            m_estimate.itemsPerMicrobatch * static_cast<double>(m_shape.hidden) * bytesOf(habits().type);
        LayerKind kind = layerKindOf(name, priced, priced.whole(), hiddenBytes / ranks, job);
        kind.detail.sources = {{static_cast<int>(m_estimate.graphs.size()) - 1, priced.whole()}};
        return kind;
    }

    void addTail() {
        const Model& model = m_shape.model;
        const bool predicts = *model.mtpLayers > 0 && habits().training;
        const TensorRole table =
            *model.tiedEmbeddings && m_endsShareRank ? TensorRole::SharedWeight : TensorRole::Weight;
        m_profile.tail = layerOf("output layer", outputGraph(m_shape, m_expansion, table), false);
        if ((*model.tiedEmbeddings || predicts) && !m_endsShareRank) {
            m_estimate.tiedElements = m_profile.head->detail.gradients.back().total();
        }
        if (predicts) {
            addPrediction();
        }
    }

    /// Each further token is predicted by a decoder layer between the model's own embedding and output layer.
    void addPrediction() {
        const Model& model = m_shape.model;
        const LayerKind lookUp =
            layerOf("prediction embedding", embeddingGraph(m_shape, m_expansion, TensorRole::SharedWeight), false);
        const LayerKind join = layerOf("prediction join", predictionGraph(m_shape, m_expansion), false);
        const LayerKind output =
            layerOf("prediction output", outputGraph(m_shape, m_expansion, TensorRole::SharedWeight), false);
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
            append(depth == 0 && needsTable ? *m_profile.head : lookUp, RecomputeMode::None);
            append(join, RecomputeMode::None);
            append(m_profile.kinds[m_profile.body.back()], habits().predictionMode);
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
    LayerProfile m_profile;
};

} // namespace

LayerProfile transformerProfile(const Setup& setup, const Pricing& pricing, Diagnostics& diagnostics) {
    return TransformerAssembly(setup, pricing).assemble(diagnostics);
}

} // namespace bubblescope
