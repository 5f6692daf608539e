#pragma once

#include "model/huggingface/model_config.h"
#include "scenario/patch.h"

namespace bubblescope {

/// A table's entry is a formula if it is text, and else its own value. In a formula, `i` is the layer.
Json familyValue(const Json& entry, const ModelConfig& config, const Patch& patch, int layer = 0);

/// Sets a dotted key under `model` from each formula of a family's table. Names that start with "model." are the keys
/// that are set so far, and the others are the config's.
void applyFormulas(const ConfigValue& formulas, std::string_view prefix, const ModelConfig& config, Patch& patch);

/// Sets model.layer_blocks, model.mtp_blocks and model.blocks from the family's formulas, or else from the config's
/// list of full and windowed layers.
void readLayerBlocks(const ModelConfig& config, int layers, Patch& patch);

/// Stops the figures for each key that changes the shape in a way that the family's entry does not follow.
void noteUnfollowedKeys(const ModelConfig& config, Patch& patch);

} // namespace bubblescope
