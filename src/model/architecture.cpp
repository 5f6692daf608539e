#include "model/architecture.h"

#include <algorithm>

namespace bubblescope {
namespace {

LayerSpec specOf(const ModelShape& shape, std::span<const BlockKind> blocks, const std::vector<int>& variants) {
    LayerSpec spec;
    for (std::size_t index = 0; index < blocks.size(); ++index) {
        if (variants[index] != 0) {
            const std::string_view adjective =
                spec.blocks.emplace_back(blocks[index].make(shape, variants[index]))->adjective();
            spec.name.append(adjective).append(adjective.empty() ? "" : " ");
        }
    }
    spec.name += "layer";
    return spec;
}

} // namespace

Architecture::Architecture(const Model& model, std::span<const BlockKind> blocks) : shape(model) {
    std::vector<std::vector<int>> known;
    std::vector<int> variants(blocks.size());
    layers.reserve(shape.layers);
    for (int layer = 0; layer < shape.layers; ++layer) {
        std::ranges::transform(blocks, variants.begin(),
                               [&](const BlockKind& kind) { return kind.variantIn(shape, layer); });
        layers.push_back(static_cast<int>(std::ranges::find(known, variants) - known.begin()));
        if (layers.back() == std::ssize(known)) {
            known.push_back(variants);
            kinds.push_back(specOf(shape, blocks, variants));
        }
    }
}

void Architecture::checkDivisible(const ParallelSizes& sizes, Diagnostics& diagnostics) const {
    for (const LayerSpec& kind : kinds) {
        for (const auto& block : kind.blocks) {
            block->checkDivisible(sizes, diagnostics);
        }
    }
    if (*shape.model.experts == 0 && sizes.ep > 1) {
        refuse("parallel.ep", "is {}, but the model has no experts. Set it to 1.", sizes.ep);
    }
}

} // namespace bubblescope
