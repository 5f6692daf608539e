#pragma once

#include "model/blocks/block.h"

namespace bubblescope {

/// A mixer whose work grows only as the sequence does. Its heads are cut over the tp ranks, and context parallelism
/// trades a part of the sequence for a part of the heads around its core.
class LinearMixer : public LayerBlock {
public:
    [[nodiscard]] std::string_view place() const override { return "mixer"; }
    void checkDivisible(const ParallelSizes& sizes, Diagnostics& diagnostics) const override;

protected:
    /// `heads` are shared out over tp x cp, and `groups` over tp.
    LinearMixer(std::int64_t heads, std::int64_t groups) : m_heads(heads), m_groups(groups) {}

    /// From each rank's part of the sequence to its part of the width, and back.
    static int acrossSequence(LayerBuilder& layer, const char* name, int input);
    static int backToTokens(LayerBuilder& layer, int input, std::int64_t width);
    /// [batch, sequence, width] between those two.
    static Shape wholeSequence(const LayerBuilder& layer, std::int64_t width);

    /// A causal convolution of each channel by itself, with its activation.
    static int addConvolution(LayerBuilder& layer, int input, std::int64_t parameters);
    /// `flops` are for one token.
    static int addScan(LayerBuilder& layer, OpKind kind, std::initializer_list<int> inputs, std::int64_t width,
                       double flops);

private:
    std::int64_t m_heads;
    std::int64_t m_groups;
};

} // namespace bubblescope
