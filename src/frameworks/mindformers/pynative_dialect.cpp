#include "frameworks/mindformers/mindformers_files.h"
#include "syntax/edit/document_edit.h"

namespace bubblescope {
namespace {

/// It lists the layers that are recomputed in full, so any number of each stage's will do.
std::vector<LayerPlan> pyNativeRecomputePlans(const ExportPlan& plan) {
    std::vector<LayerPlan> plans = noneOrFullRecompute(plan);
    LayerPlan own(plan.stages.size());
    for (std::size_t stage = 0; stage < own.size(); ++stage) {
        own[stage][RecomputeMode::None] = plan.stages[stage][RecomputeMode::None];
        own[stage][RecomputeMode::Full] = plan.stages[stage].layers() - own[stage][RecomputeMode::None];
    }
    plans.insert(plans.begin() + 1, own);
    return plans;
}

void adaptToPyNative(Scenario& scenario, Diagnostics& notes) {
    Parallel& parallel = scenario.parallel;
    const Layout layout = resolveLayout(scenario);
    if (layout.dp * layout.cp == 1) {
        parallel.zeroStage = 0;
    } else if (*parallel.zeroStage == 1 || (*parallel.zeroStage == 0 && layout.cp > 1)) {
        notes.push_back(warning("parallel.zero_stage",
                                "PyNative has no ZeRO stage {} here: FSDP shards the gradients too.",
                                *parallel.zeroStage));
        parallel.zeroStage = 2;
    }
    if (*parallel.tp > 1 && !*parallel.sequenceParallel) {
        notes.push_back(
            warning("parallel.sequence_parallel", "PyNative's tensor parallelism needs sequence parallelism."));
        parallel.sequenceParallel = true;
    }
}

std::vector<Topic> pyNativeLayerKeys(const ExportPlan& plan) {
    std::vector<std::string> byRank(plan.layout.pp());
    Json full = Json::array();
    int first = 0;
    for (std::size_t stage = 0; stage < plan.stages.size(); first += plan.stages[stage++].layers()) {
        std::string& ranges = byRank[stage % byRank.size()];
        ranges += fmt::format("{}{}-{}", ranges.empty() ? "" : ",", first, first + plan.stages[stage].layers() - 1);
        if (const int count = plan.stages[stage][RecomputeMode::Full]; count > 0) {
            full.push_back(fmt::format("{}-{}", first, first + count - 1));
        }
    }
    return {{withDefault("parallelism.pipeline_parallel_layers_per_stage",
                         plan.isSplitEvenly() ? Json("auto") : Json(byRank), "auto")},
            {{"recompute.mode", valueIf(!full.empty(), "full")},
             {"recompute.full_recompute_layer", valueIf(!full.empty(), full)}}};
}

std::vector<Topic> pyNativeKeys(const ExportPlan& plan) {
    const Layout& layout = plan.layout;
    const Parallel& parallel = plan.scenario.parallel;
    const Training& training = plan.scenario.training;
    const int shards = *parallel.zeroStage == 0
                           ? 1
                           : std::min(layout.dp, parallel.zeroGroup.value_or(layout.dp * layout.cp) / layout.cp);
    std::vector<Topic> topics{
        {{"training.local_batch_size", *training.microBatch}},
        {{"training.global_batch_size", std::int64_t{*training.microBatch} * layout.dp * layout.shape.microbatches}},
        {{"parallelism.data_parallel_shard", shards},
         withDefault("parallelism.reshard_after_forward_policy", *parallel.zeroStage == 2 ? "never" : "default",
                     "default")},
        {{"parallelism.tensor_parallel", layout.tp},
         withDefault("parallelism.sequence_parallel", layout.tp > 1, false),
         withDefault("parallelism.enable_loss_parallel", layout.tp > 1, false)},
        {withDefault("parallelism.enable_mc2", training.overlap.tp == true && layout.tp > 1, false)},
        {withDefault("parallelism.context_parallel", layout.cp, 1),
         withDefault("parallelism.context_parallel_method",
                     *training.cpMode == ContextMode::Ring ? "colossal" : "ulysses", "colossal")},
        {withDefault("parallelism.expert_parallel", layout.ep, 1)},
        {{"parallelism.pipeline_parallel", layout.pp()}},
        {withDefault("parallelism.pipeline_parallel_interleave_num", layout.vpp(), 1),
         withDefault("parallelism.pipeline_parallel_schedule", layout.schedule->name == "gpipe" ? "gpipe" : "1f1b",
                     "1f1b")},
        {withDefault("parallelism.pipeline_parallel_overlap_p2p", training.overlap.pp == true, false)},
        training.seqLen ? Topic{{"model.seq_length", *training.seqLen}} : Topic()};
    std::ranges::move(pyNativeLayerKeys(plan), std::back_inserter(topics));
    return topics;
}

std::string pyNativeFile(const ExportPlan& plan, Assignments settings) {
    Topic all(settings.begin(), settings.end());
    std::ranges::move(mindFormersModelKeys(plan.wholeModel(), true, "model."), std::back_inserter(all));
    return editedYaml(
        "# PLACEHOLDER: add your train_dataset, lr_scheduler and checkpoint sections.\noptimizer:\n  type: AdamW\n",
        settingsToSpell(all, false));
}

} // namespace

const ExportDialect& pyNativeDialect() {
    static const ExportDialect dialect{.key = "mindformers-pynative",
                                       .name = "MindFormers PyNative",
                                       .version = "master (167a50de)",
                                       .form = "YAML",
                                       .suffix = "yaml",
                                       .checkedAs = "mindformers-pynative",
                                       .recomputeRule = "is told only of whole layers here",
                                       .recomputePlans = pyNativeRecomputePlans,
                                       .adapt = adaptToPyNative,
                                       .topics = pyNativeKeys,
                                       .text = yamlToPaste,
                                       .wholeText = pyNativeFile};
    return dialect;
}

} // namespace bubblescope
