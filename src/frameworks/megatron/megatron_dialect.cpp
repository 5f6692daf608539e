#include "frameworks/export_dialect.h"
#include "frameworks/megatron/layout_string.h"

#include <fmt/format.h>

#include <algorithm>

namespace bubblescope {
namespace {

std::vector<LayerPlan> megatronRecomputePlans(const ExportPlan& plan) {
    constexpr int mostTried = 32;
    const std::vector<int> layers = plan.layers();
    const int deepest = std::ranges::max(layers);
    const int own = std::ranges::max(plan.layersIn(RecomputeMode::Full));
    std::vector<LayerPlan> plans{planWithMode(layers, RecomputeMode::None),
                                 planWithMode(layers, RecomputeMode::Select)};
    for (int count = 1; count <= deepest; ++count) {
        if (count % (1 + deepest / mostTried) == 0 || count == own || count == deepest) {
            plans.push_back(planWithMode(layers, RecomputeMode::Full, count));
        }
    }
    return plans;
}

void adaptToMegatron(Scenario& scenario, Diagnostics& notes) {
    constexpr auto modules = std::to_array<std::string_view>(
        {"core_attn", "layernorm", "mlp", "moe", "moe_act", "mla_up_proj", "shared_experts"});
    const auto isForeign = [&](const std::string& module) {
        return std::ranges::find(modules, module) == modules.end();
    };
    const Training& training = scenario.training;
    const bool selects = *training.recompute == RecomputePolicy::Selective || training.recomputeLayers;
    if (std::erase_if(scenario.training.recomputeModules, isForeign) > 0 && selects &&
        costSourceOf(scenario) == CostSource::Model) {
        notes.push_back(warning("training.recompute_modules", "Megatron-LM's selective recompute takes only {}.",
                                fmt::join(modules, ", ")));
    }
    if (scenario.training.recomputeModules.empty()) {
        scenario.training.recomputeModules = {"core_attn"};
    }
    const Layout layout = resolveLayout(scenario);
    const int replicas = layout.dp * layout.cp;
    if (const auto group = scenario.parallel.zeroGroup; group && *group < replicas && replicas % *group != 0) {
        notes.push_back(warning("parallel.zero_group",
                                "Megatron-LM needs ZeRO groups that divide the replicas, so it shards over all."));
        scenario.parallel.zeroGroup.reset();
    }
}

std::string megatronSplitFlags(const ExportPlan& plan) {
    const int vpp = plan.layout.vpp();
    std::string text;
    if (!plan.isSplitEvenly()) {
        text = fmt::format("--pipeline-model-parallel-layout \"{}\"\n", layoutString(plan.layers(), plan.mtpLayers()));
    } else if (vpp > 1) {
        text = fmt::format("--num-virtual-stages-per-pipeline-rank {}\n", vpp);
    }
    if (plan.layout.groupSize && vpp > 1) {
        text += fmt::format("--microbatch-group-size-per-virtual-pipeline-stage {}\n", *plan.layout.groupSize);
    }
    return text;
}

std::string megatronRecomputeFlags(const ExportPlan& plan) {
    if (plan.uses(RecomputeMode::Select)) {
        return fmt::format("--recompute-granularity selective\n--recompute-modules {}\n",
                           fmt::join(plan.scenario.training.recomputeModules, " "));
    }
    if (!plan.uses(RecomputeMode::Full)) {
        return "";
    }
    const bool isPartial = plan.uses(RecomputeMode::None);
    return fmt::format("--recompute-granularity full\n--recompute-method {}\n--recompute-num-layers {}\n",
                       isPartial ? "block" : "uniform",
                       isPartial ? std::ranges::max(plan.layersIn(RecomputeMode::Full)) : 1);
}

std::string megatronZeroFlags(const ExportPlan& plan) {
    const Parallel& parallel = plan.scenario.parallel;
    if (*parallel.zeroStage == 0) {
        return "";
    }
    std::string text = "--use-distributed-optimizer\n";
    if (*parallel.zeroStage > 1) {
        text += fmt::format("--use-megatron-fsdp\n--data-parallel-sharding-strategy {}\n",
                            *parallel.zeroStage == 2 ? "optim_grads" : "optim_grads_params");
    }
    if (const int replicas = plan.layout.dp * plan.layout.cp; parallel.zeroGroup && *parallel.zeroGroup < replicas) {
        text += fmt::format("--num-distributed-optimizer-instances {}\n", replicas / *parallel.zeroGroup);
    }
    return text;
}

std::string megatronText(const ExportPlan& plan) {
    const Layout& layout = plan.layout;
    const Training& training = plan.scenario.training;
    std::string text =
        fmt::format("--tensor-model-parallel-size {}\n--pipeline-model-parallel-size {}\n--context-parallel-size {}\n",
                    layout.tp, layout.pp(), layout.cp);
    if (layout.ep > 1 || layout.expertTp != layout.tp) {
        text += fmt::format("--expert-model-parallel-size {}\n--expert-tensor-parallel-size {}\n", layout.ep,
                            layout.expertTp);
    }
    if (*plan.scenario.parallel.sequenceParallel) {
        text += "--sequence-parallel\n";
    }
    if (layout.cp > 1 && *training.cpMode == ContextMode::AllToAll) {
        text += "--cp-comm-type a2a\n";
    }
    text += fmt::format("--micro-batch-size {}\n--global-batch-size {}\n", *training.microBatch,
                        std::int64_t{*training.microBatch} * layout.dp * layout.shape.microbatches);
    return text + megatronZeroFlags(plan) + megatronSplitFlags(plan) + megatronRecomputeFlags(plan);
}

} // namespace

const ExportDialect& megatronDialect() {
    static const ExportDialect dialect{.key = "megatron",
                                       .name = "Megatron-LM",
                                       .version = "main (d98e8a64)",
                                       .form = "Flags",
                                       .checkedAs = "megatron-te",
                                       .allowsEmptyMiddleStages = true,
                                       .recomputeRule = "takes one setting for all stages: none, its own selective "
                                                        "recompute, or the first n layers of each in full",
                                       .recomputePlans = megatronRecomputePlans,
                                       .adapt = adaptToMegatron,
                                       .text = megatronText};
    return dialect;
}

} // namespace bubblescope
