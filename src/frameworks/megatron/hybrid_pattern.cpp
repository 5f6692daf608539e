#include "frameworks/megatron/hybrid_pattern.h"

#include "base/text.h"
#include "frameworks/megatron/layout_string.h"
#include "graph/with_key.h"
#include "model/layer_pattern.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

namespace bubblescope {
namespace {

/// In the order in which an export looks for a block's letter.
constexpr auto hybridBlocks = std::to_array<std::pair<char, std::string_view>>({{'M', "mamba2"},
                                                                                {'G', "deltanet"},
                                                                                {'*', "attention"},
                                                                                {'-', "mlp"},
                                                                                {'E', "experts"},
                                                                                {'+', "attention"},
                                                                                {'D', "sparse"}});

std::vector<std::string> blocksOfLetters(std::string_view letters, const ConfigValue& flag) {
    std::vector<std::string> entries;
    for (const char letter : letters) {
        const auto* const found = std::ranges::find(hybridBlocks, letter, [](const auto& each) { return each.first; });
        if (found != hybridBlocks.end()) {
            entries.emplace_back(letter == '-' ? "dense" : found->second);
        } else if (letter != '|') {
            flag.refuseAsNot("a pattern of the letters M, G, *, +, D, - and E");
        }
    }
    return entries;
}

/// A number n makes every n-th layer the other kind. A list has a 1 for each layer of the kind that the flag is about.
std::vector<bool> layersByFrequency(const MegatronArgs& args, std::string_view flag, int layers) {
    const ConfigValue every = args[flag];
    if (every.text().find('[') != std::string::npos) {
        std::vector<bool> listed = withKey("", every.name() + ' ', [&] { return layerPattern(args.joined(flag)); });
        if (std::ssize(listed) != layers) {
            refuse("", "{} has {} entries, but --num-layers is {}. Give one for each layer.", every.name(),
                   listed.size(), layers);
        }
        return listed;
    }
    std::vector<bool> chosen(layers, true);
    for (int period = every.integerOr(0), layer = period - 1; period > 0 && layer < layers; layer += period) {
        chosen[layer] = false;
    }
    return chosen;
}

std::vector<std::string> gptLayerEntries(const MegatronArgs& args, int layers, Patch& patch) {
    const ConfigValue variant = args["--experimental-attention-variant"];
    const bool isLinear = variant.word() == "gated_delta_net" || variant.word() == "gdn";
    if (variant && !isLinear && variant.word() != "dsa") {
        patch.unpriced(variant, "It replaces attention with a kind of mixer that is not modelled.", "model");
    }
    const bool listsWindows = patch.countAt("model.sliding_window") > 0 &&
                              !patch.countAt("model.full_attention_every") && args["--window-attn-skip-freq"];
    if (!variant && !listsWindows) {
        return {};
    }
    const std::vector<bool> linear =
        isLinear ? layersByFrequency(args, "--linear-attention-freq", layers) : std::vector<bool>(layers);
    const std::vector<bool> windowed =
        listsWindows ? layersByFrequency(args, "--window-attn-skip-freq", layers) : std::vector<bool>(layers, true);
    std::vector<std::string> entries(layers);
    for (int layer = 0; layer < layers; ++layer) {
        entries[layer] = linear[layer]             ? "deltanet mlp"
                         : variant.word() == "dsa" ? "sparse mlp"
                         : windowed[layer]         ? "attention mlp"
                                                   : "full mlp";
    }
    return entries;
}

Json blockSizesOf(const MegatronArgs& args, std::string_view used) {
    const auto size = [&](std::string_view flag, int usual) { return args[flag].integerOr(usual, 1); };
    Json blocks = Json::object();
    if (used.find("mamba2") != std::string_view::npos) {
        blocks["mamba2"] = {{"state", size("--mamba-state-dim", 128)},
                            {"head_dim", size("--mamba-head-dim", 64)},
                            {"groups", size("--mamba-num-groups", 8)}};
        if (args["--mamba-num-heads"]) {
            blocks["mamba2"]["heads"] = size("--mamba-num-heads", 1);
        }
    }
    if (used.find("deltanet") != std::string_view::npos) {
        blocks["deltanet"] = {{"heads", size("--linear-num-value-heads", 32)},
                              {"kv_heads", size("--linear-num-key-heads", 16)},
                              {"head_dim", size("--linear-key-head-dim", 128)},
                              {"value_head_dim", size("--linear-value-head-dim", 128)},
                              {"kernel", size("--linear-conv-kernel-dim", 4)}};
    }
    if (used.find("sparse") != std::string_view::npos) {
        blocks["sparse"] = {{"kind", "attention"},
                            {"top_k", size("--dsa-indexer-topk", 2048)},
                            {"index_heads", size("--dsa-indexer-n-heads", 64)},
                            {"index_head_dim", size("--dsa-indexer-head-dim", 128)}};
    }
    if (args.has("--attention-output-gate")) {
        blocks["attention"] = {{"output_gate", "whole"}};
    }
    if (args["--moe-latent-size"]) {
        blocks["experts"] = {{"width", size("--moe-latent-size", 1)}};
    }
    return blocks;
}

/// Empty unless each has one block, and that has a letter.
std::string lettersOf(const ModelShape& shape, const std::vector<std::string>& entries, int count) {
    std::string letters;
    for (int layer = 0; layer < count && !entries.empty(); ++layer) {
        const std::vector<PlacedBlock> blocks = blocksNamed(entries[layer % entries.size()], shape, layer);
        const auto* const found =
            std::ranges::find(hybridBlocks, blocks.front().spec.kind, [](const auto& each) { return each.second; });
        if (blocks.size() > 1 || found == hybridBlocks.end()) {
            return {};
        }
        letters += blocks.front().spec.topK ? 'D' : found->first == '*' && shape.model.mla ? '+' : found->first;
    }
    return letters;
}

bool isWholeModel(const Model& model) {
    return model.layers && model.hidden && model.heads && model.vocab;
}

} // namespace

ConfigValue hybridPatternOf(const MegatronArgs& args) {
    return args.firstOf({"--hybrid-layer-pattern", "--hybrid-override-pattern"});
}

std::vector<int> hybridStages(const MegatronArgs& args) {
    const std::string pattern = hybridPatternOf(args).text();
    std::vector<int> stages;
    for (const std::string_view stage : splitAt(splitAt(pattern, "/").front(), "|")) {
        stages.push_back(static_cast<int>(stage.size()));
    }
    return stages.size() > 1 ? stages : std::vector<int>();
}

void readMegatronBlocks(const MegatronArgs& args, Patch& patch) {
    const ConfigValue flag = hybridPatternOf(args);
    const std::string pattern = flag.text();
    const std::vector<std::string_view> parts = splitAt(pattern, "/");
    const std::vector<std::string> entries =
        flag ? blocksOfLetters(parts.front(), flag)
             : gptLayerEntries(args, patch.countAt("model.layers").value_or(0), patch);
    const ConfigValue older = args["--mtp-hybrid-override-pattern"];
    const std::vector<std::string> predicting =
        parts.size() > 1 ? blocksOfLetters(parts[1], flag) : blocksOfLetters(older.text(), older);
    const ConfigValue source =
        flag.otherwise(args["--experimental-attention-variant"]).otherwise(args["--window-attn-skip-freq"]);
    if (!entries.empty()) {
        patch.set("model.layer_blocks", entries, source);
    }
    if (flag) {
        patch.set("model.layers", entries.size(), flag);
    }
    if (parts.size() > 1) {
        patch.set("model.mtp_layers", parts.size() - 1, flag);
    }
    if (!predicting.empty()) {
        patch.set("model.mtp_blocks", predicting, older.otherwise(flag));
    }
    if (const Json blocks =
            blockSizesOf(args, fmt::format("{} {}", fmt::join(entries, " "), fmt::join(predicting, " ")));
        !blocks.empty()) {
        patch.set("model.blocks", blocks, source);
    }
    if (const ConfigValue streams = args.anyOf({"--enable-mhc-connections"})) {
        patch.set("model.residual_streams", args["--mhc-num-residual-streams"].integerOr(4, 1), streams);
    }
}

std::string hybridLettersOf(const Model& model) {
    return model.layerBlocks.empty() || !isWholeModel(model)
               ? ""
               : lettersOf(ModelShape(model), model.layerBlocks, model.layers.value_or(0));
}

std::string hybridPatternText(const Model& model, std::span<const int> stages) {
    const std::string letters = hybridLettersOf(model);
    std::string text = stages.empty() ? letters : "";
    std::size_t first = 0;
    for (const int& count : stages) {
        text += (&count == stages.data() ? "" : "|") + letters.substr(first, count);
        first += count;
    }
    const std::string predicting = model.mtpBlocks.empty() ? letters.substr(letters.size() - 1)
                                                           : lettersOf(ModelShape(model), model.mtpBlocks,
                                                                       static_cast<int>(model.mtpBlocks.size()));
    for (int depth = 0; depth < *model.mtpLayers; ++depth) {
        text += '/' + predicting;
    }
    return text;
}

Topic megatronBlockFlags(const Model& model) {
    const ModelShape shape(model);
    std::map<std::string, BlockSpec> first;
    std::vector<int> linear;
    std::vector<int> windowed;
    for (int layer = 0; layer < shape.layers; ++layer) {
        const std::vector<PlacedBlock> blocks = blocksOfLayer(shape, layer);
        for (const PlacedBlock& block : blocks) {
            first.emplace(block.spec.topK ? "sparse" : block.spec.kind, block.spec);
        }
        linear.push_back(blocks.front().spec.kind == "deltanet" ? 1 : 0);
        windowed.push_back(blocks.front().spec.window > 0 ? 1 : 0);
    }
    const bool isHybrid = !hybridLettersOf(model).empty();
    const bool hasDelta = first.contains("deltanet");
    const bool isSparse = first.contains("sparse");
    const bool hasWindow = *model.slidingWindow > 0;
    const auto sizeOf = [&](const char* kind, std::optional<int> BlockSpec::*size) {
        return valueIf((first[kind].*size).has_value(), (first[kind].*size).value_or(0));
    };
    const auto listOf = [](const std::vector<int>& flags) { return fmt::format("[{}]", fmt::join(flags, ",")); };
    const int streams = *model.residualStreams;
    return {{"--window-size", valueIf(hasWindow, fmt::format("{},0", *model.slidingWindow))},
            {"--window-attn-skip-freq",
             model.layerBlocks.empty() ? valueIf(hasWindow && *model.fullAttentionEvery > 0, *model.fullAttentionEvery)
                                       : valueIf(hasWindow && !isHybrid, listOf(windowed))},
            {"--experimental-attention-variant",
             valueIf(!isHybrid && (hasDelta || isSparse), hasDelta ? "gated_delta_net" : "dsa")},
            {"--linear-attention-freq", valueIf(!isHybrid && hasDelta, listOf(linear))},
            {"--linear-num-value-heads", sizeOf("deltanet", &BlockSpec::heads)},
            {"--linear-num-key-heads", sizeOf("deltanet", &BlockSpec::kvHeads)},
            {"--linear-key-head-dim", sizeOf("deltanet", &BlockSpec::headDim)},
            {"--linear-value-head-dim", sizeOf("deltanet", &BlockSpec::valueHeadDim)},
            {"--linear-conv-kernel-dim", sizeOf("deltanet", &BlockSpec::kernel)},
            {"--mamba-num-heads", sizeOf("mamba2", &BlockSpec::heads)},
            {"--mamba-head-dim", sizeOf("mamba2", &BlockSpec::headDim)},
            {"--mamba-state-dim", sizeOf("mamba2", &BlockSpec::state)},
            {"--mamba-num-groups", sizeOf("mamba2", &BlockSpec::groups)},
            {"--dsa-indexer-topk", sizeOf("sparse", &BlockSpec::topK)},
            {"--dsa-indexer-n-heads", sizeOf("sparse", &BlockSpec::indexHeads)},
            {"--dsa-indexer-head-dim", sizeOf("sparse", &BlockSpec::indexHeadDim)},
            {"--attention-output-gate", valueIf(first["attention"].outputGate == OutputGate::Whole)},
            {"--moe-latent-size", sizeOf("experts", &BlockSpec::width)},
            {"--enable-mhc-connections", valueIf(streams > 1)},
            {"--mhc-num-residual-streams", valueIf(streams > 1, streams)}};
}

} // namespace bubblescope
