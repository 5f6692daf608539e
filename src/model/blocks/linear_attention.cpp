#include "model/blocks/linear_mixer.h"

namespace bubblescope {
namespace {

constexpr std::int64_t deltaChunk = 64;

/// Gated DeltaNet (arXiv 2412.06464), and KDA (arXiv 2510.26692), which decays each channel by itself and makes its
/// decay and its gate through a narrow width.
class DeltaRuleBlock : public LinearMixer {
public:
    DeltaRuleBlock(const ModelShape& /*shape*/, const BlockSpec& spec)
        : LinearMixer(keyHeadsOf(spec), keyHeadsOf(spec)), m_byChannel(spec.kind == "kda"),
          m_heads(requiredSize(spec, spec.heads, "heads")), m_keyHeads(keyHeadsOf(spec)),
          m_keyWidth(spec.headDim.value_or(128)), m_valueWidth(spec.valueHeadDim.value_or(m_keyWidth)),
          m_kernel(spec.kernel.value_or(4)) {
        requireDivisor("model.blocks", static_cast<int>(m_keyHeads), m_heads, "count of value heads");
    }

    [[nodiscard]] std::string_view adjective() const override { return m_byChannel ? "KDA" : "DeltaNet"; }

    int build(LayerBuilder& layer, int input) const override {
        const std::int64_t values = m_heads * m_valueWidth;
        const std::int64_t mixed = 2 * m_keyHeads * m_keyWidth + values;
        const auto project = [&](const std::string& name, std::int64_t width) {
            const int from = m_byChannel ? layer.linear(name + "_down", input, m_keyWidth, MatrixCut::Whole) : input;
            return layer.linear(name, from, width, MatrixCut::Columns);
        };
        const int projected = layer.linear("mixer_in", input, mixed, MatrixCut::Columns);
        const int gate = project("mixer_gate", values);
        const std::int64_t decays = m_byChannel ? m_heads * m_keyWidth : m_heads;
        const int decay = acrossSequence(layer, "decay_exchange", project("decay", decays));
        const int strength =
            acrossSequence(layer, "strength_exchange", layer.linear("strength", input, m_heads, MatrixCut::Columns));
        const int convolved =
            addConvolution(layer, acrossSequence(layer, "mixer_exchange", projected), m_kernel * mixed);
        // Queries and keys are normalised and repeated for each value head. Each chunk's solved triangle is kept too.
        const int prepared =
            layer.add(OpKind::Activation, "chunk_solve", {convolved},
                      wholeSequence(layer, m_heads * (2 * m_keyWidth + deltaChunk * (m_byChannel ? 2 : 1)) + values));
        const double flops = 8 * static_cast<double>(values * m_keyWidth);
        const int scanned =
            addScan(layer, OpKind::Scan, {prepared, decay, strength, layer.weight("weight", {m_heads + decays})},
                    values, flops);
        const int normalised =
            layer.norm("mixer_out_norm", layer.intoHeads("mixer_heads", backToTokens(layer, scanned, values), m_heads),
                       NormKind::Rms);
        // The norm and the gate are one kernel, which makes the normalised values again.
        layer.graph.tensor(normalised).storage =
            layer.graph.tensor(layer.graph.inputsOf(layer.graph.lastOperator())[0]).storage;
        const int gated =
            layer.add(OpKind::Product, "mixer_gated",
                      {layer.reshape("merged_heads", normalised, layer.tokens(values)), gate}, layer.tokens(values));
        return layer.linear("mixer_out", gated, layer.shape.hidden, MatrixCut::Rows);
    }

private:
    static std::int64_t keyHeadsOf(const BlockSpec& spec) {
        return spec.kvHeads.value_or(requiredSize(spec, spec.heads, "heads"));
    }

    bool m_byChannel;
    std::int64_t m_heads;
    std::int64_t m_keyHeads;
    std::int64_t m_keyWidth;
    std::int64_t m_valueWidth;
    std::int64_t m_kernel;
};

/// Lightning attention (arXiv 2401.04658): plain attention inside a chunk, and a decaying state between chunks.
class LightningBlock : public LinearMixer {
public:
    LightningBlock(const ModelShape& shape, const BlockSpec& spec)
        : LinearMixer(spec.heads.value_or(shape.heads), spec.heads.value_or(shape.heads)),
          m_headWidth(spec.headDim.value_or(shape.headDim)), m_width(m_headWidth * spec.heads.value_or(shape.heads)),
          m_chunk(spec.chunk.value_or(256)) {}

    [[nodiscard]] std::string_view adjective() const override { return "lightning-attention"; }

    int build(LayerBuilder& layer, int input) const override {
        const int projected = layer.linear("mixer_in", input, 3 * m_width, MatrixCut::Columns);
        const int activated = layer.add(OpKind::Activation, "mixer_act", {projected}, layer.shapeOf(projected));
        const double flops = 4 * static_cast<double>(m_width * (m_chunk + m_headWidth));
        const int scanned = backToTokens(
            layer, addScan(layer, OpKind::Scan, {acrossSequence(layer, "mixer_exchange", activated)}, m_width, flops),
            m_width);
        const int normalised = layer.cutNorm("mixer_out_norm", scanned, {m_width});
        const int gated = layer.add(OpKind::Product, "mixer_gated",
                                    {normalised, layer.linear("mixer_gate", input, m_width, MatrixCut::Columns)},
                                    layer.tokens(m_width));
        return layer.linear("mixer_out", gated, layer.shape.hidden, MatrixCut::Rows);
    }

private:
    std::int64_t m_headWidth;
    std::int64_t m_width;
    std::int64_t m_chunk;
};

} // namespace

BlockKind deltaNetBlocks() {
    return kindOfBlock<DeltaRuleBlock>("deltanet");
}

BlockKind kdaBlocks() {
    return kindOfBlock<DeltaRuleBlock>("kda");
}

BlockKind lightningBlocks() {
    return kindOfBlock<LightningBlock>("lightning");
}

} // namespace bubblescope
