#include "base/text.h"
#include "frameworks/megatron/megatron_patch.h"
#include "frameworks/pipeline_patch.h"

namespace bubblescope {
namespace {

/// From a type such as bf16 or torch.uint8.
void copyStateType(Key key, const ConfigValue& type, Patch& patch) {
    if (type.word().ends_with('8')) {
        patch.set(key, "fp8", type);
    } else if (type.word() != "auto") {
        copyPrecision(key, type, patch);
    }
}

void readComputeType(const MegatronArgs& args, Patch& patch) {
    const ConfigValue half = args.anyOf({"--bf16", "--fp16"});
    if (const ConfigValue eight = args.anyOf({"--fp8-format", "--fp8-hybrid", "--fp8-e4m3"})) {
        patch.set("training.precision", "fp8", eight);
        patch.copyFlag("training.fp8_weights", args.anyOf({"--fp8-param-gather"}));
        patch.copyFlag("training.fp8_attention", args.anyOf({"--fp8-dot-product-attention"}));
        const ConfigValue recipe = args["--fp8-recipe"];
        if (recipe.word() == "custom") {
            patch.unpriced(recipe, "It takes its scaling from Python code.");
        } else {
            patch.set("training.fp8_recipe",
                      !recipe                         ? "delayed"
                      : recipe.word() == "tensorwise" ? "current"
                                                      : recipe.word(),
                      recipe);
        }
    } else if (const ConfigValue four = args.anyOf({"--fp4-format"})) {
        patch.set("training.precision", "fp4", four);
        patch.copyFlag("training.fp8_weights", args.anyOf({"--fp4-param-gather"}));
    } else if (half) {
        patch.set("training.precision", args.has("--fp16") && !args.has("--bf16") ? "fp16" : "bf16", half);
    } else if (args.has("--hidden-size")) {
        patch.set("training.precision", "fp32", half);
    }
    patch.copyFlag("training.fp32_residual", args.anyOf({"--fp32-residual-connection"}));
}

void readOptimiserTypes(const MegatronArgs& args, Patch& patch) {
    const ConfigValue narrows = args.anyOf({"--use-precision-aware-optimizer"});
    // Beside bf16 weights, these keep only the 16 bits of a master weight that those lack.
    if (const ConfigValue remainders = narrows.otherwise(args.anyOf({"--reuse-fp32-param"}));
        remainders && args.has("--bf16")) {
        patch.set("training.master_dtype", "bf16", remainders);
    }
    if (!narrows) {
        return;
    }
    const ConfigValue first = args["--exp-avg-dtype"];
    const ConfigValue second = args["--exp-avg-sq-dtype"];
    copyStateType("training.moment_dtype", first, patch);
    if (first.word() != second.word()) {
        patch.set("training.second_moment_dtype", "fp32", second);
        copyStateType("training.second_moment_dtype", second, patch);
    }
    if (const ConfigValue master = args["--main-params-dtype"]; !master.word().ends_with("32")) {
        copyPrecision("training.master_dtype", master, patch);
    }
    copyPrecision("training.grad_dtype", args["--main-grads-dtype"], patch);
}

/// Megatron-FSDP holds and sends gradients in the weights' type, unless it is told otherwise.
void readFsdpTypes(const MegatronArgs& args, Patch& patch) {
    const ConfigValue held = args["--megatron-fsdp-main-grads-dtype"];
    if (patch.at("training.precision") != "fp32") {
        patch.set("training.grad_dtype", "bf16", held);
    }
    copyStateType("training.grad_dtype", held, patch);
    patch.set("training.grad_reduce_dtype", patch.at("training.grad_dtype"), held);
    copyStateType("training.grad_reduce_dtype", args["--megatron-fsdp-grad-comm-dtype"], patch);
    if (const ConfigValue master = args["--megatron-fsdp-main-params-dtype"]; !master.word().ends_with("32")) {
        copyStateType("training.master_dtype", master, patch);
    }
}

} // namespace

void readMegatronPrecision(const MegatronArgs& args, Patch& patch) {
    readComputeType(args, patch);
    readOptimiserTypes(args, patch);
    if (const ConfigValue wide = args.anyOf({"--accumulate-allreduce-grads-in-fp32"}); wide && args.has("--fp16")) {
        patch.set("training.grad_dtype", "fp32", wide); // With bf16 it is the default.
    }
    if (const ConfigValue narrow = args.anyOf({"--grad-reduce-in-bf16"})) {
        patch.set("training.grad_dtype", "bf16", narrow);
        patch.set("training.grad_reduce_dtype", "bf16", narrow);
    }
    if (args.anyOf({"--use-megatron-fsdp"})) {
        readFsdpTypes(args, patch);
    }
}

} // namespace bubblescope
