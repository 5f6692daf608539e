#include "base/text.h"
#include "frameworks/megatron/fork_flags.h"
#include "frameworks/megatron/hybrid_pattern.h"
#include "frameworks/megatron/layout_string.h"
#include "frameworks/megatron/megatron_patch.h"
#include "frameworks/pipeline_patch.h"
#include "graph/with_key.h"
#include "model/huggingface/config_shape.h"

namespace bubblescope {
namespace {

/// The vocabulary comes from the tokenizer unless a flag gives it. Only the fixed tokenizers have a known size.
void readMegatronVocabulary(const MegatronArgs& args, const Scenario& whole, Patch& patch) {
    constexpr auto fixedSizes = std::to_array<std::pair<std::string_view, int>>({{"gpt2bpetokenizer", 50257},
                                                                                 {"llama2tokenizer", 32000},
                                                                                 {"llama3tokenizer", 128256},
                                                                                 {"bertwordpiecelowercase", 30522}});
    patch.copyCount("model.vocab_multiple", args["--make-vocab-size-divisible-by"], 128);
    if (patch.copyCount("model.vocab", args.firstOf({"--vocab-size", "--padded-vocab-size", "--pad-vocab-size-to"}))) {
        return;
    }
    const ConfigValue tokenizer = args.optional("--tokenizer-type");
    // Without a tokenizer it is GPT-2's. A config.json beside the flags knows better.
    const bool isGivenElsewhere = whole.model && whole.model->vocab;
    if (!args.anyOf({"--tokenizer-type", "--vocab-size", "--hf-checkpoint"}) && isSecondReading(whole) &&
        !isGivenElsewhere) {
        patch.set("model.vocab", fixedSizes[0].second, tokenizer);
    }
    for (const auto& [name, size] : fixedSizes) {
        if (tokenizer.word() == name) {
            patch.set("model.vocab", size, tokenizer);
        }
    }
}

void readMegatronAttention(const MegatronArgs& args, Patch& patch) {
    const auto heads = patch.copyCount("model.heads", args["--num-attention-heads"]);
    const ConfigValue grouped = args.anyOf({"--group-query-attention"});
    if (grouped) {
        patch.copyCount("model.kv_heads", args["--num-query-groups"], 1);
    } else if (heads) {
        patch.copyCount("model.kv_heads", args["--num-key-value-heads"].otherwise(grouped), *heads);
        if (const ConfigValue groups = args.optional("--num-query-groups");
            groups.integerOr(1) > 1 && groups.integer() != *heads) {
            patch.warn("model.kv_heads",
                       "{} is ignored without --group-query-attention. Add that flag, or remove this one.",
                       groups.name());
        }
    }
    if (args.has("--multi-latent-attention") || hybridPatternOf(args).text().find_first_of("+D") != std::string::npos) {
        patch.copyCount("model.mla.q_lora_rank", args["--q-lora-rank"], 0);
        patch.copyCount("model.mla.kv_lora_rank", args["--kv-lora-rank"], 32);
        patch.copyCount("model.mla.qk_nope_head_dim", args.firstOf({"--qk-head-dim", "--qk-nope-head-dim"}), 128);
        patch.copyCount("model.mla.qk_rope_head_dim", args.firstOf({"--qk-pos-emb-head-dim", "--qk-rope-head-dim"}),
                        64);
        patch.copyCount("model.mla.v_head_dim", args["--v-head-dim"], 128);
        return;
    }
    patch.copyCount("model.head_dim", args["--kv-channels"]);
    if (const ConfigValue norm = args.anyOf({"--qk-layernorm"})) {
        patch.set("model.qk_norm", "per-head", norm);
    }
}

void readMegatronDenseLayers(const MegatronArgs& args, int layers, Patch& patch) {
    const ConfigValue frequency = args["--moe-layer-freq"];
    const ConfigValue leading = args["--first-k-dense-replace"];
    const ConfigValue interval = args["--expert-interval"];
    std::vector<bool> isDense(layers);
    if (frequency.text().find('[') == std::string::npos) {
        const int firstOfEvery = std::max(frequency.integerOr(1, -1), 1);
        const int lastOfEvery = interval.integerOr(args.has("--deepspeed") ? 2 : 1, 1);
        const int leadingCount = leading.integerOr(0, -1);
        for (int layer = 0; layer < layers; ++layer) {
            isDense[layer] = layer < leadingCount || layer % firstOfEvery != 0 || (layer + 1) % lastOfEvery != 0;
        }
    } else {
        try {
            isDense = layerPattern(args.joined("--moe-layer-freq"));
        } catch (const Refusal& refusal) {
            refuse("", "{} {}.", frequency.name(), refusal.what());
        }
        isDense.flip();
        if (std::ssize(isDense) != layers) {
            patch.error("model.layers", "{} has {} entries, but --num-layers is {}. Give one for each layer.",
                        frequency.name(), isDense.size(), layers);
            isDense.resize(layers);
        }
    }
    for (int removed = 0; const int layer : emptyLayersOf(args)) {
        if (layer - removed < std::ssize(isDense)) {
            isDense.erase(isDense.begin() + (layer - removed++));
        }
    }
    setDenseLayers(isDense, frequency.otherwise(leading).otherwise(interval), patch);
}

void readMegatronExperts(const MegatronArgs& args, Patch& patch) {
    const ConfigValue experts = args["--num-experts"];
    if (!experts.isOn() || experts.integer() == 1) { // Megatron-DeepSpeed's way to say none.
        return;
    }
    patch.copyCount("model.experts", experts);
    patch.copyCount("model.top_k", args.firstOf({"--moe-router-topk", "--topk"}), args.has("--deepspeed") ? 1 : 2);
    const auto width =
        patch.copyCount("model.expert_ffn_hidden", args.firstOf({"--moe-ffn-hidden-size", "--moe-intermediate-size"}));
    if (const ConfigValue shared = args["--n-shared-experts"]; shared && width) {
        patch.set("model.shared_expert_ffn_hidden", std::int64_t{shared.integer()} * *width, shared);
    }
    patch.copyCount("model.shared_expert_ffn_hidden", args["--moe-shared-expert-intermediate-size"]);
    if (args["--moe-router-group-topk"].isOn() && args["--moe-router-num-groups"].isOn()) {
        patch.copyCount("model.expert_groups", args["--moe-router-num-groups"]);
        patch.copyCount("model.expert_groups_per_token", args["--moe-router-group-topk"]);
    }
    patch.copyFlag("model.shared_expert_gate", args.anyOf({"--moe-shared-expert-gate"}));
    if (const auto layers = patch.countAt("model.layers")) {
        readMegatronDenseLayers(args, *layers, patch);
    }
}

/// A number n makes every n-th layer full. A list is left to the layers' blocks.
void readFullAttentionLayers(const MegatronArgs& args, Patch& patch) {
    const ConfigValue every = args["--window-attn-skip-freq"];
    if (every.text().find('[') == std::string::npos) {
        patch.copyCount("model.full_attention_every", every);
    }
}

void readMegatronPositions(const MegatronArgs& args, Patch& patch) {
    const ConfigValue kind = args["--position-embedding-type"];
    const bool isLearned = !kind || kind.word().ends_with("absolute");
    if (isLearned && !args.anyOf({"--no-position-embedding", "--use-rotary-position-embeddings",
                                  "--use-alibi-position-embeddings"})) {
        patch.copyCount("model.learned_positions", args["--max-position-embeddings"]);
    }
    // --window-size is "left,right", in brackets in a log.
    if (const ConfigValue window = args.firstOf({"--window-size", "--sliding-window"})) {
        const std::string text = window.text();
        const std::size_t start = std::min(text.find_first_of("-0123456789"), text.size());
        if (const auto left = parseInteger(text.substr(start, text.find(',') - start)); left && *left > 0) {
            patch.set("model.sliding_window", *left, window);
            readFullAttentionLayers(args, patch);
        }
    }
}

void readMegatronTraits(const MegatronArgs& args, int hidden, Patch& patch) {
    patch.copyFlag("model.gated_mlp", args.anyOf({"--swiglu", "--glu-activation", "--quick-geglu", "--geglu"}), false);
    const int usualWidth = args.has("--swiglu") ? 8 * hidden / 3 / 64 * 64 : 4 * hidden;
    if (!args.has("--ffn-hidden-size") || args["--ffn-hidden-size"]) {
        patch.copyCount("model.ffn_hidden", args["--ffn-hidden-size"], usualWidth);
    }
    const ConfigValue untied = args.anyOf({"--untie-embeddings-and-output-weights"});
    patch.set("model.tied_embeddings", !untied, untied);
    const ConfigValue norm = args["--normalization"];
    if (norm && norm.word().find("norm") == std::string::npos) {
        norm.refuseAsNot("LayerNorm or RMSNorm");
    }
    patch.set("model.norm", norm.word().find("rms") != std::string::npos ? "rms" : "layer", norm);
    if (const ConfigValue after = args.anyOf({"--post-norm"})) {
        patch.set("model.norms_per_layer", 4, after);
    }
    patch.copyFlag("model.embedding_norm", args.anyOf({"--embed-layernorm"}));
    const ConfigValue unbiased = args.anyOf({"--disable-bias-linear"});
    const ConfigValue qkvBias = args.anyOf({"--add-qkv-bias"});
    patch.set("model.qkv_bias", !unbiased || qkvBias, qkvBias ? qkvBias : unbiased);
    patch.set("model.attention_output_bias", !unbiased, unbiased);
    patch.set("model.mlp_bias", !unbiased, unbiased);
    const ConfigValue dropout = args.optional("--hidden-dropout");
    patch.set("model.dropout", dropout.numberOr(0.1) > 0 || args.optional("--attention-dropout").numberOr(0.1) > 0,
              dropout);
    readMegatronPositions(args, patch);
}

} // namespace

void readMegatronModel(const MegatronArgs& args, const Scenario& whole, Patch& patch) {
    patch.copyCount("model.layers", args.firstOf({"--num-layers", "--encoder-num-layers"}));
    const auto hidden = patch.copyCount("model.hidden", args["--hidden-size"]);
    patch.copyCount("model.ffn_hidden", args["--ffn-hidden-size"]);
    patch.copyCount("model.mtp_layers", args["--mtp-num-layers"]);
    patch.copyFlag("model.mtp_repeated", args.anyOf({"--mtp-use-repeated-layer"}));
    readMegatronAttention(args, patch);
    readMegatronExperts(args, patch);
    if (const auto layers = patch.countAt("model.layers"); layers && args["--noop-layers"]) {
        patch.set("model.layers", *layers - std::ssize(emptyLayersOf(args)), "--num-layers less --noop-layers");
    }
    if (!args.has("--hidden-size")) {
        return;
    }
    readMegatronVocabulary(args, whole, patch);
    if (hidden) {
        readMegatronTraits(args, *hidden, patch);
    }
    readMegatronBlocks(args, patch);
    readForkBlocks(args, patch);
    patch.replaceModel({"vocab"}); // A config.json beside the flags knows the tokenizer's size.
}

} // namespace bubblescope
