#include "model/blocks/linear_mixer.h"

namespace bubblescope {
namespace {

/// LFM2's mixer: a short convolution between two gates. Context parallelism passes on only a few tokens for it.
class ShortConvolutionBlock : public LinearMixer {
public:
    ShortConvolutionBlock(const ModelShape& shape, const BlockSpec& spec)
        : LinearMixer(shape.hidden, shape.hidden), m_kernel(spec.kernel.value_or(3)),
          m_bias(spec.bias.value_or(false)) {}

    [[nodiscard]] std::string_view adjective() const override { return "convolution"; }

    int build(LayerBuilder& layer, int input) const override {
        const std::int64_t width = layer.shape.hidden;
        const int projected = layer.linear("mixer_in", input, 3 * width, MatrixCut::Columns, m_bias);
        const int gated = layer.add(OpKind::GatedActivation, "input_gate", {projected}, layer.tokens(width));
        const int convolved = addConvolution(layer, gated, width * (m_kernel + (m_bias ? 1 : 0)));
        return layer.linear("mixer_out",
                            layer.add(OpKind::Product, "output_gate", {convolved, gated}, layer.tokens(width)), width,
                            MatrixCut::Rows, m_bias);
    }

private:
    std::int64_t m_kernel;
    bool m_bias;
};

} // namespace

BlockKind shortConvolutionBlocks() {
    return kindOfBlock<ShortConvolutionBlock>("convolution");
}

} // namespace bubblescope
