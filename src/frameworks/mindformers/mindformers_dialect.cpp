#include "base/text.h"
#include "frameworks/export_dialect.h"
#include "frameworks/mindformers/mindformers_files.h"
#include "frameworks/mindformers/offset_plan.h"
#include "syntax/edit/document_edit.h"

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
    if (scenario.launch && scenario.launch->options.contains("select_recompute")) {
        return;
    } // Its file names the operators.
    Training& training = scenario.training;
    const std::vector<std::string> itsOwn{"mlp_act"};
    const auto& byLayer = training.recomputeLayers;
    const bool selects = byLayer ? byLayer->counts[RecomputeMode::Select] || byLayer->counts[RecomputeMode::Both]
                                 : *training.recompute == RecomputePolicy::Selective;
    const bool isItsOwn = training.recomputeModules.empty() || training.recomputeModules == itsOwn;
    if (selects && !isItsOwn && costSourceOf(scenario) == CostSource::Model) {
        notes.push_back(warning(
            "training.recompute_modules",
            "MindFormers' select_recompute repeats the MLP's activation, unless you add operator patterns to it."));
    }
    training.recomputeModules.clear();
}

/// False, True, or the counts. A count includes the layers that full recompute takes first.
Json overlappingCounts(const ExportPlan& plan, std::initializer_list<RecomputeMode> modes) {
    if (std::ranges::none_of(modes, [&](RecomputeMode mode) { return plan.uses(mode); })) {
        return false;
    }
    std::vector<int> counts = plan.layersIn(RecomputeMode::Full);
    for (std::size_t stage = 0; stage < counts.size(); ++stage) {
        for (const RecomputeMode mode : modes) {
            counts[stage] += mode == RecomputeMode::Full ? 0 : plan.stages[stage][mode];
        }
    }
    return counts == plan.layers() ? Json(true) : Json::parse(countsText(counts, plan.layout.placement()));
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

Json offsetsOf(const ExportPlan& plan, bool countsMtp) {
    std::vector<int> layers = plan.layers();
    layers.back() += countsMtp ? plan.mtpLayers() : 0;
    return std::ranges::count(layers, layers[0]) == std::ssize(layers)
               ? Json(0)
               : Json::parse(offsetText(layers, plan.layout.placement()));
}

Topic mindFormersSplitKeys(const ExportPlan& plan) {
    const std::string_view scheduler = mindFormersScheduler(plan.layout);
    const bool countsMtp = *plan.scenario.training.offsetsCountMtp;
    Topic topic{withDefault("parallel.pipeline_config.pipeline_interleave",
                            plan.layout.vpp() > 1 || scheduler != "1f1b", false),
                withDefault("parallel.pipeline_config.pipeline_scheduler", scheduler, "1f1b"),
                withDefault("parallel_config.seq_split_num", plan.layout.shape.seqSplits, 1),
                withDefault("model.model_config.pp_interleave_num", plan.layout.vpp(), 1)};
    if (countsMtp) {
        topic.push_back({"model.model_config.mtp_depth", plan.mtpLayers()});
    }
    if (!plan.stages.empty()) {
        topic.push_back(withDefault("model.model_config.offset", offsetsOf(plan, countsMtp), 0));
    }
    return topic;
}

Topic mindFormersShardingKeys(const Parallel& parallel) {
    const int zero = *parallel.zeroStage;
    const std::string options = "parallel.parallel_optimizer_config.";
    Topic topic{{"parallel.enable_parallel_optimizer", zero > 0}};
    if (zero > 0) {
        topic.insert(topic.end(),
                     {withDefault(options + "gradient_accumulation_shard", zero > 1, false),
                      withDefault(options + "optimizer_weight_shard_size", parallel.zeroGroup.value_or(-1), -1),
                      withDefault(options + "optimizer_level", zero == 3 ? "level3" : "level1", "level1")});
    }
    return topic;
}

Topic mindFormersBatchKeys(const ExportPlan& plan) {
    const int micro = *plan.scenario.training.microBatch;
    const int microbatches = plan.layout.shape.microbatches;
    const bool hasPipeline = plan.layout.pp() > 1;
    const std::int64_t given =
        std::max<std::int64_t>(parseInteger(plan.option("micro_batch_interleave_num")).value_or(1), 1);
    const std::int64_t sideBySide = micro % given == 0 && plan.scenario.training.overlap.tp == true ? given : 1;
    return {{"runner_config.batch_size", micro / sideBySide},
            withDefault("runner_config.gradient_accumulation_steps", hasPipeline ? 1 : microbatches, 1),
            withDefault("micro_batch_interleave_num", sideBySide, 1),
            withDefault("parallel_config.micro_batch_num", hasPipeline ? microbatches : 1, 1)};
}

Topic mindFormersRecomputeKeys(const ExportPlan& plan) {
    if (plan.stages.empty()) {
        return {};
    }
    const Training& training = plan.scenario.training;
    Topic topic{withDefault("recompute_config.recompute", overlappingCounts(plan, {RecomputeMode::Full}), false),
                withDefault("recompute_config.select_recompute",
                            overlappingCounts(plan, {RecomputeMode::Both, RecomputeMode::Select}), false),
                withDefault("recompute_config.select_comm_recompute",
                            overlappingCounts(plan, {RecomputeMode::Both, RecomputeMode::Comm}), false)};
    if (plan.uses(RecomputeMode::Full)) {
        topic.insert(topic.end(),
                     {withDefault("recompute_config.mp_comm_recompute", *training.recomputeTpTraffic, true),
                      withDefault("recompute_config.recompute_slice_activation", *training.slicedCheckpoints, false)});
    }
    if (plan.uses(RecomputeMode::Full) && plan.layout.pp() == 1 && plan.layout.shape.microbatches == 1 &&
        *plan.scenario.parallel.zeroStage < 3) {
        topic.push_back(withDefault("recompute_config.parallel_optimizer_comm_recompute", false, false));
    }
    return topic;
}

const char* mindSporeType(Precision type) {
    if (type == Precision::Fp32) {
        return "float32";
    }
    return type == Precision::Fp16 ? "float16" : "bfloat16";
}

std::vector<Topic> mindFormersKeys(const ExportPlan& plan) {
    const Layout& layout = plan.layout;
    const Parallel& parallel = plan.scenario.parallel;
    const Training& training = plan.scenario.training;
    const bool isMcore = usesMcoreModel(plan.scenario);
    const auto topicIf = [](bool condition, const Assignment& setting) { return condition ? Topic{setting} : Topic(); };
    return {plan.scenario.training.usesMuon() ? Topic{{"optimizer.type", "Muon"}} : Topic(),
            topicIf(isMcore, {"use_legacy", false}),
            mindFormersBatchKeys(plan),
            {{"parallel_config.data_parallel", layout.dp}},
            {{"parallel_config.model_parallel", layout.tp}},
            {{"parallel_config.pipeline_stage", layout.pp()}},
            {withDefault("parallel_config.context_parallel", layout.cp, 1)},
            topicIf(layout.cp > 1, {"parallel_config.context_parallel_algo",
                                    *training.cpMode == ContextMode::Ring ? "colossalai_cp" : "ulysses_cp"}),
            topicIf(plan.hasExperts(), withDefault("parallel_config.expert_parallel", layout.ep, 1)),
            topicIf(plan.hasExperts() && !isMcore,
                    withDefault("moe_config.expert_model_parallel", layout.expertTp, layout.tp)),
            {withDefault("parallel_config.use_seq_parallel", *parallel.sequenceParallel, false)},
            topicIf(layout.pp() == 1, withDefault("parallel_config.vocab_emb_dp", *parallel.wholeEmbedding, true)),
            mindFormersShardingKeys(parallel),
            mindFormersSplitKeys(plan),
            mindFormersRecomputeKeys(plan),
            topicIf(training.seqLen.has_value(), {"model.model_config.seq_length", training.seqLen.value_or(0)}),
            {{"model.model_config.compute_dtype", mindSporeType(*training.precision)}},
            {{isMcore ? "model.model_config.params_dtype" : "model.model_config.param_init_type",
              mindSporeType(*training.masterDtype)}},
            {{"model.model_config.use_flash_attention", *training.flashAttention}}};
}

std::vector<Topic> hyperParallelKeys(const ExportPlan& plan) {
    const Layout& layout = plan.layout;
    const Parallel& parallel = plan.scenario.parallel;
    const Training& training = plan.scenario.training;
    const std::string degrees = "train.accelerator.";
    const int shards = *parallel.zeroStage == 3 ? std::min(parallel.zeroGroup.value_or(layout.dp), layout.dp) : 1;
    const bool hasLayers = !plan.stages.empty();
    return {{withDefault(degrees + "dp_replicate", layout.dp / shards, 1), withDefault(degrees + "dp_shard", shards, 1),
             withDefault(degrees + "enable_parallel_optimizer", *parallel.zeroStage > 0 && shards == 1, false)},
            {withDefault(degrees + "tp", layout.tp, 1)},
            {withDefault(degrees + "pp", layout.pp(), 1)},
            {withDefault(degrees + "cp", layout.cp, 1)},
            {withDefault(degrees + "ep", layout.ep, 1), withDefault(degrees + "etp", layout.expertTp, layout.tp)},
            {withDefault(degrees + "use_seq_parallel", *parallel.sequenceParallel, false)},
            {withDefault(degrees + "pp_interleave_num", layout.vpp(), 1)},
            {{"train.micro_batch_size", *training.microBatch},
             {"train.global_batch_size", std::int64_t{*training.microBatch} * layout.dp * layout.shape.microbatches},
             {"train.micro_batch_num", layout.shape.microbatches, Written::UnlessSilent}},
            training.seqLen ? Topic{{"data.max_seq_len", *training.seqLen}} : Topic(),
            hasLayers ? Topic{withDefault("model.config_overrides.offset", offsetsOf(plan, true), 0)} : Topic(),
            hasLayers ? Topic{{"model.config_overrides.full_rec", overlappingCounts(plan, {RecomputeMode::Full})},
                              {"model.config_overrides.sel_rec",
                               overlappingCounts(plan, {RecomputeMode::Both, RecomputeMode::Select})}}
                      : Topic()};
}

} // namespace

const ExportDialect& mindFormersDialect() {
    static const ExportDialect dialect{
        .key = "mindformers",
        .name = "MindFormers",
        .version = "r1.5.0 to master (f52743ca)",
        .form = "YAML",
        .suffix = "yaml",
        .checkedAs = "mindformers",
        .splitsSequences = true,
        .recomputeRule = "has no per-operator policy, and no stage with both select-only and comm-only layers",
        .recomputePlans = mindFormersRecomputePlans,
        .adapt = adaptToMindFormers,
        .topics = mindFormersKeys,
        .text = yamlToPaste,
        .wholeText = mindFormersFile};
    return dialect;
}

const ExportDialect& hyperParallelDialect() {
    static const ExportDialect dialect = [] {
        ExportDialect own = mindFormersDialect();
        own.key = "hyper-parallel";
        own.name = "HyperParallel";
        own.version = "master";
        own.topics = hyperParallelKeys;
        own.wholeText = nullptr;
        return own;
    }();
    return dialect;
}

} // namespace bubblescope
