#include "model/blocks/block.h"

namespace bubblescope {
namespace {

/// Two matrices through a narrow width, which every tp rank holds whole.
class BottleneckBlock : public LayerBlock {
public:
    BottleneckBlock(const ModelShape& /*shape*/, const BlockSpec& spec)
        : m_rank(requiredSize(spec, spec.rank, "rank")) {}

    [[nodiscard]] std::string_view place() const override { return "bottleneck"; }
    [[nodiscard]] std::string_view adjective() const override { return ""; }
    [[nodiscard]] bool isMeasured() const override { return true; }
    void checkDivisible(const ParallelSizes& /*sizes*/, Diagnostics& /*diagnostics*/) const override {}

    int build(LayerBuilder& layer, int input) const override {
        return layer.linear("bottleneck_up", layer.linear("bottleneck_down", input, m_rank, MatrixCut::Whole),
                            layer.shape.hidden, MatrixCut::Whole);
    }

private:
    std::int64_t m_rank;
};

/// Gemma's table for each layer. A token's row, with a projection of its first embedding, gates a narrow path.
class LayerEmbeddingBlock : public LayerBlock {
public:
    LayerEmbeddingBlock(const ModelShape& shape, const BlockSpec& spec)
        : m_rank(requiredSize(spec, spec.rank, "rank")), m_rows(spec.rows.value_or(shape.vocab)) {}

    [[nodiscard]] std::string_view place() const override { return "table"; }
    [[nodiscard]] std::string_view adjective() const override { return "own-table"; }
    void checkDivisible(const ParallelSizes& sizes, Diagnostics& /*diagnostics*/) const override {
        requireDivisor("parallel.tp", sizes.tp, m_rows, "rows in a layer's table");
    }

    int build(LayerBuilder& layer, int input) const override {
        const int ids = layer.tokenInput("token_ids");
        const int table = layer.weight("weight", {m_rows, m_rank});
        layer.graph.tensor(table).pinned = Sharding::cutAlong(0, 2);
        const int row = layer.asResidual(layer.add(OpKind::Embedding, "table", {ids, table}, layer.tokens(m_rank)));
        const int both = layer.linear("table_gate", input, 2 * m_rank, MatrixCut::Whole);
        return layer.linear("table_up",
                            layer.add(OpKind::GatedActivation, "table_act", {both, row}, layer.tokens(m_rank)),
                            layer.shape.hidden, MatrixCut::Whole);
    }

private:
    std::int64_t m_rank;
    std::int64_t m_rows;
};

} // namespace

BlockKind bottleneckBlocks() {
    return kindOfBlock<BottleneckBlock>("bottleneck");
}

BlockKind layerEmbeddingBlocks() {
    return kindOfBlock<LayerEmbeddingBlock>("layer-embedding");
}

} // namespace bubblescope
