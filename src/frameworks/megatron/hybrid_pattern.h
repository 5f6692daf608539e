#pragma once

#include "frameworks/export_dialect.h"
#include "frameworks/megatron/megatron_args.h"
#include "scenario/patch.h"

namespace bubblescope {

// Megatron-LM's hybrid models have one block in each layer, and one letter for each in --hybrid-layer-pattern. A bar
// ends a stage, and a slash starts a multi-token prediction.

ConfigValue hybridPatternOf(const MegatronArgs& args);

/// The layers of each stage; empty for a pattern without bars.
std::vector<int> hybridStages(const MegatronArgs& args);

/// Sets the layers' blocks and their sizes, from the pattern or from the flags that vary a GPT model's attention.
void readMegatronBlocks(const MegatronArgs& args, Patch& patch);

/// A letter for each layer; empty unless the model is such a hybrid.
std::string hybridLettersOf(const Model& model);

/// With bars if `stages` is not empty.
std::string hybridPatternText(const Model& model, std::span<const int> stages);

/// The flags for those blocks that are no plain attention or MLP.
Topic megatronBlockFlags(const Model& model);

} // namespace bubblescope
