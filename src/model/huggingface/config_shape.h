#pragma once

#include "model/huggingface/model_config.h"
#include "scenario/patch.h"

namespace bubblescope {

ConfigValue layerCountOf(const ModelConfig& config);
ConfigValue hiddenSizeOf(const ModelConfig& config);

/// Fills the `model` section. With a layer count and a hidden size the config replaces an earlier model; otherwise
/// only the sizes that it gives are laid over it.
void readModelShape(const ModelConfig& config, Patch& patch);

/// Sets model.dense_layers and model.dense_layer_indices from one flag a layer.
void setDenseLayers(const std::vector<bool>& isDense, const ConfigValue& from, Patch& patch);

} // namespace bubblescope
