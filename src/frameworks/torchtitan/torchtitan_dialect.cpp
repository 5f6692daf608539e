#include "frameworks/export_dialect.h"
#include "frameworks/torchtitan/torchtitan_files.h"
#include "frameworks/torchtitan/torchtitan_flavors.h"
#include "frameworks/torchtitan/torchtitan_pipeline.h"
#include "frameworks/torchtitan/torchtitan_schedules.h"
#include "syntax/edit/document_edit.h"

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

Json titanModelParts(const LayerPlan& stages, std::string_view outputModule) {
    Json parts = Json::array();
    int next = 0;
    for (const StagePlan& stage : stages) {
        Json& modules =
            parts.emplace_back(next == 0 && parts.empty() ? Json::array({"tok_embeddings"}) : Json::array());
        for (const int end = next + stage.layers(); next < end; ++next) {
            modules.push_back(fmt::format("layers.{}", next));
        }
    }
    parts.back().push_back("norm");
    parts.back().push_back(outputModule);
    return parts;
}

Topic titanSplitKeys(const ExportPlan& plan, std::string_view outputModule) {
    if (plan.stages.empty() || plan.layout.pp() == 1) {
        return {};
    }
    const bool isEven = plan.isSplitEvenly();
    return {{"parallelism.pipeline_parallel_layers_per_stage", valueIf(isEven, plan.stages[0].layers())},
            {"parallelism.pipeline_parallel_first_stage_less_layers", valueIf(isEven, 0)},
            {"parallelism.pipeline_parallel_last_stage_less_layers", valueIf(isEven, 0)},
            {"parallelism.module_fqns_per_model_part", isEven ? Json() : titanModelParts(plan.stages, outputModule)},
            {"parallelism.pipeline_parallel_split_points", nullptr}};
}

Topic titanRecomputeKeys(const ExportPlan& plan) {
    if (plan.stages.empty()) {
        return {};
    }
    if (plan.uses(RecomputeMode::Select)) {
        return {{"activation_checkpoint.mode", "selective"}, {"activation_checkpoint.selective_ac_option", "op"}};
    }
    if (!plan.uses(RecomputeMode::Full)) {
        return {{"activation_checkpoint.mode", "none"}};
    }
    const Assignment stops = withDefault("activation_checkpoint.early_stop",
                                         plan.scenario.training.recomputeStopsEarly.value_or(true), false);
    if (!plan.uses(RecomputeMode::None)) {
        return {{"activation_checkpoint.mode", "full"}, stops};
    }
    int every = 2;
    while (every < longestTitanInterval &&
           everyNthLayerInFull(plan.layers(), plan.layout.placement(), every) != plan.stages) {
        ++every;
    }
    return {{"activation_checkpoint.mode", "selective"},
            {"activation_checkpoint.selective_ac_option", std::to_string(every)},
            stops};
}

Topic titanDataParallelKeys(const ExportPlan& plan) {
    const Parallel& parallel = plan.scenario.parallel;
    const Layout& layout = plan.layout;
    const int group = std::min(parallel.zeroGroup.value_or(limits::devices), layout.dp * layout.cp);
    const int shards = *parallel.zeroStage == 0 ? 1 : std::max(group / layout.cp, 1);
    return {withDefault("parallelism.data_parallel_replicate_degree", layout.dp / shards, 1),
            {"parallelism.data_parallel_shard_degree", shards},
            withDefault("parallelism.fsdp_reshard_after_forward", *parallel.zeroStage == 2 ? "never" : "default",
                        "default")};
}

/// A pipeline runs one local batch, and gradient accumulation repeats it.
Topic titanBatchKeys(const ExportPlan& plan) {
    const Layout& layout = plan.layout;
    const std::int64_t micro = *plan.scenario.training.microBatch;
    const std::int64_t inStep = micro * layout.shape.microbatches;
    const std::int64_t local = layout.pp() > 1 ? inStep / layout.runs : micro;
    Topic topic{
        {"training.local_batch_size", local},
        {"training.global_batch_size", inStep * layout.dp, local == inStep ? Written::UnlessSilent : Written::Always}};
    if (layout.pp() > 1) {
        topic.push_back(withDefault("parallelism.pipeline_parallel_microbatch_size", micro, 1));
    }
    return topic;
}

Topic titanCompileKeys(const Training& training) {
    const bool fusesLoss = training.fusedCrossEntropy.value_or(
                               *training.compiled ? LossFusion::Lean : LossFusion::None) == LossFusion::Lean;
    Topic topic{withDefault("compile.enable", *training.compiled || fusesLoss, false)};
    if (*training.compiled || fusesLoss) {
        const Json both = Json::array({"model", "loss"});
        topic.push_back(
            withDefault("compile.components",
                        *training.compiled == fusesLoss ? both : Json::array({fusesLoss ? "loss" : "model"}), both));
    }
    return topic;
}

Topic titanExpertKeys(const ExportPlan& plan) {
    const Training& training = plan.scenario.training;
    if (!plan.hasExperts()) {
        return {};
    }
    return {withDefault("parallelism.expert_parallel_degree", plan.layout.ep, 1),
            withDefault("parallelism.expert_tensor_parallel_degree", plan.layout.ep > 1 ? plan.layout.expertTp : 1, 1),
            withDefault("parallelism.expert_parallel_comm_backend",
                        *training.moeDispatcher == MoeDispatcher::DeepEp ? "deepep" : "standard", "standard"),
            withDefault("parallelism.pipeline_parallel_expert_parallel_overlap", training.overlap.ep != false, true),
            withDefault("debug.moe_force_load_balance", *training.moeRouting == MoeRouting::Balanced, false)};
}

