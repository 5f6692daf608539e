#include "base/text.h"
#include "frameworks/megatron/megatron_patch.h"
#include "frameworks/pipeline_patch.h"

namespace bubblescope {
namespace {

void readMegatronModules(const MegatronArgs& args, Patch& patch) {
    const std::string text = args.joined("--recompute-modules");
    std::vector<std::string_view> modules = splitAt(text, " ,[]\"");
    std::erase(modules, "");
    patch.set("training.recompute_modules", modules.empty() ? Json() : Json(modules), args["--recompute-modules"]);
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
    if (shorthand || granularity.word() == "selective") {
        patch.set("training.recompute", "selective", granularity.otherwise(shorthand));
        readMegatronModules(args, patch);
        if (!shorthand && args["--recompute-method"]) {
            patch.error("training.recompute", "{} must not be given with selective recompute. Remove it.",
                        method.name());
        }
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
        patch.set("training.recompute_layers.full", count.integerOr(1, 0, limits::layers), count);
    } else if (count.integerOr(1) > 1) {
        patch.notModelled(count, "recomputing several layers as one group");
    }
}

void readMegatronKernels(const MegatronArgs& args, Patch& patch) {
    const ConfigValue deepSpeed = args.anyOf({"--deepspeed"});
    const ConfigValue implementation = args["--transformer-impl"];
    // Transformer Engine is the default, except in the releases that still had these flags.
    const bool isOld = args.anyOf({"--DDP-impl", "--checkpoint-activations", "--model-parallel-size",
                                   "--use-legacy-models", "--activations-checkpoint-method"})
                           .flag();
    const bool usesEngine = implementation ? implementation.word() != "local" : !isOld && !deepSpeed;
    const char* plain = usesEngine ? "megatron-te" : "megatron";
    patch.set("training.framework", deepSpeed ? "megatron-deepspeed" : plain, deepSpeed ? deepSpeed : implementation);
    const ConfigValue flash = args.anyOf({"--use-flash-attn", "--use-flash-attn-v2", "--use-flash-attn-triton"});
    const ConfigValue backend = args.optional("--attention-backend");
    const bool isUnfused = backend.word().ends_with("unfused") || backend.word().ends_with("local");
    patch.set("training.flash_attention", !isUnfused && (flash || usesEngine),
              backend.otherwise(flash).otherwise(implementation));

    const ConfigValue half = args.anyOf({"--bf16", "--fp16"});
    if (const ConfigValue eight = args.anyOf({"--fp8-format", "--fp8-hybrid", "--fp8-e4m3"})) {
        patch.set("training.precision", "fp8", eight);
    } else if (half) {
        patch.set("training.precision", args.has("--bf16") ? "bf16" : "fp16", half);
    } else if (args.has("--hidden-size")) {
        patch.set("training.precision", "fp32", half);
    }
    if (const ConfigValue wide = args.anyOf({"--accumulate-allreduce-grads-in-fp32"}); wide && args.has("--fp16")) {
        patch.set("training.grad_dtype", "fp32", wide); // With bf16 it is the default.
    }
    if (const ConfigValue narrow = args.anyOf({"--grad-reduce-in-bf16"})) {
        patch.set("training.grad_dtype", "bf16", narrow);
        patch.set("training.grad_reduce_dtype", "bf16", narrow);
    }
    patch.copyFlag("training.fused_cross_entropy", args.anyOf({"--cross-entropy-loss-fusion"}), false);
    patch.copyFlag("training.overlap.dp", args.anyOf({"--overlap-grad-reduce"}), false);
    patch.copyFlag("training.overlap.tp", args.anyOf({"--tp-comm-overlap"}), false);
    patch.copyFlag("training.overlap.ep", args.anyOf({"--overlap-moe-expert-parallel-comm", "--moe-fb-overlap"}));
}

/// The bits of a type such as bf16 or torch.uint8; 32 where none is given.
int bitsOfStateType(const ConfigValue& type) {
    const std::string name = type.word();
    for (const int bits : {32, 16, 8}) {
        if (!type || name.ends_with(std::to_string(bits))) {
            return bits;
        }
    }
    type.refuseAsNot("fp32, fp16, bf16 or fp8");
}

void readMegatronOptimiserTypes(const MegatronArgs& args, Patch& patch) {
    const ConfigValue narrows = args.anyOf({"--use-precision-aware-optimizer"});
    if (!narrows) {
        return;
    }
    const ConfigValue first = args["--exp-avg-dtype"];
    const ConfigValue second = args["--exp-avg-sq-dtype"];
    const ConfigValue& wider = bitsOfStateType(first) >= bitsOfStateType(second) ? first : second;
    if (bitsOfStateType(wider) == 8) {
        patch.set("training.moment_dtype", "fp8", wider);
    } else {
        copyPrecision("training.moment_dtype", wider, patch);
    }
    if (bitsOfStateType(first) != bitsOfStateType(second)) {
        patch.warn("training.moment_dtype", "{} and {} differ in width. The figures take the wider for both.",
                   first.name(), second.name());
    }
    const ConfigValue master = args["--main-params-dtype"];
    copyPrecision("training.master_dtype", master, patch);
    copyPrecision("training.grad_dtype", args["--main-grads-dtype"], patch);
    if (bitsOfStateType(master) == 32 && args.has("--bf16")) {
        patch.notModelled(narrows, "keeping only the 16 bits that the bf16 weights lack");
    }
}

void readMegatronRouting(const MegatronArgs& args, Patch& patch) {
    if (const ConfigValue dispatcher = args.optional("--moe-token-dispatcher-type"); dispatcher.word() == "flex") {
        patch.set("training.moe_dispatcher", "deepep", dispatcher);
    }
    if (const ConfigValue padded = args.anyOf({"--moe-pad-expert-input-to-capacity"})) {
        patch.set("training.moe_routing", "padded", padded);
    } else if (const ConfigValue forced = args.anyOf({"--moe-router-force-load-balancing"})) {
        patch.set("training.moe_routing", "balanced", forced);
    }
}

void warnOfMegatronExtras(const MegatronArgs& args, Patch& patch) {
    patch.notModelled(args.optional("--cpu-offloading-num-layers"), "offloading activations");
    patch.notModelled(args.anyOf({"--fine-grained-activation-offloading", "--swap-attention"}),
                      "offloading activations");
    patch.notModelled(args.anyOf({"--optimizer-cpu-offload", "--cpu-optimizer", "--swap-optimizer"}),
                      "offloading optimiser state");
    patch.notModelled(args.anyOf({"--distribute-saved-activations"}), "partitioning the checkpoints over tp");
    patch.notModelled(args.anyOf({"--standalone-embedding-stage"}), "a stage for the embedding alone");
    patch.notModelled(args.anyOf({"--defer-embedding-wgrad-compute"}), "deferring the output layer's weight gradient");
    patch.notModelled(args.anyOf({"--fp4-format"}), "4-bit arithmetic");
    patch.notModelled(args.optional("--noop-layers"), "leaving layers empty");
    patch.notModelled(args.optional("--num-micro-batches-with-partial-activation-checkpoints"),
                      "recompute that differs by micro-batch");
    patch.notModelled(args.optional("--activations-checkpoint-layers-per-pipeline"), "less recompute on later ranks");
    patch.notModelled(args.anyOf({"--fp8-param-gather"}), "keeping and gathering the weights in 8 bits");
    if (const ConfigValue adapted = args.optional("--lora-target-modules"); adapted.text() != "[]") { // A log's none.
        patch.notModelled(adapted, "fine-tuning with frozen weights (LoRA)");
    }
    warnOfOtherOptimiser(args.optional("--optimizer"), patch);
    if (const ConfigValue method = args.optional("--schedules-method"); method.isOn()) {
        patch.warn("parallel.schedule",
                   "{} chooses a schedule of MindSpeed's, and the figures are for Megatron-LM's. For DualPipeV, set "
                   "parallel.schedule to dualpipev and parallel.vpp to 2.",
                   method.name());
    }
    if (const ConfigValue zero = args.anyOf({"--enable-zero-bubble", "--zero-bubble-v-schedule", "--enable-1f1b-v"})) {
        patch.warn("parallel.schedule",
                   "{} chooses a schedule of the zero-bubble fork, and the figures are for Megatron-LM's. Set "
                   "parallel.schedule to zb-h1, zb-h2, zbv or auto.",
                   zero.name());
    }
    if (const ConfigValue config = args.anyOf({"--deepspeed-config"})) {
        patch.warn("parallel.zero_stage",
                   "{} names a further file, which is not read by itself. Give it after this one.", config.name());
    }
}

} // namespace

void readMegatronTraining(const MegatronArgs& args, Patch& patch) {
    patch.copyCount("training.seq_len", args.firstOf({"--seq-length", "--encoder-seq-length"}));
    patch.copyCount("training.micro_batch", args.firstOf({"--micro-batch-size", "--batch-size"}));
    patch.copyCount("training.global_batch", args["--global-batch-size"]);
    readMegatronRecompute(args, patch);
    readMegatronOptimiserTypes(args, patch);
    readMegatronKernels(args, patch);
    readMegatronRouting(args, patch);
    warnOfMegatronExtras(args, patch);
}

} // namespace bubblescope
