#pragma once

#include "scenario/block_spec.h"

#include <vector>

namespace bubblescope {

/// An image encoder before the language model, with the projector that brings its result to the hidden width.
struct VisionTower {
    Setting<int> layers{24};
    Setting<int> hidden{1024};
    Setting<int> heads{16};
    std::optional<int> headDim;
    std::optional<int> ffnHidden;
    Setting<bool> gatedMlp{false};
    Setting<NormKind> norm{NormKind::Layer};
    Setting<int> normsPerLayer{2};
    Setting<QkNorm> qkNorm{QkNorm::None};
    Setting<bool> qkvBias{true};
    Setting<bool> attentionOutputBias{true};
    Setting<bool> mlpBias{true};
    Setting<int> window{0};
    std::vector<int> fullLayers;
    Setting<int> patchValues{588};
    Setting<int> patchesPerToken{1};
    std::optional<int> tokens;
    std::vector<int> projector;
    Setting<bool> projectorBias{true};
    Setting<int> projectors{1};
    Setting<int> otherParameters{0};

    static constexpr void fields(auto& self, auto& field) {
        field("layers", self.layers, "Layers of the image encoder.", Bounds{1, 1024});
        field("hidden", self.hidden, "Hidden width of the image encoder.", modelWidth);
        field("heads", self.heads, "Attention heads of the image encoder.", modelWidth);
        field("head_dim", self.headDim, {"Width of the image encoder's heads.", "hidden / heads"}, modelWidth);
        field("ffn_hidden", self.ffnHidden, {"Width of the image encoder's MLP.", "4 x hidden"}, modelWidth);
        field("gated_mlp", self.gatedMlp, "The image encoder's MLP has a gate.");
        field("norm", self.norm, "The image encoder's kind of norm.");
        field("norms_per_layer", self.normsPerLayer, "Norms in a layer of the image encoder.", Bounds{1, 4});
        field("qk_norm", self.qkNorm, "Norms on the image encoder's queries and keys.");
        field("qkv_bias", self.qkvBias, "The image encoder's query, key and value projections have biases.");
        field("attention_output_bias", self.attentionOutputBias,
              "The output projection of the image encoder's attention has a bias.");
        field("mlp_bias", self.mlpBias, "The image encoder's MLP has biases.");
        field("window", self.window, "Patches that attend to one another; 0 for the whole image.", anyCount);
        field("full_layers", self.fullLayers, "The image encoder's layers that ignore the window, counted from 0.",
              anyCount);
        field("patch_values", self.patchValues, "Values in one patch: channels x frames x height x width.", modelWidth);
        field("patches_per_token", self.patchesPerToken, "Patches that merge into one token.", Bounds{1, 4096});
        field("tokens", self.tokens, "Tokens for each image, where the model fixes their number.", Bounds{1, 1 << 20});
        field("projector", self.projector,
              "Widths that a token takes in the projector, from its input on. The last matrix gives the hidden width.",
              modelWidth);
        field("projector_bias", self.projectorBias, "The projector's matrices have biases.");
        field("projectors", self.projectors, "How many such projectors there are, each on another layer's result.",
              Bounds{1, 64});
        field("other_parameters", self.otherParameters,
              "The image encoder's position tables, class tokens and outer norms.", anyCount);
    }
    bool operator==(const VisionTower&) const = default;
};

} // namespace bubblescope
