#include "base/text.h"
#include "frameworks/export_dialect.h"
#include "frameworks/mindformers/offset_plan.h"
#include "frameworks/mindformers/yaml_update.h"

#include <algorithm>

namespace bubblescope {
namespace {

/// The select and comm counts both start at a stage's first layer, so one of them covers the other's layers too.
std::vector<LayerPlan> mindFormersRecomputePlans(const ExportPlan& plan) {
    LayerPlan stages = plan.stages;
    for (StagePlan& stage : stages) {
        int& fewer = stage[stage[RecomputeMode::Comm] < stage[RecomputeMode::Select] ? RecomputeMode::Comm
                                                                                     : RecomputeMode::Select];
        stage[RecomputeMode::Both] += fewer;
        fewer = 0;
    }
    return {stages};
}

void adaptToMindFormers(Scenario& scenario, Diagnostics& notes) {
    Training& training = scenario.training;
    const std::vector<std::string> itsOwn{"mlp_act"};
    const auto& byLayer = training.recomputeLayers;
    const bool selects = byLayer ? byLayer->counts[RecomputeMode::Select] || byLayer->counts[RecomputeMode::Both]
                                 : *training.recompute == RecomputePolicy::Selective;
    const bool isItsOwn = training.recomputeModules.empty()
                              ? lowerCase(training.framework.value_or("")) == "mindformers"
                              : training.recomputeModules == itsOwn;
    if (selects && !isItsOwn && costSourceOf(scenario) == CostSource::Model) {
        notes.push_back(warning(
            "training.recompute_modules",
            "MindFormers' select_recompute repeats the MLP's activation, unless you add operator patterns to it."));
    }
    training.recomputeModules = itsOwn;
}

/// False, True, or the counts. A count includes the layers that full recompute takes first.
std::string overlappingCounts(const ExportPlan& plan, std::initializer_list<RecomputeMode> modes) {
    if (std::ranges::none_of(modes, [&](RecomputeMode mode) { return plan.uses(mode); })) {
        return "False";
    }
    std::vector<int> counts = plan.layersIn(RecomputeMode::Full);
    for (std::size_t stage = 0; stage < counts.size(); ++stage) {
        for (const RecomputeMode mode : modes) {
            counts[stage] += mode == RecomputeMode::Full ? 0 : plan.stages[stage][mode];
        }
    }
    return counts == plan.layers() ? "True" : countsText(counts, plan.layout.placement());
}

std::string mindFormersModelKeys(const ExportPlan& plan) {
    std::string text = fmt::format("model:\n  model_config:\n    pp_interleave_num: {}\n", plan.layout.vpp());
    if (plan.stages.empty()) {
        return text;
    }
    std::vector<int> layers = plan.layers();
    if (*plan.scenario.training.offsetsCountMtp) {
        layers.back() += plan.mtpLayers();
        text += fmt::format("    mtp_depth: {}\n", plan.mtpLayers());
    }
    const bool isEven = std::ranges::count(layers, layers[0]) == std::ssize(layers);
    return text + fmt::format("    offset: {}\n", isEven ? "0" : offsetText(layers, plan.layout.placement()));
}

std::string_view mindFormersScheduler(const Layout& layout) {
    const std::string_view name = layout.schedule->name;
    if (name == "dualpipev" || name == "gpipe") {
        return name == "gpipe" ? "gpipe" : "zero_bubble_v";
    }
    if (name == "interleaved-less-memory") {
        return "seqsmartvpp";
    }
    return layout.shape.seqSplits > 1 ? "seqpipe" : "1f1b";
}

std::string mindFormersContextKeys(const ExportPlan& plan) {
    const Parallel& parallel = plan.scenario.parallel;
    const int zero = *parallel.zeroStage;
    std::string text = fmt::format("parallel:\n  enable_parallel_optimizer: {}\n", zero > 0 ? "True" : "False");
    if (zero > 0) {
        text += fmt::format("  parallel_optimizer_config:\n    gradient_accumulation_shard: {}\n    "
                            "optimizer_weight_shard_size: {}\n{}",
                            zero > 1 ? "True" : "False", parallel.zeroGroup.value_or(-1),
                            zero == 3 ? "    optimizer_level: level3\n" : "");
    }
    const std::string_view scheduler = mindFormersScheduler(plan.layout);
    return text + fmt::format("  pipeline_config:\n    pipeline_interleave: {}\n    pipeline_scheduler: '{}'\n",
                              plan.layout.vpp() > 1 || scheduler != "1f1b" ? "True" : "False", scheduler);
}

std::string mindFormersText(const ExportPlan& plan) {
    const Layout& layout = plan.layout;
    const Training& training = plan.scenario.training;
    const int microbatches = layout.shape.microbatches;
    std::string text = fmt::format(
        "runner_config:\n  batch_size: {}\n  gradient_accumulation_steps: {}\nmicro_batch_interleave_num: 1\n",
        *training.microBatch, layout.pp() > 1 ? 1 : microbatches);
    text += fmt::format(
        "parallel_config:\n  data_parallel: {}\n  model_parallel: {}\n  pipeline_stage: {}\n  context_parallel: {}\n"
        "  expert_parallel: {}\n  micro_batch_num: {}\n  use_seq_parallel: {}\n",
        layout.dp, layout.tp, layout.pp(), layout.cp, layout.ep, layout.pp() > 1 ? microbatches : 1,
        *plan.scenario.parallel.sequenceParallel ? "True" : "False");
    if (layout.cp > 1) {
        text += fmt::format("  context_parallel_algo: {}\n",
                            *training.cpMode == ContextMode::Ring ? "colossalai_cp" : "ulysses_cp");
    }
    if (layout.shape.seqSplits > 1) {
        text += fmt::format("  seq_split_num: {}\n", layout.shape.seqSplits);
    }
    text += mindFormersContextKeys(plan) + mindFormersModelKeys(plan);
    if (layout.ep > 1 || layout.expertTp != layout.tp) {
        text += fmt::format("moe_config:\n  expert_model_parallel: {}\n", layout.expertTp);
    }
    if (!plan.stages.empty()) {
        text += fmt::format("recompute_config:\n  recompute: {}\n  select_recompute: {}\n  select_comm_recompute: {}\n",
                            overlappingCounts(plan, {RecomputeMode::Full}),
                            overlappingCounts(plan, {RecomputeMode::Both, RecomputeMode::Select}),
                            overlappingCounts(plan, {RecomputeMode::Both, RecomputeMode::Comm}));
    }
    return text;
}

} // namespace

const ExportDialect& mindFormersDialect() {
    static const ExportDialect dialect{
        .key = "mindformers",
        .name = "MindFormers",
        .version = "r1.5.0 to master (f52743ca)",
        .form = "YAML",
        .checkedAs = "mindformers",
        .splitsSequences = true,
        .recomputeRule = "has no per-operator policy, and no stage with both select-only and comm-only layers",
        .recomputePlans = mindFormersRecomputePlans,
        .adapt = adaptToMindFormers,
        .text = mindFormersText,
        .updated = updatedMindFormersYaml};
    return dialect;
}

} // namespace bubblescope
