#include "model/blocks/linear_mixer.h"

#include <fmt/format.h>

namespace bubblescope {

void LinearMixer::checkDivisible(const ParallelSizes& sizes, Diagnostics& /*diagnostics*/) const {
    requireDivisor("parallel.tp", sizes.tp, m_groups, fmt::format("count of {} groups", adjective()));
    requireDivisor("parallel.tp", sizes.tp, m_heads, fmt::format("count of {} heads", adjective()));
    requireDivisor("parallel.cp", sizes.cp, m_heads / sizes.tp,
                   fmt::format("count of {} heads on a tp rank", adjective()));
}

Shape LinearMixer::wholeSequence(const LayerBuilder& layer, std::int64_t width) {
    const ParallelSizes& sizes = layer.expansion.sizes;
    const std::int64_t ranks = std::int64_t{sizes.tp} * sizes.cp;
    return {layer.expansion.batch, layer.expansion.sequence, (width + ranks - 1) / ranks * sizes.tp};
}

int LinearMixer::acrossSequence(LayerBuilder& layer, const char* name, int input) {
    return layer.expansion.sizes.cp == 1 ? input
                                         : layer.exchange(name, Exchange::ContextAllToAll, input,
                                                          wholeSequence(layer, layer.shapeOf(input).back()));
}

int LinearMixer::backToTokens(LayerBuilder& layer, int input, std::int64_t width) {
    return layer.expansion.sizes.cp == 1
               ? input
               : layer.exchange("mixer_return", Exchange::ContextAllToAll, input, layer.tokens(width));
}

int LinearMixer::addConvolution(LayerBuilder& layer, int input, std::int64_t parameters) {
    return layer.add(OpKind::Activation, "convolution", {input, layer.weight("weight", {parameters})},
                     layer.shapeOf(input));
}

int LinearMixer::addScan(LayerBuilder& layer, OpKind kind, std::initializer_list<int> inputs, std::int64_t width,
                         double flops) {
    const int result = layer.add(kind, "scan", inputs, wholeSequence(layer, width));
    layer.graph.lastOperator().flopsPerResult = flops / static_cast<double>(width);
    return result;
}

} // namespace bubblescope
