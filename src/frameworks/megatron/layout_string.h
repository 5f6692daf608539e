#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// Megatron-LM's --pipeline-model-parallel-layout: E is the embedding, t a decoder layer, m a multi-token-prediction
// layer and L the loss; | parts the stages.
namespace bubblescope {

/// Each stage's letters, with the repeats written out. Refuses a malformed string, or one past the limits.
std::vector<std::string> layoutStages(std::string_view layout);

/// A short layout string for these decoder layers by stage.
std::string layoutString(std::span<const int> layersByStage, int mtpLayers, std::optional<int> mtpStage = {});

/// The items of a Python list expression of zeros and ones, such as ([0]*3+[1]*58), which --moe-layer-freq takes.
/// Refuses a malformed one.
std::vector<bool> layerPattern(std::string_view expression);

} // namespace bubblescope
