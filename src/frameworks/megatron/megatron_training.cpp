#include "base/text.h"
#include "frameworks/megatron/megatron_patch.h"
#include "frameworks/pipeline_patch.h"

namespace bubblescope {
namespace {

/// The flags that each add one module, as MindSpeed's do, count beside the list.
void readMegatronModules(const MegatronArgs& args, bool isListed, Patch& patch) {
    std::vector<std::string> modules = args.words("--recompute-modules");
    const bool usesDefault = modules.empty() && (isListed || args.has("--moe-layer-recompute"));
    for (const auto& [flag, module] : {std::pair{"--moe-layer-recompute", "moe"},
                                       {"--recompute-norm", "layernorm"},
                                       {"--recompute-activation-function", "mlp_act"},
                                       {"--recompute-activation-function", "moe_act"}}) {
        if (args.anyOf({flag}) && std::ranges::count(modules, module) == 0) {
            modules.emplace_back(module);
        }
    }
    if (usesDefault && !modules.empty()) {
        modules.insert(modules.begin(), "core_attn");
    }
    patch.set("training.recompute_modules", modules.empty() ? Json() : Json(modules), args["--recompute-modules"]);
}

/// A schedule such as "0:64 10B:256" is priced at its last batch.
void readMegatronBatch(const MegatronArgs& args, const Scenario& whole, Patch& patch) {
    const int micro =
        patch.copyCount("training.micro_batch", args.firstOf({"--micro-batch-size", "--batch-size"})).value_or(1);
    const ConfigValue given = args["--global-batch-size"];
    if (const ConfigValue schedule = args["--step-batch-size-schedule"]) {
        const std::string steps = args.joined("--step-batch-size-schedule");
        const Json last = steps.substr(steps.rfind(':') + 1);
        patch.copyCount("training.global_batch", {&last, schedule.name()});
    } else if (const auto batch = patch.copyCount("training.global_batch", given);
               batch && args.anyOf({"--decrease-batch-size-if-needed"})) {
        const std::int64_t round = std::int64_t{micro} * replicasIn(whole).value_or(1);
        patch.set("training.global_batch", *batch < round ? *batch : *batch / round * round, given);
    } else if (!args.has("--global-batch-size") && args.has("--micro-batch-size") && isSecondReading(whole) &&
               !whole.training.globalBatch && !whole.parallel.microbatches) {
        patch.set("parallel.microbatches", 1, given);
    }
}

/// MindSpeed may deal a rank's recomputed layers out to its chunks in turn.
Json recomputedInEachChunk(const MegatronArgs& args, int count, const Patch& patch) {
    const int chunks = patch.countAt("parallel.vpp").value_or(1);
    if (chunks == 1 || !args.anyOf({"--enable-recompute-layers-per-pp-rank"})) {
        return count;
    }
    Json rows;
    for (int chunk = 0; chunk < chunks; ++chunk) {
        const int most = patch.countAt("model.layers").value_or(limits::layers) /
                         (chunks * patch.countAt("parallel.pp").value_or(1));
        rows.push_back(std::vector(patch.countAt("parallel.pp").value_or(1),
                                   std::min(most, (count + chunks - 1 - chunk) / chunks)));
    }
    return rows;
}

void readMegatronRecompute(const MegatronArgs& args, Patch& patch) {
    const ConfigValue granularity = args["--recompute-granularity"];
    const ConfigValue shorthand = args.anyOf({"--recompute-activations"});
    const ConfigValue method = args.firstOf({"--recompute-method", "--activations-checkpoint-method"});
    const ConfigValue count =
        args.firstOf({"--recompute-num-layers", "--activations-checkpoint-num-layers", "--checkpoint-num-layers"});
    const ConfigValue oldSwitch = args.anyOf({"--checkpoint-activations", "--activations-checkpoint-method"});
    if (granularity.isOn() && granularity.word() != "full" && granularity.word() != "selective") {
        granularity.refuseAsNot("full or selective");
    }
    if (method && method.word() != "uniform" && method.word() != "block") {
        method.refuseAsNot("uniform or block");
    }
    const bool isListed = shorthand || granularity.word() == "selective";
    const ConfigValue oneModule =
        args.anyOf({"--moe-layer-recompute", "--recompute-norm", "--recompute-activation-function"});
    if (isListed || (oneModule && !granularity.isOn())) {
        patch.set("training.recompute", "selective", granularity.otherwise(shorthand).otherwise(oneModule));
        readMegatronModules(args, isListed, patch);

        return;
    }
    if (!granularity.isOn() && !oldSwitch) {
        patch.set("training.recompute", "none", granularity);
        if (method) {
            patch.warn("training.recompute", "{} does nothing without --recompute-granularity full.", method.name());
        }
        return;
    }
    patch.set("training.recompute", "full", granularity.otherwise(oldSwitch));
    if (!oldSwitch && (!args.has("--recompute-method") || !args.has("--recompute-num-layers"))) {
        patch.error("training.recompute",
                    "{} full needs --recompute-method and --recompute-num-layers. For every layer, give uniform and 1.",
                    granularity.name());
    }
    if (method.word() == "block") {
        patch.set("training.recompute_layers.full",
                  recomputedInEachChunk(args, count.integerOr(1, 0, limits::layers), patch), count);
    } else if (count.integerOr(1) > 1) {
        patch.unpriced(count, "With the uniform method, it recomputes several layers as one group.",
                       "training.recompute");
    }
}

} // namespace

void readMegatronTraining(const MegatronArgs& args, const Scenario& whole, Patch& patch) {
    patch.copyCount("training.seq_len", args.firstOf({"--seq-length", "--encoder-seq-length"}));
    readMegatronBatch(args, whole, patch);
    readMegatronRecompute(args, patch);
    patch.copyFlag("training.sliced_checkpoints",
                   args.anyOf({"--distribute-saved-activations", "--distribute-checkpointed-activations",
                               "--partition-activations"}));
}

} // namespace bubblescope
