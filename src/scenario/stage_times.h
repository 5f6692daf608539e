#pragma once

#include "scenario/field.h"
#include "scenario/matrix.h"

#include <variant>

namespace bubblescope {

/// Typed costs of one micro-batch on each stage.
struct StageTimes {
    std::optional<Matrix> forward;
    std::optional<Matrix> backward;
    std::optional<Matrix> backwardRatio;
    std::optional<Matrix> backwardInput;
    std::optional<Matrix> backwardWeight;
    std::optional<std::variant<bool, Matrix>> recompute;
    std::optional<Matrix> fused;
    std::optional<Matrix> activationMemory;
    std::optional<Matrix> weightGradientMemory;
    std::optional<Matrix> staticMemory;
    std::optional<Matrix> microbatchScale;

    static constexpr void fields(auto& self, auto& field) {
        field("forward", self.forward, "Forward time by [chunk][rank].");
        field("backward", self.backward, {"Whole backward time.", "backward_ratio x forward"});
        field("backward_ratio", self.backwardRatio, {"Backward time over forward time.", "2"});
        field("backward_input", self.backwardInput, {"Input-gradient time.", "half the backward"});
        field("backward_weight", self.backwardWeight, {"Weight-gradient time.", "half the backward"});
        field("recompute", self.recompute, "Extra time before the backward; true means the forward time.");
        field("fused", self.fused, {"A fused forward-backward block, by its forward's stage.", "the sum"});
        field("activation_memory", self.activationMemory,
              {"Memory held from forward to backward.", "the forward time's number"});
        field("weight_gradient_memory", self.weightGradientMemory,
              {"The part of activation_memory held until W.", "all"});
        field("static_memory", self.staticMemory, "Memory that each rank always holds; one value a rank.");
        field("microbatch_scale", self.microbatchScale,
              "Factors on the times of each micro-batch, repeated as needed: one list, or one for each stage in model "
              "order.",
              Bounds{1e-6, 1e6});
    }
    bool operator==(const StageTimes&) const = default;
};

} // namespace bubblescope
