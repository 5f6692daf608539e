#include "frameworks/megatron/megatron_patch.h"

namespace bubblescope {
namespace {

void readImplementation(const MegatronArgs& args, Patch& patch) {
    const ConfigValue deepSpeed = args.anyOf({"--deepspeed"});
    const ConfigValue implementation = args["--transformer-impl"];
    // Transformer Engine is the default, except in the releases that still had these flags.
    const bool isOld = args.anyOf({"--DDP-impl", "--checkpoint-activations", "--model-parallel-size",
                                   "--use-legacy-models", "--activations-checkpoint-method"})
                           .flag();
    const bool usesEngine = implementation ? implementation.word() != "local" : !isOld && !deepSpeed;
    const char* plain = usesEngine ? "megatron-te" : "megatron";
    patch.set("training.framework", deepSpeed ? "megatron-deepspeed" : plain, deepSpeed ? deepSpeed : implementation);
    const ConfigValue flash =
        args.anyOf({"--use-flash-attn", "--use-flash-attn-v1", "--use-flash-attn-v2", "--use-flash-attn-triton"});
    const ConfigValue backend = args.optional("--attention-backend");
    const bool isUnfused = backend.word().ends_with("unfused") || backend.word().ends_with("local");
    patch.set("training.flash_attention", !isUnfused && (flash || usesEngine),
              backend.otherwise(flash).otherwise(implementation));
    const ConfigValue maskless = args.anyOf({"--no-create-attention-mask-in-dataloader"});
    patch.set("training.mask_tensor", maskless ? Json() : Json(true), maskless);
}

void readFusions(const MegatronArgs& args, bool hasExperts, Patch& patch) {
    const ConfigValue loss = args.anyOf({"--cross-entropy-loss-fusion"});
    const Json fusedLoss = args["--cross-entropy-fusion-impl"].word() == "te" ? Json(true) : Json("native");
    patch.set("training.fused_cross_entropy", loss ? fusedLoss : Json(false), loss);
    Json unfused;
    ConfigValue cause;
    const auto note = [&](Kernel kernel, const ConfigValue& flag, bool isUnfused) {
        if (isUnfused) {
            unfused.push_back(nameOf(kernel));
            cause = flag;
        }
    };
    for (const auto& [kernel, name] : {std::pair{Kernel::Rotary, "--no-rope-fusion"},
                                       {Kernel::Gate, "--no-bias-swiglu-fusion"},
                                       {Kernel::Softmax, "--no-masked-softmax-fusion"},
                                       {Kernel::Accumulation, "--no-gradient-accumulation-fusion"}}) {
        note(kernel, args.anyOf({name}), args.has(name));
    }
    const ConfigValue permute = args.anyOf({"--moe-permute-fusion", "--use-fused-moe-token-permute-and-unpermute"});
    note(Kernel::Permute, permute, hasExperts && !permute);
    const ConfigValue grouped = args.anyOf({"--moe-grouped-gemm"});
    note(Kernel::Experts, grouped, hasExperts && !grouped);
    patch.set("training.unfused", unfused, cause);
}

void readCudaGraphs(const MegatronArgs& args, Patch& patch) {
    const ConfigValue kind = args["--cuda-graph-impl"];
    const ConfigValue captures = kind.isOn() ? kind : args.anyOf({"--enable-cuda-graph", "--external-cuda-graph"});
    const bool isWhole = (kind.word() + args.joined("--cuda-graph-scope")).find("full_iteration") != std::string::npos;
    patch.set("training.cuda_graphs", captures ? Json(nameOf(isWhole ? CudaGraphs::Step : CudaGraphs::Layers)) : Json(),
              captures);
}

void readOverlaps(const MegatronArgs& args, Patch& patch) {
    // FSDP overlaps both, whatever the flags say.
    const ConfigValue fsdp = args.anyOf({"--use-megatron-fsdp", "--use-custom-fsdp", "--use-torch-fsdp2", "--fsdp"});
    const bool reduces =
        patch.copyFlag("training.overlap.dp", args.anyOf({"--overlap-grad-reduce"}).otherwise(fsdp), false);
    const ConfigValue gathers = args.anyOf({"--overlap-param-gather"}).otherwise(fsdp);
    const bool differs = gathers.flag() != reduces && (gathers || patch.at("parallel.zero_stage") != 0);
    patch.set("training.overlap.gather", differs ? Json(gathers.flag()) : Json(), gathers);
    patch.copyFlag("training.overlap.tp", args.anyOf({"--tp-comm-overlap", "--use-ascend-coc", "--use-ascend-mc2"}),
                   false);
    patch.copyFlag("training.overlap.ep", args.anyOf({"--overlap-moe-expert-parallel-comm", "--moe-fb-overlap",
                                                      "--moe-alltoall-overlap-comm", "--moe-allgather-overlap-comm"}));
    patch.copyFlag("training.overlap.shared_experts", args.anyOf({"--moe-shared-expert-overlap"}));
}

void readRouting(const MegatronArgs& args, Patch& patch) {
    const ConfigValue dispatcher = args["--moe-token-dispatcher-type"];
    const std::string name = dispatcher ? dispatcher.word() : args.has("--deepspeed") ? "alltoall" : "allgather";
    if (name != "flex" && name != "allgather" && !name.starts_with("alltoall")) {
        dispatcher.refuseAsNot("allgather, alltoall or flex");
    }
    const char* plain = name == "allgather" ? "allgather" : "all-to-all";
    patch.set("training.moe_dispatcher",
              name != "flex"                                                        ? plain
              : args.optional("--moe-flex-dispatcher-backend").word() == "hybridep" ? "hybridep"
                                                                                    : "deepep",
              dispatcher);
    if (const ConfigValue capacity = args["--moe-expert-capacity-factor"]; capacity.numberOr(0) > 0) {
        patch.set("training.expert_capacity", capacity.number(), capacity);
    }
    if (const ConfigValue padded = args.anyOf({"--moe-pad-expert-input-to-capacity"})) {
        patch.set("training.moe_routing", "padded", padded);
    } else if (const ConfigValue forced = args.anyOf({"--moe-router-force-load-balancing", "--fix-router"})) {
        patch.set("training.moe_routing", "balanced", forced);
    }
}

} // namespace

void readMegatronKernels(const MegatronArgs& args, const Scenario& whole, Patch& patch) {
    const bool hasExperts =
        patch.countAt("model.experts") > 0 || (!args.has("--hidden-size") && whole.model && *whole.model->experts > 0);
    readImplementation(args, patch);
    readFusions(args, hasExperts, patch);
    readCudaGraphs(args, patch);
    readOverlaps(args, patch);
    if (hasExperts) {
        readRouting(args, patch);
    }
}

} // namespace bubblescope
