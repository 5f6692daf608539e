#include "base/text.h"
#include "frameworks/torchtitan/torchtitan_files.h"
#include "model/huggingface/config_shape.h"
#include "syntax/shell/shell_words.h"

#include <algorithm>

namespace bubblescope {
namespace {

void readTitanAttention(const std::vector<ConfigValue>& layers, Patch& patch) {
    const ConfigValue attention = layers[0]["attention"];
    const int heads = patch.copyCount("model.heads", attention["n_heads"], 1);
    if (attention["kv_lora_rank"]) {
        for (const char* size : {"q_lora_rank", "kv_lora_rank", "qk_nope_head_dim", "qk_rope_head_dim", "v_head_dim"}) {
            patch.copyCount(Key::checked(std::string("model.mla.") + size), attention[size]);
        }
        return;
    }
    patch.copyCount("model.kv_heads", attention.firstOf({"qkv_linear.n_kv_heads", "n_kv_heads"}), heads);
    patch.copyCount("model.head_dim", attention.firstOf({"qkv_linear.head_dim", "head_dim"}));
    patch.copyFlag("model.qkv_bias", attention.firstOf({"qkv_linear.wqkv.bias", "qkv_linear.wq.bias"}));
    patch.copyFlag("model.attention_output_bias", attention["wo.bias"]);
    if (attention["qk_norm"]) {
        patch.set("model.qk_norm", "per-head", attention["qk_norm"]);
    }
    const auto windowOf = [](const ConfigValue& layer) { return layer["attention.sliding_window_size"]; };
    const auto windowed =
        std::ranges::count_if(layers, [&](const ConfigValue& layer) { return windowOf(layer).isOn(); });
    if (windowed > 0) {
        patch.copyCount("model.sliding_window", windowOf(layers[0]).otherwise(windowOf(layers.back())));
        if (windowed < std::ssize(layers)) {
            patch.set("model.full_attention_every", std::ssize(layers) / (std::ssize(layers) - windowed),
                      windowOf(layers[0]));
        }
    }
}

void readTitanMlps(const std::vector<ConfigValue>& layers, Patch& patch) {
    std::vector<bool> isDense;
    for (const ConfigValue& layer : layers) {
        isDense.push_back(!layer["moe"]);
        patch.copyCount("model.ffn_hidden", layer["feed_forward.w1.out_features"]);
    }
    const auto first = std::ranges::find(isDense, false);
    if (first == isDense.end()) {
        return;
    }
    const ConfigValue moe = layers[first - isDense.begin()]["moe"];
    patch.copyCount("model.experts", moe["num_experts"]);
    patch.copyCount("model.top_k", moe["router.top_k"]);
    patch.copyCount("model.expert_ffn_hidden",
                    moe.firstOf({"routed_experts.inner_experts.hidden_dim", "experts.hidden_dim"}));
    patch.copyCount("model.shared_expert_ffn_hidden", moe["shared_experts.w1.out_features"]);
    patch.copyCount("model.expert_groups", moe["router.num_expert_groups"]);
    patch.copyCount("model.expert_groups_per_token", moe["router.num_limited_groups"]);
    patch.copyFlag("model.router_bias", moe["router.gate.bias"]);
    setDenseLayers(isDense, moe, patch);

    // A dump names no classes, but each dispatcher has a setting of its own.
    const ConfigValue dispatcher = moe["routed_experts.token_dispatcher"];
    if (dispatcher["cudagraphable"].isWritten() || dispatcher["non_blocking_capacity_factor"].isWritten()) {
        patch.set("training.moe_dispatcher", dispatcher["cudagraphable"].isWritten() ? "deepep" : "hybridep",
                  dispatcher);
    } else if (dispatcher["dtype"].isWritten()) {
        patch.unpriced(dispatcher, "It sends tokens through a dispatcher that is not modelled.",
                       "training.moe_dispatcher", "parallel.ep");
    }
}

void readTitanFloat8(const ConfigValue& layer, Patch& patch) {
    const ConfigValue recipe = layer.firstOf({"attention.wo._torchao_config", "feed_forward.w1._torchao_config"});
    if (recipe) {
        patch.set("training.precision", "fp8", recipe);
        patch.set("training.fp8_recipe", recipe.word().find("axiswise") == std::string::npos ? "current" : "rowwise",
                  recipe);
    }
}

} // namespace

void readTitanModelSpec(const ConfigValue& spec, Patch& patch) {
    const ConfigValue model = spec["model"];
    const std::vector<ConfigValue> layers = model["layers"].items();
    const std::string family = spec["name"].word();
    if (!isOneOf(family.substr(family.rfind('/') + 1), {"llama3", "llama4", "qwen3", "deepseek_v3", "gpt_oss"})) {
        patch.unpriced(spec["name"], "It is a family whose layers are not known from their sizes alone.", "model");
    }
    if (!model["layers"].json().is_array() || layers.empty() || !layers[0]["attention.n_heads"]) {
        return;
    }
    patch.set("model.name", excerpt(family + ' ' + spec["flavor"].text()), spec["flavor"]);
    patch.set("model.layers", layers.size(), model["layers"]);
    patch.copyCount("model.hidden", model["dim"]);
    patch.copyCount("model.vocab", model["vocab_size"]);
    patch.copyFlag("model.tied_embeddings", model["enable_weight_tying"], false);
    patch.set("model.gated_mlp", true, spec["name"]);
    if (model["mtp_layers"].isOn()) {
        patch.set("model.mtp_layers", model["mtp_layers"].json().size(), model["mtp_layers"]);
    }
    if (family == "gpt_oss") {
        patch.set("model.attention_sinks", true, spec["name"]);
        patch.set("model.mlp_bias", true, spec["name"]);
    }
    readTitanAttention(layers, patch);
    readTitanMlps(layers, patch);
    readTitanFloat8(layers[0], patch);
    patch.replaceModel();
}

} // namespace bubblescope
