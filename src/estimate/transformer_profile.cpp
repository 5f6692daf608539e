#include "estimate/estimate.h"
#include "estimate/layer_costs.h"
#include "model/transformer.h"

#include <numeric>

namespace bubblescope {
namespace {

int sequenceOf(const Scenario& scenario) {
    if (!scenario.training.seqLen) {
        refuse("training.seq_len", "is missing. Give the tokens in a training sequence, such as 4096.");
    }
    return *scenario.training.seqLen;
}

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
        static_cast<double>(expansion.sequence) * *shape.model.topK * sizes.expertTp > 0x1p53) {
        refuse("model.top_k", "seq_len x top_k x expert_tp is past the limit of 2^53. Lower one of them.");
    }
}

/// The keys and values of one sequence in all layers, in bytes.
double cacheBytesOf(const ModelShape& shape, const Expansion& expansion) {
    const auto& mla = shape.model.mla;
    const auto width =
        static_cast<double>(mla ? *mla->kvLoraRank + *mla->qkRopeHeadDim : 2 * shape.kvHeads * shape.headDim);
    const std::int64_t window = std::min<std::int64_t>(*shape.model.slidingWindow, expansion.sequence);
    double tokens = 0;
    for (const LayerVariant variant : shape.variants()) {
        tokens += static_cast<double>(variant.windowed ? window : expansion.sequence);
    }
    return tokens * width * bytesOf(expansion.type);
}

std::string variantName(LayerVariant variant) {
    return fmt::format("{}{} layer", variant.windowed ? "windowed " : "", variant.experts ? "expert" : "dense");
}

class TransformerAssembly {
public:
    TransformerAssembly(const Scenario& scenario, const Layout& layout, const Constants& constants,
                        const ModelShape& shape)
        : m_scenario(scenario), m_shape(shape),
          m_estimate{Job(scenario, layout, constants, shape.isClassic(), dynamicRatioOf(shape, sequenceOf(scenario)))},
          m_expansion{.batch = *scenario.training.microBatch,
                      .sequence = sequenceOf(scenario),
                      .sizes = m_estimate.job.sizes,
                      .type = habits().type,
                      .sequenceParallel = *scenario.parallel.sequenceParallel,
                      .contextMode = *scenario.training.cpMode,
                      .flashAttention = *scenario.training.flashAttention,
                      .dropout = habits().dropout,
                      .fusedProjections = habits().fusedProjections,
                      .paddedVocabulary = true,
                      .withLoss = habits().training} {
        requireSequenceFits(shape, m_expansion, layout);
        const Placement& placement = layout.placement();
        const int lastRank = placement.rankOfCell(placement.cellOfStage(placement.stages() - 1));
        m_endsShareRank = placement.kind() == PlacementKind::Bidirectional ||
                          placement.rankOfCell(placement.cellOfStage(0)) == lastRank;
    }

    LayerProfile assemble(Diagnostics& diagnostics) && {
        m_estimate.job.setLayers(m_shape.layers);
        m_estimate.graphs.reserve(8);
        m_estimate.itemsPerMicrobatch = static_cast<double>(m_expansion.batch * m_expansion.sequence);
        m_profile.head = layerOf("embedding", embeddingGraph(m_shape, m_expansion), false);
        addBody();
        addTail();
        finishProfile(m_profile, std::move(m_estimate), m_scenario, m_pinned, diagnostics);
        if (!habits().training) {
            diagnostics.push_back(
                warning("training.mode",
                        "inference is one forward pass over each sequence, with no decoding. Its memory leaves out the "
                        "KV cache, which takes {} for each sequence, over all of a replica's devices.",
                        formatMemory(cacheBytesOf(m_shape, m_expansion) / bytesPerGiB, Units::Physical)));
        }
        return std::move(m_profile);
    }

private:
    [[nodiscard]] const Habits& habits() const { return m_estimate.job.habits; }

    LayerKind layerOf(const std::string& name, Graph graph, bool body) {
        const Job& job = m_estimate.job;
        if (graph.parameters() * (m_shape.layers + *m_shape.model.mtpLayers + 2) > 0x1p59) {
            refuse("model", "has more parameters than can be counted. Check its sizes.");
        }
        const PricedGraph& priced =
            m_estimate.graphs.emplace_back(name, withPins(std::move(graph), m_scenario, m_pinned), job, body);
        const double ranks = static_cast<double>(job.sizes.cp) * (m_expansion.sequenceParallel ? job.sizes.tp : 1);
        const double hiddenBytes =
            m_estimate.itemsPerMicrobatch * static_cast<double>(m_shape.hidden) * bytesOf(habits().type);
        return layerKindOf(name, priced, priced.whole(), hiddenBytes / ranks, job);
    }

    void addBody() {
        std::vector<LayerVariant> known;
        m_profile.body.reserve(m_shape.layers);
        for (const LayerVariant variant : m_shape.variants()) {
            const auto kind = std::ranges::find(known, variant) - known.begin();
            if (kind == std::ssize(known)) {
                known.push_back(variant);
                m_profile.kinds.push_back(
                    layerOf(variantName(variant), decoderGraph(m_shape, m_expansion, variant), true));
            }
            m_profile.body.push_back(static_cast<int>(kind));
        }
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
        if (!predicts) {
            return;
        }
        // Each further token is predicted by a decoder layer between the model's own embedding and output layer.
        const bool needsTable = !m_endsShareRank && !*model.tiedEmbeddings;
        const LayerKind lookUp =
            layerOf("prediction embedding", embeddingGraph(m_shape, m_expansion, TensorRole::SharedWeight), false);
        const LayerKind join = layerOf("prediction join", predictionGraph(m_shape, m_expansion), false);
        const LayerKind output =
            layerOf("prediction output", outputGraph(m_shape, m_expansion, TensorRole::SharedWeight), false);
        const RecomputePolicy policy = *m_scenario.training.recompute;
        const RecomputeMode repeated = policy == RecomputePolicy::Full ? RecomputeMode::Full : RecomputeMode::Select;
        for (int depth = 0; depth < *model.mtpLayers; ++depth) {
            appendLayer(*m_profile.tail, depth == 0 && needsTable ? *m_profile.head : lookUp, RecomputeMode::None);
            appendLayer(*m_profile.tail, join, RecomputeMode::None);
            appendLayer(*m_profile.tail, m_profile.kinds[m_profile.body.back()],
                        policy == RecomputePolicy::None ? RecomputeMode::None : repeated);
            appendLayer(*m_profile.tail, output, RecomputeMode::None);
        }
    }

    const Scenario& m_scenario;
    const ModelShape& m_shape;
    Estimate m_estimate;
    Expansion m_expansion;
    bool m_endsShareRank = false;
    std::vector<std::string> m_pinned;
    LayerProfile m_profile;
};

} // namespace

LayerProfile transformerProfile(const Scenario& scenario, const Layout& layout, const Constants& constants,
                                Diagnostics& diagnostics) {
    const ModelShape shape(*scenario.model);
    shape.requireDivisibleBy(sizesOf(scenario, layout), diagnostics);
    return TransformerAssembly(scenario, layout, constants, shape).assemble(diagnostics);
}

} // namespace bubblescope
