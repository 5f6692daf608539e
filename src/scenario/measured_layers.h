#pragma once

#include "scenario/recompute.h"

#include <string>
#include <vector>

namespace bubblescope {

struct MeasuredMode {
    double extraTime = 0;
    double activationMemory = 0;

    static constexpr void fields(auto& self, auto& field) {
        field("extra_time", self.extraTime, "Time that the mode adds to the backward.");
        field("activation_memory", self.activationMemory, "Memory held from forward to backward in this mode.");
    }
    bool operator==(const MeasuredMode&) const = default;
};

struct MeasuredLayer {
    std::string name;
    Setting<int> count{1};
    double forward = 0;
    std::optional<double> backward;
    std::optional<double> backwardWeight;
    double parameterMemory = 0;
    /// An empty mode is unavailable, not free. With none at all, the layer holds no activations and is never
    /// recomputed.
    ByMode<std::optional<MeasuredMode>> modes;

    static constexpr void fields(auto& self, auto& field) {
        field("name", self.name, "Name of this kind of layer.");
        field("count", self.count, "Layers of this kind in a row.", Bounds{1, limits::layers});
        field("forward", self.forward, "Forward time of one layer.");
        field("backward", self.backward, {"Whole backward time.", "twice the forward"});
        field("backward_weight", self.backwardWeight, {"The weight-gradient part of the backward.", "half"});
        field("parameter_memory", self.parameterMemory, "Memory that one layer always holds.", anyNumber);
        for (const RecomputeMode mode : recomputeModes) {
            field(nameOf(mode), self.modes[mode], "Costs in this recompute mode; leave out if it is unavailable.");
        }
    }
    bool operator==(const MeasuredLayer&) const = default;
};

/// A layer profile that the user measured, in the user's own units.
struct MeasuredLayers {
    std::optional<MeasuredLayer> head;
    std::vector<MeasuredLayer> body;
    std::optional<MeasuredLayer> tail;
    Setting<double> constantMemory{0};

    static constexpr void fields(auto& self, auto& field) {
        field("head", self.head, "What joins the first stage, such as the embedding.");
        field("body", self.body, "The layers to place, in model order.");
        field("tail", self.tail, "What joins the last stage, such as the output layer.");
        field("constant_memory", self.constantMemory, "Memory added to every rank.", anyNumber);
    }
    bool operator==(const MeasuredLayers&) const = default;
};

} // namespace bubblescope
