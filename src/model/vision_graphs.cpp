#include "model/vision_graphs.h"

namespace bubblescope {

Graph patchGraph(const ModelShape& model, const ModelShape& tower, const Expansion& expansion) {
    const VisionTower& vision = *model.model.vision;
    LayerBuilder layer(tower, expansion);
    const int pixels = layer.asBoundary(
        layer.graph.addInput("pixels", layer.tokens(*vision.patchValues), expansion.type, TensorRole::Data));
    int state = layer.linear("patch_embedding", pixels, tower.hidden, MatrixCut::Whole);
    if (*vision.otherParameters > 0) {
        state = layer.add(OpKind::Add, "patch_positions", {state, layer.weight("weight", {*vision.otherParameters})},
                          layer.shapeOf(state));
        layer.graph.lastOperator().rule = ShardingRule::Tokenwise;
    }
    layer.asBoundary(state);
    return std::move(layer.graph);
}

Graph projectorGraph(const ModelShape& model, const ModelShape& tower, const Expansion& expansion) {
    const VisionTower& vision = *model.model.vision;
    LayerBuilder layer(tower, expansion);
    const int patches = layer.hiddenInput("tower_output");
    std::vector<std::int64_t> widths(vision.projector.begin(), vision.projector.end());
    if (widths.empty()) {
        widths = {tower.hidden * *vision.patchesPerToken};
    }
    widths.push_back(model.hidden);
    for (int copy = 0; copy < *vision.projectors; ++copy) {
        int state = layer.add(
            OpKind::Copy, "merge_patches", {patches},
            {expansion.batch, std::max<std::int64_t>(1, expansion.sequence / *vision.patchesPerToken), widths.front()});
        for (std::size_t step = 1; step < widths.size(); ++step) {
            state = step == 1 ? state : layer.add(OpKind::Activation, "projector_act", {state}, layer.shapeOf(state));
            state = layer.linear("projector_" + std::to_string(step), state, widths[step], MatrixCut::Whole,
                                 *vision.projectorBias);
        }
    }
    return std::move(layer.graph);
}

} // namespace bubblescope
