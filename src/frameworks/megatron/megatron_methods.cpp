#include "frameworks/megatron/megatron_methods.h"

#include "base/text.h"
#include "frameworks/pipeline_patch.h"
#include "model/huggingface/adapter_import.h"

#include <algorithm>
#include <cmath>

namespace bubblescope {
namespace {

/// The values of --offload-modules, with the operator whose saved tensors each one moves.
constexpr auto offloadModules =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"attn_norm", "attention_norm"},
                                                                  {"qkv_linear", "qkv"},
                                                                  {"core_attn", "attention"},
                                                                  {"attn_proj", "attention_out"},
                                                                  {"mlp_norm", "mlp_norm"},
                                                                  {"expert_fc1", "experts_up"},
                                                                  {"moe_act", "experts_act"}});

void readOptimiser(const MegatronArgs& args, Patch& patch) {
    if (const ConfigValue optimiser = args["--optimizer"];
        optimiser.word() == "muon" || optimiser.word() == "dist_muon") {
        patch.set("training.optimizer", "muon", optimiser);
        patch.copyCount("training.muon_steps", args["--muon-num-ns-steps"]);
        if (const ConfigValue mode = args["--muon-tp-mode"]) {
            patch.set("training.muon_tp_mode", mode.word(), mode);
        }
        if (optimiser.word() == "dist_muon") {
            patch.set("parallel.zero_stage", 1, optimiser);
        }
    }
    if (const ConfigValue offloads = args.anyOf({"--optimizer-cpu-offload"})) {
        patch.set("training.offload.optimizer", args["--optimizer-offload-fraction"].numberOr(1), offloads);
        patch.copyFlag("training.offload.overlapped", args.anyOf({"--overlap-cpu-optimizer-d2h-h2d"}));
    } else if (const ConfigValue swaps = args.anyOf({"--swap-optimizer"})) {
        patch.set("training.offload.optimizer", 1, swaps);
        patch.set("training.offload.swapped", true, swaps);
    }
}

void readActivationOffload(const MegatronArgs& args, const Scenario& whole, Patch& patch) {
    const ConfigValue layers = args["--cpu-offloading-num-layers"];
    if (const auto total = layerCountIn(whole); total && layers.integerOr(0) > 0) {
        patch.set("training.offload.activations", std::min(1.0, layers.number() / *total), layers);
    }
    if (const ConfigValue byModule = args.anyOf({"--fine-grained-activation-offloading", "--swap-attention"})) {
        Json operators;
        for (const std::string& word : args.words("--offload-modules")) {
            const auto* const found =
                std::ranges::find(offloadModules, word, [](const auto& each) { return each.first; });
            if (found == offloadModules.end()) {
                return patch.unpriced(args["--offload-modules"],
                                      "It offloads a module whose tensors are not modelled.");
            }
            operators.push_back(found->second);
        }
        patch.set("training.offload.activations",
                  operators.empty() ? 0 : args["--activation-offload-fraction"].numberOr(1), byModule);
        patch.set("training.offload.operators", operators, args["--offload-modules"]);
    }
}

} // namespace

void readMegatronMethods(const MegatronArgs& args, const Scenario& whole, Patch& patch) {
    readOptimiser(args, patch);
    readActivationOffload(args, whole, patch);
    if (const Json modules = args.words("--lora-target-modules"); !modules.empty()) {
        patch.copyCount("training.lora.rank", args["--lora-r"], 16);
        copyLoraTargets({&modules, args["--lora-target-modules"].name()}, patch);
    }
    const ConfigValue packs = args.anyOf({"--sft", "--pack", "--neat-pack", "--dataloader-inter-document-masking"});
    if (const ConfigValue varies = args.anyOf({"--no-pad-to-seq-lengths", "--variable-seq-lengths"});
        varies && !packs && !args.has("--actor-num-nodes")) {
        patch.set("training.packing", nameOf(PackingRule::None), varies);
        if (!whole.training.hasDocuments()) {
            patch.unpriced(varies,
                           "Each micro-batch is as long as its samples, whose lengths the file does not hold. Add a "
                           "CSV of their lengths.",
                           "training.document_lengths");
        }
    }
    if (packs && !whole.training.hasDocuments()) {
        patch.warn("training.document_lengths",
                   "{} packs documents, but their lengths are not given. The figures are for the worst case, in which "
                   "each fills a sequence. Add a CSV of their lengths.",
                   packs.name());
    }
}

Topic megatronOptimiserFlags(const ExportPlan& plan) {
    const Training& training = plan.scenario.training;
    const bool isMuon = training.usesMuon();
    return {withDefault("--optimizer", lowerCase(*training.optimizer), "adam"),
            withDefault("--muon-num-ns-steps", valueIf(isMuon, *training.muonSteps), 5),
            withDefault("--muon-tp-mode", valueIf(isMuon, nameOf(*training.muonTpMode)), "duplicated")};
}

Topic megatronOffloadFlags(const ExportPlan& plan) {
    const Offload& offload = plan.scenario.training.offload;
    Json modules;
    for (const auto& [module, name] : offloadModules) {
        if (*offload.activations > 0 && std::ranges::count(offload.operators, name) > 0) {
            modules.push_back(module);
        }
    }
    const int total = plan.scenario.model ? plan.scenario.model->layers.value_or(0) : 0;
    const auto layers = std::min<std::int64_t>(total - 1, std::llround(*offload.activations * total));
    const bool onHost = *offload.optimizer > 0 && !*offload.swapped;
    Topic topic{{"--optimizer-cpu-offload", valueIf(onHost)},
                withDefault("--optimizer-offload-fraction", valueIf(onHost, *offload.optimizer), 1.0),
                {"--overlap-cpu-optimizer-d2h-h2d", valueIf(onHost && *offload.overlapped)},
                {"--swap-optimizer", valueIf(*offload.optimizer > 0 && *offload.swapped)},
                {"--cpu-offloading-num-layers", valueIf(modules.is_null() && layers > 0, layers)},
                {"--fine-grained-activation-offloading", valueIf(!modules.is_null())},
                withDefault("--activation-offload-fraction", valueIf(!modules.is_null(), *offload.activations), 1.0),
                {"--offload-modules", modules}};
    if (!modules.is_null()) {
        topic.push_back({"$NVTE_CPU_OFFLOAD_V1", "1"});
    }
    return topic;
}

} // namespace bubblescope
