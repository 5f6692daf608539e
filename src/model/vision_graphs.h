#pragma once

#include "model/layer_builder.h"

namespace bubblescope {

// What stands before and after a vision tower's layers. The expansion's batch counts images, and its sequence patches.

/// From pixels to the tower's hidden state.
Graph patchGraph(const ModelShape& model, const ModelShape& tower, const Expansion& expansion);

/// From there to tokens of the language model.
Graph projectorGraph(const ModelShape& model, const ModelShape& tower, const Expansion& expansion);

} // namespace bubblescope
