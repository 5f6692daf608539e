#pragma once

#include "scenario/field.h"

#include <vector>

namespace bubblescope {

enum class Fp8Recipe { Delayed, Current, Rowwise, Blockwise, Mxfp8 };
constexpr EnumNames<5> enumNames(Fp8Recipe) {
    return {"delayed", "current", "rowwise", "blockwise", "mxfp8"};
}

enum class MuonTpMode { Duplicated, Distributed, Blockwise };
constexpr EnumNames<3> enumNames(MuonTpMode) {
    return {"duplicated", "distributed", "blockwise"};
}

enum class PackingRule { Concatenated, WholeDocuments, None };
constexpr EnumNames<3> enumNames(PackingRule) {
    return {"concatenated", "whole-documents", "none"};
}

enum class ModelPart { Vision, Projector, Embedding, Layers, Output };
constexpr EnumNames<5> enumNames(ModelPart) {
    return {"vision", "projector", "embedding", "layers", "output"};
}

struct Lora {
    Setting<int> rank{8};
    std::vector<std::string> targets;

    static constexpr void fields(auto& self, auto& field) {
        field("rank", self.rank, "Rank of LoRA's adapters. All other weights are frozen.", Bounds{1, 1 << 16});
        field("targets", self.targets,
              {"The operators that get an adapter, such as query and value.", "every linear operator of the layers"});
    }
    bool operator==(const Lora&) const = default;
};

struct Offload {
    Setting<double> optimizer{0};
    Setting<double> activations{0};
    std::vector<std::string> operators;
    Setting<bool> overlapped{false};
    Setting<bool> swapped{false};

    static constexpr void fields(auto& self, auto& field) {
        field("optimizer", self.optimizer, "The share of the optimiser's state that the host holds and updates.",
              Bounds{0, 1});
        field("activations", self.activations, "The share of the layers' activations that waits in host memory.",
              Bounds{0, 1});
        field("operators", self.operators,
              {"Offload only what these operators keep, such as attention or experts_up.", "all"});
        field("overlapped", self.overlapped, "The offloaded optimiser's copies run beside its update.");
        field("swapped", self.swapped,
              "The offloaded state comes to the device in pieces to be updated, and the host only holds it.");
    }
    bool operator==(const Offload&) const = default;
};

struct Images {
    std::optional<int> perSample;
    std::optional<int> tokens;

    static constexpr void fields(auto& self, auto& field) {
        field("per_sample", self.perSample, "Images in a sequence; 0 for text only.", Bounds{0, 1 << 16});
        field("tokens", self.tokens,
              {"Tokens for each image, after its patches are merged.", "the model's, if it fixes them"},
              Bounds{1, 1 << 20});
    }
    bool operator==(const Images&) const = default;
};

struct LengthCount {
    int length = 1;
    double count = 1;

    static constexpr void fields(auto& self, auto& field) {
        field("length", self.length, "Tokens in a document.", positiveCount);
        field("count", self.count, "How many documents have that length, or what share of them.", Bounds{1e-12, 1e15});
    }
    bool operator==(const LengthCount&) const = default;
};

} // namespace bubblescope
