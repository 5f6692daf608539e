#include "graph/graph_layers.h"

namespace bubblescope {

std::vector<GraphLayer> layersOfGraph(const Graph& graph) {
    const auto operators = static_cast<int>(graph.operators().size());
    std::vector<GraphLayer> layers;
    for (int index = 0; index < operators; ++index) {
        const OpKind kind = graph.operators()[index].kind;
        if (!isMatrixProduct(kind) && kind != OpKind::Attention && kind != OpKind::Embedding) {
            continue;
        }
        if (!layers.empty()) {
            layers.back().range.end = index;
        }
        layers.push_back({{layers.empty() ? 0 : index, operators}, index});
    }
    return layers.empty() ? std::vector<GraphLayer>{{{0, operators}, operators - 1}} : layers;
}

} // namespace bubblescope
