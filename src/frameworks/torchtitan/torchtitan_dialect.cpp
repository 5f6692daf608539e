#include "frameworks/export_dialect.h"
#include "frameworks/torchtitan/torchtitan_pipeline.h"
#include "frameworks/torchtitan/torchtitan_schedules.h"

#include <fmt/format.h>

#include <algorithm>

namespace bubblescope {
namespace {

constexpr int longestTitanInterval = 16;

std::vector<LayerPlan> torchtitanRecomputePlans(const ExportPlan& plan) {
    const std::vector<int> layers = plan.layers();
    std::vector<LayerPlan> plans{planWithMode(layers, RecomputeMode::None),
                                 planWithMode(layers, RecomputeMode::Select)};
    for (int every = longestTitanInterval; every >= 1; --every) {
        plans.push_back(everyNthLayerInFull(layers, plan.layout.placement(), every));
    }
    plans.erase(std::unique(plans.begin(), plans.end()), plans.end());
    return plans;
}

void adaptToTorchtitan(Scenario& scenario, Diagnostics& notes) {
    Parallel& parallel = scenario.parallel;
    const Layout layout = resolveLayout(scenario);
    const int replicas = layout.dp * layout.cp;
    if ((*parallel.zeroStage == 1 && replicas > 1) || (*parallel.zeroStage == 0 && layout.cp > 1)) {
        notes.push_back(warning("parallel.zero_stage",
                                "torchtitan has no ZeRO stage {} here: FSDP shards the gradients too.",
                                *parallel.zeroStage));
        parallel.zeroStage = 2;
    }
    if (const auto group = parallel.zeroGroup;
        group && *group < replicas && (replicas % *group != 0 || *group % layout.cp != 0)) {
        notes.push_back(
            warning("parallel.zero_group",
                    "torchtitan needs groups that hold the cp ranks and divide the replicas, so it shards over all."));
        parallel.zeroGroup.reset();
    }
    if (layout.tp > 1 && !*parallel.sequenceParallel) {
        notes.push_back(warning("parallel.sequence_parallel",
                                "torchtitan's tensor parallelism always includes sequence parallelism."));
        parallel.sequenceParallel = true;
    }
    if (layout.expertTp != layout.tp && (layout.ep == 1 || layout.expertTp != 1)) {
        notes.push_back(
            warning("parallel.expert_tp",
                    "torchtitan splits an expert over all the tp ranks or, with expert parallelism, over one."));
        parallel.expertTp.reset();
    }
    if (layout.cp > 1 && *scenario.training.cpMode == ContextMode::AllToAll) {
        notes.push_back(warning("training.cp_mode", "torchtitan's context parallelism is ring attention."));
        scenario.training.cpMode.reset();
    }
}

std::string titanSplitKeys(const ExportPlan& plan) {
    if (plan.stages.empty() || plan.layout.pp() == 1) {
        return "";
    }
    if (plan.isSplitEvenly()) {
        return fmt::format("pipeline_parallel_layers_per_stage = {}\npipeline_parallel_first_stage_less_layers = 0\n"
                           "pipeline_parallel_last_stage_less_layers = 0\n",
                           plan.stages[0].layers());
    }
    std::string text = "module_fqns_per_model_part = [\n";
    int next = 0;
    for (const StagePlan& stage : plan.stages) {
        std::vector<std::string> modules;
        if (&stage == &plan.stages.front()) {
            modules.emplace_back("tok_embeddings");
        }
        for (const int end = next + stage.layers(); next < end; ++next) {
            modules.push_back(fmt::format("layers.{}", next));
        }
        if (&stage == &plan.stages.back()) {
            modules.insert(modules.end(), {"norm", "output"});
        }
        text += fmt::format("  [\"{}\"],\n", fmt::join(modules, "\", \""));
    }
    return text + "]\n";
}

std::string titanRecomputeKeys(const ExportPlan& plan) {
    if (plan.uses(RecomputeMode::Select)) {
        return "mode = \"selective\"\nselective_ac_option = \"op\"\n";
    }
    if (!plan.uses(RecomputeMode::Full) || !plan.uses(RecomputeMode::None)) {
        return fmt::format("mode = \"{}\"\n", plan.uses(RecomputeMode::Full) ? "full" : "none");
    }
    int every = 2;
    while (every < longestTitanInterval &&
           everyNthLayerInFull(plan.layers(), plan.layout.placement(), every) != plan.stages) {
        ++every;
    }
    return fmt::format("mode = \"selective\"\nselective_ac_option = \"{}\"\n", every);
}

std::string titanDataParallelKeys(const ExportPlan& plan) {
    const Parallel& parallel = plan.scenario.parallel;
    const Layout& layout = plan.layout;
    const int group = std::min(parallel.zeroGroup.value_or(limits::devices), layout.dp * layout.cp);
    const int shards = *parallel.zeroStage == 0 ? 1 : group / layout.cp;
    return fmt::format("data_parallel_replicate_degree = {}\ndata_parallel_shard_degree = {}\n{}", layout.dp / shards,
                       shards, *parallel.zeroStage == 2 ? "fsdp_reshard_after_forward = \"never\"\n" : "");
}

std::string torchtitanText(const ExportPlan& plan) {
    const Layout& layout = plan.layout;
    const std::int64_t micro = *plan.scenario.training.microBatch;
    const std::int64_t local = micro * layout.shape.microbatches;
    std::string text = layout.pp() > 1 ? fmt::format("[training]\nlocal_batch_size = {}\n", local)
                                       : fmt::format("[training]\nlocal_batch_size = {}\nglobal_batch_size = {}\n",
                                                     micro, local * layout.dp);
    text += fmt::format("\n[parallelism]\n{}tensor_parallel_degree = {}\ncontext_parallel_degree = {}\n",
                        titanDataParallelKeys(plan), layout.tp, layout.cp);
    if (layout.ep > 1) {
        text += fmt::format("expert_parallel_degree = {}\nexpert_tensor_parallel_degree = {}\n", layout.ep,
                            layout.expertTp);
    }
    text += fmt::format("pipeline_parallel_degree = {}\n", layout.pp());
    if (layout.pp() > 1) {
        text += fmt::format(
            "pipeline_parallel_schedule = \"{}\"\npipeline_parallel_microbatch_size = {}\n{}",
            std::ranges::find(torchtitanSchedules, layout.schedule->name, &TorchtitanSchedule::name)->theirName, micro,
            titanSplitKeys(plan));
    }
    return plan.stages.empty() ? text : text + "\n[activation_checkpoint]\n" + titanRecomputeKeys(plan);
}

} // namespace

const ExportDialect& torchtitanDialect() {
    static const ExportDialect dialect{
        .key = "torchtitan",
        .name = "torchtitan",
        .version = "v0.2.2",
        .form = "TOML",
        .checkedAs = "torchtitan",
        .selectPolicy = RecomputePolicy::PerOperator,
        .recomputeRule = "takes one setting for all stages: none, per operator, or every n-th layer in full",
        .recomputePlans = torchtitanRecomputePlans,
        .adapt = adaptToTorchtitan,
        .text = torchtitanText};
    return dialect;
}

} // namespace bubblescope
