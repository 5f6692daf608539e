#include "frameworks/megatron/megatron_launch.h"
#include "model/layer_pattern.h"

#include <algorithm>

namespace bubblescope {

void checkMegatronMethods(LaunchCheck& check) {
    const Training& training = check.training;
    const Offload& offload = training.offload;
    const bool isMuon = training.usesMuon();
    const bool narrowsState = *training.momentDtype != Precision::Fp32 || *training.masterDtype != Precision::Fp32;
    const bool offloadsLayers = *offload.activations > 0 && offload.operators.empty();
    const auto offloads = [&](const char* name) {
        return *offload.activations > 0 && std::ranges::count(offload.operators, name) > 0;
    };
    const bool recomputes = check.recomputes(RecomputeMode::Select) || check.recomputes(RecomputeMode::Full);
    check.applyOfRelease(
        {{isMuon && usesFsdp(check.parallel), "parallel.zero_stage",
          "{training.optimizer} muon does not run with FSDP. Lower {parallel.zero_stage} to 1."},
         {isMuon && (narrowsState || *offload.optimizer > 0), "training.optimizer",
          "only Adam's state can be narrow or offloaded. Change {training.optimizer}, or those settings."},
         {*offload.optimizer > 0 && *training.precision == Precision::Fp8 && *training.fp8Weights &&
              fp8RecipeOf(training, {}) != Fp8Recipe::Delayed,
          "training.fp8_weights",
          "{training.offload.optimizer} takes {training.fp8_weights} only with delayed scaling. Remove one."},
         {offloadsLayers && check.pp > 1, "parallel.pp",
          "{training.offload.activations} offloads whole layers, which does not run with {parallel.pp}. Offload single "
          "operators, or use no pipeline."},
         {offloadsLayers && recomputes, "training.recompute",
          "{training.offload.activations} offloads whole layers, which does not run with {training.recompute}. Offload "
          "single operators, or keep one."},
         {offloads("attention_out") && !offloads("attention"), "training.offload.operators",
          "the input of attention's output projection is offloaded only with attention's own tensors. Add those to "
          "{training.offload.operators}."}});
}

void checkMegatronBlocks(LaunchCheck& check) {
    if (!check.scenario.model) {
        return;
    }
    const Model& model = *check.scenario.model;
    const bool isSparse = hasSparseAttention(model);
    const bool hasStreams = *model.residualStreams > 1 && *model.streamMixing == StreamMixing::EachBlock;
    const bool fusesRotary = std::ranges::count(check.training.unfused, Kernel::Rotary) == 0;
    check.applyOfRelease(
        {{isSparse && check.cp > 1 && check.option("--cp-comm-type").find("gather") == std::string_view::npos,
          "parallel.cp", "sparse attention takes {parallel.cp} only with --cp-comm-type allgather. Set it to 1."},
         {isSparse && fusesRotary && check.scenario.launch && !check.scenario.launch->pricedOptions.empty(),
          "training.unfused", "sparse attention needs --no-rope-fusion. Add it."},
         {hasStreams && check.pp > 1, "parallel.pp",
          "{model.residual_streams} does not run with {parallel.pp}. Use no pipeline."},
         {hasStreams && check.recomputes(RecomputeMode::Full), "training.recompute",
          "{model.residual_streams} does not run with full recompute. Change {training.recompute}."},
         {hasStreams && *model.mtpLayers > 0, "model.mtp_layers",
          "{model.residual_streams} does not run with {model.mtp_layers}. Set that to 0."},
         {hasStreams && *check.training.fp32Residual, "training.fp32_residual",
          "{model.residual_streams} does not run with {training.fp32_residual}. Remove that."},
         {model.mla && model.blocks.contains("attention") &&
              model.blocks.at("attention").outputGate == OutputGate::Whole,
          "model.blocks", "latent attention takes no gate on its result. Remove that from {model.blocks}."}});
}

} // namespace bubblescope
