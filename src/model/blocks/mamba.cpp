#include "model/blocks/linear_mixer.h"

namespace bubblescope {
namespace {

/// Gu and Dao, arXiv 2312.00752. Its recurrence runs on the vector units.
class Mamba1Block : public LinearMixer {
public:
    Mamba1Block(const ModelShape& shape, const BlockSpec& spec)
        : LinearMixer(spec.width.value_or(2 * shape.hidden), spec.width.value_or(2 * shape.hidden)), m_spec(spec),
          m_width(spec.width.value_or(2 * shape.hidden)), m_state(spec.state.value_or(16)),
          m_rank(spec.rank.value_or((shape.hidden + 15) / 16)) {}

    [[nodiscard]] std::string_view adjective() const override { return "Mamba-1"; }

    int build(LayerBuilder& layer, int input) const override {
        const bool bias = m_spec.bias.value_or(false);
        const int gate = layer.linear("mixer_gate", input, m_width, MatrixCut::Columns, bias);
        const int values =
            addConvolution(layer, layer.linear("mixer_in", input, m_width, MatrixCut::Columns, bias),
                           m_width * (m_spec.kernel.value_or(4) + (m_spec.kernelBias.value_or(true) ? 1 : 0)));
        int selection = layer.linear("selection", values, m_rank + 2 * m_state, MatrixCut::Rows);
        layer.graph.tensor(selection).pinned = Sharding::replicated(3);
        selection = m_spec.norm.value_or(false) ? layer.norm("selection_norm", selection, NormKind::Rms) : selection;
        const int steps = layer.linear("time_step", layer.split("selection_split", selection, {m_rank, 2 * m_state}),
                                       m_width, MatrixCut::Columns, true);
        // For each element of the state: its decay, its input, their sum, and its share of the result.
        const double flops = 9.0 * static_cast<double>(m_width * m_state);
        const int scanned =
            addScan(layer, OpKind::Recurrence,
                    {acrossSequence(layer, "values_exchange", values), acrossSequence(layer, "steps_exchange", steps),
                     layer.weight("weight", {m_width * (m_state + 1)})},
                    m_width, flops);
        const int gated = layer.add(OpKind::Product, "mixer_gated", {backToTokens(layer, scanned, m_width), gate},
                                    layer.tokens(m_width));
        return layer.linear("mixer_out", gated, layer.shape.hidden, MatrixCut::Rows, bias);
    }

private:
    BlockSpec m_spec;
    std::int64_t m_width;
    std::int64_t m_state;
    std::int64_t m_rank;
};

/// Dao and Gu, arXiv 2405.21060. Its convolution, scan and gate are one kernel.
class Mamba2Block : public LinearMixer {
public:
    Mamba2Block(const ModelShape& shape, const BlockSpec& spec)
        : LinearMixer(headsOf(shape, spec), spec.groups.value_or(8)), m_spec(spec), m_heads(headsOf(shape, spec)),
          m_width(m_heads * spec.headDim.value_or(64)) {}

    [[nodiscard]] std::string_view adjective() const override { return "Mamba-2"; }

    int build(LayerBuilder& layer, int input) const override {
        const std::int64_t state = m_spec.state.value_or(128);
        const std::int64_t selection = m_spec.groups.value_or(8) * state;
        const bool bias = m_spec.bias.value_or(false);
        const int projected =
            layer.linear("mixer_in", input, 2 * m_width + 2 * selection + m_heads, MatrixCut::Columns, bias);
        const std::int64_t taps = m_spec.kernel.value_or(4) + (m_spec.kernelBias.value_or(true) ? 1 : 0);
        // Within a chunk: its scores and their product with the values. Between chunks: into the state and out of it.
        const double flops = 2.0 * m_spec.chunk.value_or(128) * static_cast<double>(selection + m_width) +
                             4 * static_cast<double>(m_width) * static_cast<double>(state);
        int result = addScan(layer, OpKind::Scan,
                             {acrossSequence(layer, "mixer_exchange", projected),
                              layer.weight("weight", {taps * (m_width + 2 * selection) + 3 * m_heads})},
                             m_width, flops);
        layer.graph.lastOperator().savesOutput = layer.graph.lastOperator().savesInputs;
        result = backToTokens(layer, result, m_width);
        if (m_spec.norm.value_or(true)) {
            result = layer.cutNorm("mixer_out_norm",
                                   layer.add(OpKind::Copy, "mixer_gated", {result}, layer.tokens(m_width)), {m_width});
        }
        return layer.linear("mixer_out", result, layer.shape.hidden, MatrixCut::Rows, bias);
    }

private:
    static std::int64_t headsOf(const ModelShape& shape, const BlockSpec& spec) {
        return spec.heads.value_or(std::max<std::int64_t>(1, 2 * shape.hidden / spec.headDim.value_or(64)));
    }

    BlockSpec m_spec;
    std::int64_t m_heads;
    std::int64_t m_width;
};

} // namespace

BlockKind mamba1Blocks() {
    return kindOfBlock<Mamba1Block>("mamba1");
}

BlockKind mamba2Blocks() {
    return kindOfBlock<Mamba2Block>("mamba2");
}

} // namespace bubblescope