std::vector<Topic> torchtitanKeys(const ExportPlan& plan) {
    const Training& training = plan.scenario.training;
    const bool isFp8 = *training.precision == Precision::Fp8;
    std::vector<Topic> topics{titanBatchKeys(plan),
                              training.seqLen ? Topic{{"training.seq_len", *training.seqLen}} : Topic(),
                              {{"model.converters", valueIf(isFp8, Json::array({training.fp8Recipe == Fp8Recipe::Mxfp8
                                                                                    ? "quantize.linear.mx"
                                                                                    : "quantize.linear.float8"}))},
                               {"quantize.linear.float8.recipe_name",
                                valueIf(isFp8 && training.fp8Recipe == Fp8Recipe::Rowwise, "rowwise")}}};
    std::ranges::move(torchtitanLayoutKeys(plan, "output"), std::back_inserter(topics));
    topics.insert(topics.end(), {{withDefault("parallelism.enable_async_tensor_parallel",
                                              training.overlap.tp == true && plan.layout.tp > 1, false)},
                                 titanExpertKeys(plan),
                                 titanRecomputeKeys(plan)});
    return topics;
}

std::string torchtitanText(const ExportPlan& plan, Assignments settings) {
    const bool splits = !plan.stages.empty() && plan.layout.pp() > 1;
    return (splits ? "# Remove the other keys on the layer split from [parallelism].\n" : "") +
           editedToml("", settingsToSpell(settings, true));
}

std::string torchtitanFile(const ExportPlan& plan, Assignments settings) {
    const auto flavor = flavorOfModel(plan.wholeModel());
    if (!flavor) {
        refuse("model", "torchtitan's files name a built-in flavour, and none has this shape. Add yours to its code, "
                        "and export without --complete.");
    }
    return editedToml(fmt::format(R"([model]
name = "{}"
flavor = "{}"
hf_assets_path = "./tests/assets/tokenizer"  # PLACEHOLDER: your tokenizer's folder

[training]
dataset = "c4_test"  # PLACEHOLDER: your data
steps = 100  # PLACEHOLDER
)",
                                  flavor->first, flavor->second),
                      settingsToSpell(settings, false));
}

} // namespace

void adaptToTorchtitan(Scenario& scenario, Diagnostics& notes) {
    Parallel& parallel = scenario.parallel;
    const Layout layout = resolveLayout(scenario);
    const int replicas = layout.dp * layout.cp;
    if ((*parallel.zeroStage == 1 && replicas > 1) ||
        (*parallel.zeroStage == 0 && replicas > 1 && layout.tp * layout.pp() * layout.cp * layout.ep > 1)) {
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
    if (layout.tp > 1 && !*parallel.sequenceParallel && !isForTorchtitanMain(scenario)) {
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

std::vector<Topic> torchtitanLayoutKeys(const ExportPlan& plan, std::string_view outputModule) {
    const Layout& layout = plan.layout;
    const Training& training = plan.scenario.training;
    const auto* const schedule =
        std::ranges::find(torchtitanSchedules, layout.schedule->name, &TorchtitanSchedule::name);
    return {
        {withDefault("training.mixed_precision_param", *training.precision == Precision::Fp32 ? "float32" : "bfloat16",
                     "bfloat16"),
         withDefault("training.dtype", *training.masterDtype == Precision::Bf16 ? "bfloat16" : "float32", "float32")},
        titanDataParallelKeys(plan),
        {withDefault("parallelism.tensor_parallel_degree", layout.tp, 1)},
        {withDefault("parallelism.context_parallel_degree", layout.cp, 1)},
        {withDefault("parallelism.pipeline_parallel_degree", layout.pp(), 1)},
        layout.pp() > 1 && schedule != torchtitanSchedules.end()
            ? Topic{{"parallelism.pipeline_parallel_schedule", schedule->theirName},
                    {"parallelism.pipeline_parallel_schedule_csv", nullptr}}
            : Topic(),
        titanSplitKeys(plan, outputModule),
        titanCompileKeys(training)};
}

const ExportDialect& torchtitanDialect() {
    static const ExportDialect dialect{
        .key = "torchtitan",
        .name = "torchtitan",
        .version = "v0.2.2",
        .form = "TOML",
        .suffix = "toml",
        .checkedAs = "torchtitan",
        .selectPolicy = RecomputePolicy::PerOperator,
        .recomputeRule = "takes one setting for all stages: none, per operator, or every n-th layer in full",
        .recomputePlans = torchtitanRecomputePlans,
        .adapt = adaptToTorchtitan,
        .topics = torchtitanKeys,
        .text = torchtitanText,
        .wholeText = torchtitanFile,
        .ofRelease = [](const Scenario& scenario) -> const ExportDialect& {
            return isForTorchtitanMain(scenario) ? torchtitanMainDialect() : torchtitanDialect();
        }};
    return dialect;
}

} // namespace bubblescope
