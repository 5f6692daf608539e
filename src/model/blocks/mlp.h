#pragma once

#include "model/blocks/block.h"

namespace bubblescope {

struct MlpNames {
    const char* gate;
    const char* up;
    const char* activation;
    const char* down;
};

/// `project(name, input, width, cut)` adds one of the MLP's matrices.
template <class Project>
int addMlpOf(LayerBuilder& layer, int input, std::int64_t width, const MlpNames& names, Module activationModule,
             const Project& project) {
    const bool gated = *layer.model.gatedMlp;
    const bool apart = gated && !layer.expansion.fusedProjections;
    const int gate = apart ? project(names.gate, input, width, MatrixCut::Columns) : 0;
    const int up = project(names.up, input, gated && !apart ? 2 * width : width, MatrixCut::Columns);
    Shape inner = layer.shapeOf(up);
    inner.back() = width;
    const int activated =
        apart ? layer.add(OpKind::GatedActivation, names.activation, {gate, up}, inner)
              : layer.add(gated ? OpKind::GatedActivation : OpKind::Activation, names.activation, {up}, inner);
    layer.graph.lastOperator().modules |= bitOf(activationModule);
    return project(names.down, activated, layer.shapeOf(input).back(), MatrixCut::Rows);
}

int addDenseMlp(LayerBuilder& layer, int input, std::int64_t width, const MlpNames& names);

} // namespace bubblescope
