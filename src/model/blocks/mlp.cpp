#include "model/blocks/mlp.h"

namespace bubblescope {
namespace {

class MlpBlock : public LayerBlock {
public:
    MlpBlock(const ModelShape& shape, const BlockSpec& spec) : m_width(spec.width.value_or(shape.ffnHidden)) {}

    [[nodiscard]] bool isMeasured() const override { return true; }

    [[nodiscard]] std::string_view place() const override { return "mlp"; }
    [[nodiscard]] std::string_view adjective() const override { return "dense"; }

    int build(LayerBuilder& layer, int input) const override {
        layer.modules = bitOf(Module::Mlp);
        const int result = addDenseMlp(layer, input, m_width, {"mlp_gate", "mlp_up", "mlp_act", "mlp_down"});
        layer.modules = 0;
        return result;
    }

    void checkDivisible(const ParallelSizes& sizes, Diagnostics& /*diagnostics*/) const override {
        requireDivisor("parallel.tp", sizes.tp, m_width, "MLP width");
    }

private:
    std::int64_t m_width;
};

} // namespace

int addDenseMlp(LayerBuilder& layer, int input, std::int64_t width, const MlpNames& names) {
    return addMlpOf(layer, input, width, names, Module::MlpActivation,
                    [&](const char* name, int from, std::int64_t columns, MatrixCut cut) {
                        return layer.linear(name, from, columns, cut, *layer.model.mlpBias);
                    });
}

BlockKind mlpBlocks() {
    return kindOfBlock<MlpBlock>("mlp");
}

} // namespace bubblescope
