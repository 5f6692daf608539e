#include "model/huggingface/config_shape.h"

#include "base/limits.h"
#include "base/text.h"
#include "model/huggingface/family_rules.h"

#include <algorithm>
#include <cmath>

namespace bubblescope {
namespace {

/// Some families give a size for every layer or modality.
ConfigValue firstItem(const ConfigValue& value, Patch& patch) {
    const Json& list = value.json();
    if (!list.is_array() || list.empty()) {
        return value;
    }
    if (std::adjacent_find(list.begin(), list.end(), std::not_equal_to<>()) != list.end()) {
        patch.unpriced(value, "It lists a different size for some layers.", "model");
    }
    return {&list[0], value.name()};
}

void readKeyValueHeads(const ModelConfig& config, int heads, Patch& patch) {
    const ConfigValue oneGroup = config.find({"multi_query"});
    const ConfigValue grouped = config.find({"multi_query_attention"});
    if (oneGroup && !config.find({"new_decoder_architecture"}).flag() && !config.find({"n_head_kv"})) {
        patch.set("model.kv_heads", oneGroup.flag() ? 1 : heads, oneGroup);
    } else if (!grouped.flag(true)) {
        patch.set("model.kv_heads", heads, grouped);
    } else {
        patch.copyCount(
            "model.kv_heads",
            firstItem(config.find({"num_key_value_heads", "n_kv_heads", "multi_query_group_num", "num_kv_heads",
                                   "n_head_kv", "kv_n_heads", "num_query_groups", "num_attention_groups"}),
                      patch),
            heads);
    }
}

void readAttentionShape(const ModelConfig& config, Patch& patch) {
    if (const auto heads = patch.copyCount(
            "model.heads", config.find({"num_attention_heads", "num_heads", "n_head", "n_heads", "attention_heads"}))) {
        readKeyValueHeads(config, *heads, patch);
    }
    const ConfigValue latent = config.find({"kv_lora_rank"});
    if (!latent.isOn() || !config.find({"multi_latent_attention"}).flag(true)) {
        patch.copyCount("model.head_dim", config.find({"head_dim", "kv_channels", "attention_head_dim"}));
        return;
    }
    const LatentAttention usual;
    patch.copyCount("model.mla.kv_lora_rank", latent);
    patch.copyCount("model.mla.q_lora_rank", config.find({"q_lora_rank"}), 0);
    patch.copyCount("model.mla.qk_nope_head_dim", config.find({"qk_nope_head_dim", "qk_head_dim"}),
                    *usual.qkNopeHeadDim);
    patch.copyCount("model.mla.qk_rope_head_dim", config.find({"qk_rope_head_dim", "qk_pos_emb_head_dim"}),
                    *usual.qkRopeHeadDim);
    patch.copyCount("model.mla.v_head_dim", config.find({"v_head_dim"}), *usual.vHeadDim);
}

void readMlpWidth(const ModelConfig& config, Patch& patch) {
    const ConfigValue ratio = config.find({"expansion_ratio", "expand_ratio", "mlp_ratio"});
    const bool isParamsFile = static_cast<bool>(config.find({"dim"})); // Meta's and Mistral's params.json.
    const ConfigValue multiple = config.find({"multiple_of"});
    const auto hidden = patch.countAt("model.hidden");
    if (const ConfigValue both = config.find({"gate_and_up_size"})) {
        patch.set("model.ffn_hidden", both.integer() / 2, both);
    } else if (hidden && ratio) {
        patch.set("model.ffn_hidden", std::floor(ratio.number() * *hidden), ratio);
    } else if (isParamsFile && config.find({"hidden_dim"})) {
        patch.copyCount("model.ffn_hidden", config.find({"hidden_dim"}));
    } else if (isParamsFile && hidden && multiple) {
        const double widened =
            std::floor(config.find({"ffn_dim_multiplier"}).numberOr(1) * std::floor(*hidden * 8.0 / 3));
        patch.set("model.ffn_hidden", std::ceil(widened / multiple.integer(1)) * multiple.integer(1), multiple);
    }
    patch.copyCount("model.ffn_hidden",
                    firstItem(config.find({"intermediate_size_mlp", "dense_intermediate_size", "intermediate_size",
                                           "ffn_hidden_size", "n_inner", "ffn_dim", "d_ff"}),
                              patch));
}

void readDenseLayers(const ModelConfig& config, int layers, Patch& patch) {
    const ConfigValue leading = config.find({"first_k_dense_replace", "moe_layer_start_index", "num_dense_layers"});
    const ConfigValue step = config.find({"decoder_sparse_step", "interleave_moe_layer_step", "moe_layer_interval"});
    const ConfigValue pattern = config.find({"mlp_layer_types", "moe_layer_freq"});
    const ConfigValue listed = config.find({"mlp_only_layers"});
    const std::vector<ConfigValue> kinds = pattern.json().is_array() ? pattern.items() : std::vector<ConfigValue>();
    // transformers makes that list from the other keys only where the file has none.
    const bool listDecides = !kinds.empty() && config.find({"mlp_layer_types"});
    const int leadingCount = listDecides ? 0 : firstItem(leading, patch).integerOr(0);
    const int lastOfEvery = listDecides ? 1 : step.integerOr(1, 1);
    const int firstOfEvery = kinds.empty() && parseNumber(pattern.text()) ? std::max(pattern.integer(), 1) : 1;

    std::vector<bool> isDense(layers);
    for (int layer = 0; layer < layers; ++layer) {
        const bool isNamedDense = layer < std::ssize(kinds) && (!kinds[layer].isOn() || kinds[layer].word() == "dense");
        isDense[layer] =
            layer < leadingCount || (layer + 1) % lastOfEvery != 0 || layer % firstOfEvery != 0 || isNamedDense;
    }
    for (const ConfigValue& index : listed.items()) {
        if (index.integer() < layers) {
            isDense[index.integer()] = true;
        }
    }
    setDenseLayers(isDense, leading.otherwise(step).otherwise(pattern).otherwise(listed), patch);
}

void readExpertShape(const ModelConfig& config, Patch& patch) {
    const ConfigValue experts = firstItem(config.find({"num_experts", "num_local_experts", "n_routed_experts",
                                                       "moe_num_experts", "num_moe_experts", "expert_num"}),
                                          patch);
    if (experts.integerOr(0) <= 1) {
        return;
    }
    patch.copyCount("model.experts", experts);
    patch.copyCount(
        "model.top_k",
        firstItem(config.find({"num_experts_per_tok", "num_experts_chosen", "moe_router_topk", "moe_k", "moe_topk",
                               "moe_top_k", "experts_per_token", "num_experts_per_token", "top_k_experts"}),
                  patch));
    if (const ConfigValue groups = config.find({"n_group", "num_expert_group"}), chosen = config.find({"topk_group"});
        groups.integerOr(1) > 1 && chosen.integerOr(0) > 0) {
        patch.copyCount("model.expert_groups", groups);
        patch.copyCount("model.expert_groups_per_token", chosen);
    }
    const auto width = patch.copyCount(
        "model.expert_ffn_hidden",
        firstItem(
            config.find({"moe_intermediate_size", "moe_ffn_hidden_size", "expert_ffn_hidden_size", "expert_hidden_dim"})
                .otherwise(config.find({"intermediate_size"})),
            patch));
    const ConfigValue sharedCount =
        firstItem(config.find({"n_shared_experts", "num_shared_experts", "shared_expert_num", "moe_num_shared_experts",
                               "num_shared_expert"}),
                  patch);
    if (const auto each = width ? width : patch.countAt("model.ffn_hidden"); each && sharedCount) {
        patch.set("model.shared_expert_ffn_hidden", std::int64_t{sharedCount.integer()} * *each, sharedCount);
    }
    patch.copyCount("model.shared_expert_ffn_hidden",
                    config.find({"shared_expert_intermediate_size", "moe_shared_expert_intermediate_size",
                                 "shared_intermediate_size", "share_expert_dim"}));
    patch.copyFlag("model.shared_expert_gate", config.find({"use_shared_expert_gating"}));
    if (const auto layers = patch.countAt("model.layers")) {
        readDenseLayers(config, *layers, patch);
    }
}

/// A hybrid's config class has a number of experts even where its pattern has no expert layer.
void dropUnusedExperts(Patch& patch) {
    const Json layers = patch.at("model.layer_blocks");
    const std::string blocks = layers.dump() + patch.at("model.mtp_blocks").dump() + patch.at("model.blocks").dump();
    if (patch.countAt("model.experts") > 0 && !layers.is_null() && blocks.find("experts") == std::string::npos &&
        blocks.find("mlp") == std::string::npos) {
        patch.set("model.experts", 0, "its layers");
    }
}

void readBiases(const ModelConfig& config, Patch& patch) {
    const ConfigValue everywhere = config.anyOn({"use_bias", "enable_bias", "add_bias_linear"});
    const auto copy = [&](Key key, const ConfigValue& own) {
        if (everywhere.flag() || own.flag()) {
            patch.set(key, true, own.flag() ? own : everywhere);
        }
    };
    copy("model.qkv_bias",
         config.anyOn({"attention_bias", "qkv_bias", "add_qkv_bias", "qkv_has_bias", "use_qkv_bias", "has_bias"}));
    copy("model.attention_output_bias",
         config.anyOn({"attention_bias", "attention_out_bias", "attn_proj_has_bias", "out_proj_has_bias", "has_bias"}));
    copy("model.mlp_bias", config.find({"mlp_bias"}));
    patch.copyFlag("model.output_bias", config.find({"lm_head_bias"}));
}

void readNorms(const ModelConfig& config, Patch& patch) {
    const ConfigValue qkNorm = config.anyOn({"qk_layernorm", "use_qk_norm", "qk_norm"});
    patch.set("model.qk_norm", qkNorm.isOn() && patch.at("model.mla").is_null() ? Json("per-head") : Json(), qkNorm);
    // Where attention and the MLP run side by side they share a norm, except in the larger Falcons.
    if (const ConfigValue sideBySide = config.find({"parallel_attn"}); sideBySide.flag()) {
        const bool hasTwo = config.find({"new_decoder_architecture", "n_head_kv"}).isOn();
        patch.copyCount("model.norms_per_layer", config.find({"num_ln_in_parallel_attn"}), hasTwo ? 2 : 1);
    }
}

void readSlidingWindow(const ModelConfig& config, Patch& patch) {
    const ConfigValue window = config.find({"sliding_window"});
    const ConfigValue types = config.find({"layer_types"});
    const std::vector<ConfigValue> kinds = types.items();
    const auto fullLayers = std::ranges::count(kinds, "full_attention", &ConfigValue::word);
    if (!window.isOn() || window.json().is_structured() || window.json().is_boolean() || window.number() < 0 ||
        !config.find({"use_sliding_window"}).flag(true) || (types && fullLayers == std::ssize(kinds))) {
        return;
    }
    patch.copyCount("model.sliding_window", window);
    if (fullLayers > 0) {
        patch.set("model.full_attention_every", std::ssize(kinds) / fullLayers, types);
    } else if (const ConfigValue pattern = config.find({"sliding_window_pattern"}); parseNumber(pattern.text())) {
        patch.copyCount("model.full_attention_every", pattern);
    }
}

bool impliesGate(const ModelConfig& config) {
    const std::string activation = config.find({"hidden_act", "hidden_activation", "activation_function"}).word();
    return config.isKnownFamily() || activation.empty() || activation == "silu" || activation.ends_with("glu");
}

void readTraits(const ModelConfig& config, Patch& patch) {
    const ConfigValue gate = config.find({"gated_linear_unit"});
    patch.set("model.gated_mlp", gate.flag(impliesGate(config)), gate.otherwise(config.type()));
    if (const ConfigValue untied = config.find({"untie_embeddings_and_output_weights"})) {
        patch.set("model.tied_embeddings", !untied.flag(), untied);
    } else {
        patch.copyFlag("model.tied_embeddings", config.find({"tie_word_embeddings", "tied_embeddings"}), false);
    }
    const ConfigValue positions = config.find({"n_positions", "max_position_embeddings", "seq_length"});
    if (positions && config.find({"position_embedding_type"}).word() == "learned_absolute") {
        patch.set("model.learned_positions", positions.integer() + config.find({"position_offset"}).integerOr(0, 0, 2),
                  positions);
    }
    if (const ConfigValue dropout = config.anyOn({"hidden_dropout", "resid_pdrop", "dropout", "hidden_dropout_prob",
                                                  "hidden_dropout_rate", "attention_dropout"})) {
        patch.set("model.dropout", dropout.json().is_boolean() ? dropout.flag() : dropout.number() > 0, dropout);
    }
    readBiases(config, patch);
    readNorms(config, patch);
    readSlidingWindow(config, patch);
}

/// What a family implies, no key says.
void noteUnknownFamily(const ModelConfig& config, Patch& patch) {
    if (config.type() && !config.isKnownFamily()) {
        patch.unpriced(
            "model_type",
            fmt::format("'{}' is not in the table of families, so its layers could only be guessed to be a Llama's.",
                        excerpt(config.type().text())),
            "model");
    }
}

} // namespace

ConfigValue layerCountOf(const ModelConfig& config) {
    return config.find({"num_hidden_layers", "num_layers", "n_layer", "n_layers"});
}

ConfigValue hiddenSizeOf(const ModelConfig& config) {
    return config.find({"hidden_size", "n_embd", "n_embed", "d_model", "dim"});
}

void setDenseLayers(const std::vector<bool>& isDense, const ConfigValue& from, Patch& patch) {
    const auto leading = std::ranges::find(isDense, false) - isDense.begin();
    std::vector<std::ptrdiff_t> others;
    for (auto layer = leading; layer < std::ssize(isDense); ++layer) {
        if (isDense[layer]) {
            others.push_back(layer);
        }
    }
    patch.set("model.dense_layers", leading, from);
    patch.set("model.dense_layer_indices", others.empty() ? Json() : Json(others), from);
}

void readModelShape(const ModelConfig& config, Patch& patch) {
    patch.copyCount("model.layers", layerCountOf(config));
    const auto hidden = patch.copyCount("model.hidden", hiddenSizeOf(config));
    readMlpWidth(config, patch);
    readAttentionShape(config, patch);
    patch.copyCount("model.vocab", config.find({"vocab_size", "padded_vocab_size"}));
    readExpertShape(config, patch);
    patch.copyCount("model.mtp_layers",
                    config.find({"num_nextn_predict_layers", "mtp_num_hidden_layers", "mtp_depth", "mtp_num_layers"}));
    applyFormulas(config.family()["sizes_by"], "model.", config, patch);
    noteUnknownFamily(config, patch);
    if (const auto layers = patch.countAt("model.layers");
        layers && hidden && (config.type() || !patch.refinesModel())) {
        readTraits(config, patch);
        applyFormulas(config.family()["model"], "model.", config, patch);
        readLayerBlocks(config, std::min(*layers, limits::layers), patch);
        dropUnusedExperts(patch);
        patch.replaceModel({"vocab_multiple"});
    }
    noteUnfollowedKeys(config, patch);
}

} // namespace bubblescope
