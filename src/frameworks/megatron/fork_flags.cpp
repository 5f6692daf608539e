#include "frameworks/megatron/fork_flags.h"

#include "base/limits.h"
#include "base/text.h"
#include "frameworks/pipeline_patch.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {
namespace {

/// The samples of one rollout make so many steps. Nothing where the flags do not say.
std::optional<std::int64_t> samplesInAStep(const MegatronArgs& args) {
    const ConfigValue prompts = args.optional("--rollout-batch-size");
    if (!prompts || !args.optional("--num-steps-per-rollout")) {
        return std::nullopt;
    }
    return std::int64_t{prompts.integer(1)} * args.optional("--n-samples-per-prompt").integerOr(1, 1) /
           args["--num-steps-per-rollout"].integer(1);
}

/// slime fills a micro-batch with samples up to a number of tokens on each device. Equal samples fill them evenly.
void addDynamicBatch(MegatronArgs& args, const Scenario& whole) {
    const ConfigValue most = args["--max-tokens-per-gpu"];
    if (!most || !whole.training.seqLen) {
        return;
    }
    const std::int64_t ofReplica = whole.training.globalBatch.value_or(0) / replicasIn(whole).value_or(1);
    std::int64_t samples = std::clamp<std::int64_t>(
        std::int64_t{most.integer(1)} * *whole.parallel.cp / *whole.training.seqLen, 1, 1 << 20);
    while (ofReplica % samples != 0) {
        --samples;
    }
    args.set("--micro-batch-size", samples, most.name());
}

void readCompressedAttention(const MegatronArgs& args, Patch& patch) {
    const ConfigValue source = args.anyOf({"--kv-compress"});
    const std::vector<std::string> ratios = args.words("--compress-ratios");
    const std::set<int> empty = emptyLayersOf(args);
    Json blocks;
    const auto blockOf = [&](const Json& word) {
        const int ratio = ConfigValue(&word, "--compress-ratios").integer();
        const std::string name = fmt::format("compressed-{}", ratio);
        blocks[name] = {{"kind", "compressed-attention"},
                        {"rank", args["--q-lora-rank"].integerOr(1024, 1)},
                        {"groups", args["--o-groups"].integerOr(8, 1)},
                        {"output_rank", args["--o-lora-rank"].integerOr(1024, 1)},
                        {"window", args["--sliding-window-size"].integerOr(128, 1)},
                        {"compression", ratio}};
        if (ratio == 4) { // Only the least compressed keys are too many to attend to.
            blocks[name].update({{"top_k", args["--index-topk"].integerOr(2048, 1)},
                                 {"index_heads", args["--index-n-heads"].integerOr(64, 1)},
                                 {"index_head_dim", args["--index-head-dim"].integerOr(128, 1)}});
        }
        return name + " mlp";
    };
    std::vector<std::string> entries;
    for (int layer = 0; std::ssize(entries) < patch.countAt("model.layers").value_or(0); ++layer) {
        if (!empty.contains(layer)) {
            entries.push_back(blockOf(layer < std::ssize(ratios) ? ratios[layer] : "0"));
        }
    }
    patch.set("model.layer_blocks", entries, source);
    patch.set("model.mtp_blocks", Json::array({blockOf("0")}), source);
    patch.set("model.blocks", blocks, source);
    patch.set("model.mla", nullptr, source);
    patch.set("model.kv_heads", 1, source);
    patch.copyCount("model.head_dim", args["--qk-head-dim"], 512);
}

} // namespace

void addImpliedFlags(MegatronArgs& args, const Scenario& whole) {
    const Json& table = megatronOptions().json();
    for (const auto& alias : table.at("aliases").items()) {
        if (const ConfigValue given = args[alias.key()]; given.isOn()) {
            args.set(alias.value().get<std::string>(), given.json(), given.name());
        }
    }
    for (const auto& cause : table.at("implied").items()) {
        const ConfigValue given = args.optional(cause.key());
        for (const auto& flag : cause.value().items()) {
            if (args.has(cause.key()) && given.word() != "0" && !args.has(flag.key()) &&
                (flag.key() != "--bf16" || !args.has("--fp16"))) {
                args.set(flag.key(), flag.value(), given.name());
            }
        }
    }
    if (const auto samples = samplesInAStep(args); samples && !args.has("--global-batch-size")) {
        args.set("--global-batch-size", *samples, "--rollout-batch-size x --n-samples-per-prompt");
    }
    if (args.has("--use-dynamic-batch-size")) {
        addDynamicBatch(args, whole);
    }
}

std::set<int> emptyLayersOf(const MegatronArgs& args) {
    const ConfigValue listed = args["--noop-layers"];
    const std::string text = listed.text();
    std::set<int> layers;
    for (const std::string_view word : splitAt(text, ",{}[] ")) {
        if (const Json index = word; !word.empty()) {
            layers.insert(
                ConfigValue(&index, listed.name()).integer(0, args["--num-layers"].integerOr(limits::layers, 1) - 1));
        }
    }
    return layers;
}

void checkForkFlags(const MegatronArgs& args, Patch& patch) {
    const ConfigValue batch = args.optional("--global-batch-size");
    if (const auto samples = samplesInAStep(args); samples && batch && batch.integer() != *samples) {
        patch.error("training.global_batch",
                    "slime needs {} to be the {} samples that a rollout gives each step. Change it, or remove it.",
                    batch.name(), *samples);
    }
    if (args.has("--use-dynamic-batch-size") && !args.has("--max-tokens-per-gpu")) {
        patch.error("training.micro_batch", "--use-dynamic-batch-size needs --max-tokens-per-gpu. Add it.");
    }
    if (args.has("--swap-optimizer") && args.has("--reuse-fp32-param")) {
        patch.error("training.offload.optimizer",
                    "MindSpeed takes either --swap-optimizer or --reuse-fp32-param. Remove one.");
    }
}

void readForkBlocks(const MegatronArgs& args, Patch& patch) {
    if (args.has("--kv-compress")) {
        readCompressedAttention(args, patch);
    } else if (const ConfigValue zero = args["--num-zero-experts"];
               zero.isOn() || args.joined("--spec").find("longcat") != std::string::npos) {
        const std::string attention = args.has("--enable-dsa-indexer") ? "sparse" : "attention";
        patch.set("model.layer_blocks", Json::array({fmt::format("{0} dense+experts {0} dense", attention)}), zero);
        Json blocks = patch.at("model.blocks");
        blocks["experts"]["empty_experts"] = zero.integerOr(0);
        patch.set("model.blocks", blocks, zero);
    }
}

} // namespace bubblescope
