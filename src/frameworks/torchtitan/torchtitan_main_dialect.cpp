#include "base/text.h"
#include "frameworks/torchtitan/torchtitan_files.h"
#include "frameworks/torchtitan/torchtitan_flavors.h"
#include "scenario/layering.h"
#include "syntax/json/json_text.h"

#include <algorithm>

namespace bubblescope {
namespace {

std::vector<LayerPlan> titanMainRecomputePlans(const ExportPlan& plan) {
    return {planWithMode(plan.layers(), RecomputeMode::None), planWithMode(plan.layers(), RecomputeMode::Select),
            planWithMode(plan.layers(), RecomputeMode::Full)};
}

void adaptToTitanMain(Scenario& scenario, Diagnostics& notes) {
    Training& training = scenario.training;
    const bool wasForMain = isForTorchtitanMain(scenario);
    scenario.launch = scenario.launch.value_or(Launch());
    scenario.launch->options["release"] = "main";
    adaptToTorchtitan(scenario, notes);
    if (*training.cudaGraphs != CudaGraphs::None && *scenario.parallel.pp > 1) {
        notes.push_back(warning("training.cuda_graphs", "torchtitan captures no CUDA graphs in a pipeline."));
        training.cudaGraphs.reset();
    }
    if (*scenario.parallel.ep > 1 && scenario.parallel.expertTp.value_or(*scenario.parallel.tp) != 1) {
        notes.push_back(warning("parallel.expert_tp", "With expert parallelism, torchtitan keeps each expert whole."));
        scenario.parallel.expertTp = 1;
    }
    if (!wasForMain && (*training.precision == Precision::Fp8 || sendsByNode(*training.moeDispatcher))) {
        notes.push_back(warning("training.precision", "FP8 and the dispatcher are no keys here. Give them to "
                                                      "model_registry(), as converters and moe_comm_backend."));
    }
}

/// A pipeline runs its micro-batches, and gradient accumulation repeats that.
Topic titanTokenKeys(const ExportPlan& plan) {
    const Layout& layout = plan.layout;
    const Training& training = plan.scenario.training;
    const int length = training.seqLen.value_or(2048);
    const std::int64_t tokens = std::int64_t{*training.microBatch} * length;
    const int inRun = layout.pp() > 1 ? layout.shape.microbatches / layout.runs : 1;
    return {{"training.max_context_length", length},
            {"training.num_tokens_per_microbatch_per_dp_rank", tokens},
            {"training.num_tokens_per_train_step",
             inRun == layout.shape.microbatches ? -1 : tokens * layout.shape.microbatches * layout.dp},
            {"parallelism.num_pp_microbatches", inRun}};
}

Topic titanRecomputeClass(const ExportPlan& plan) {
    if (plan.stages.empty()) {
        return {};
    }
    Json section{{"preserve_rng_state", true}};
    if (plan.uses(RecomputeMode::Select)) {
        section["force_recompute_mm_shapes_by_fqns"] = Json::array({"moe.router.gate"});
    }
    return {{"activation_checkpoint", valueIf(!plan.uses(RecomputeMode::None), section)}};
}

std::vector<Topic> titanMainKeys(const ExportPlan& plan) {
    const Training& training = plan.scenario.training;
    std::vector<Topic> topics = torchtitanLayoutKeys(plan, "lm_head");
    for (Topic& topic : topics) {
        std::erase_if(topic, [](const Assignment& each) { return each.name.ends_with("split_points"); });
    }
    topics.insert(topics.end(),
                  {titanTokenKeys(plan),
                   {withDefault("parallelism.enable_sequence_parallel",
                                plan.layout.tp == 1 || *plan.scenario.parallel.sequenceParallel, true)},
                   {withDefault("parallelism.expert_parallel_degree", plan.layout.ep, 1)},
                   {withDefault("debug.moe_force_load_balance", *training.moeRouting == MoeRouting::Balanced, false)},
                   {withDefault("compile.enable_async_tensor_parallel",
                                training.overlap.tp == true && plan.layout.tp > 1, false)},
                   {{"training.disable_cuda_graphs", *training.cudaGraphs == CudaGraphs::None}},
                   {{"loss.num_chunks", *training.lossChunks}},
                   titanRecomputeClass(plan)});
    return topics;
}

std::string pythonLine(const Assignment& setting) {
    const auto& [name, value, written] = setting;
    std::string text = value.is_null()      ? "None"
                       : value.is_boolean() ? (value == true ? "True" : "False")
                                            : value.dump();
    if (name == "activation_checkpoint" && !value.is_null()) {
        text = value.size() > 1 ? "SelectiveAC.Config()" : "FullAC.Config()";
    } else if (name.ends_with("schedule_csv")) {
        text = "\"\"";
    }
    return fmt::format("    config.{} = {}\n", name, text);
}

constexpr std::string_view recomputeImport =
    "from torchtitan.distributed.activation_checkpoint import FullAC, SelectiveAC\n";

std::string pythonLines(Assignments settings) {
    std::string text;
    for (const Assignment& setting : settings) {
        text += pythonLine(setting);
    }
    return text;
}

std::string titanMainText(const ExportPlan& /*plan*/, Assignments settings) {
    return fmt::format(
        "# Put these lines at the end of your config's function, whose loss is a ChunkedLossWrapper.\n    {}{}",
        recomputeImport, pythonLines(settings));
}

std::string titanMainFile(const ExportPlan& plan, Assignments settings) {
    const auto flavor = flavorOfModel(plan.wholeModel());
    if (!flavor || flavor->first == "llama4") {
        refuse("model", "torchtitan's configs name a built-in flavour, and none has this shape. Add yours to its code, "
                        "and export without --complete.");
    }
    return fmt::format(R"py({0}from torchtitan.models.{1} import model_registry
from torchtitan.models.{1}.config_registry import {1}_debugmodel


def planned():
    config = {1}_debugmodel()  # PLACEHOLDER: it brings a test tokenizer, test data and ten steps
    config.model_spec = model_registry("{2}")
    config.loss.loss_fn.global_vocab_size = config.model_spec.model.vocab_size
{3}    return config
)py",
                       recomputeImport, flavor->first, flavor->second, pythonLines(settings));
}

std::string titanMainDump(Assignments settings) {
    Json dump;
    for (const Assignment& setting : settings) {
        dump[pointerTo(setting.name)] = setting.value;
    }
    return readableJson(dump);
}

} // namespace

bool isForTorchtitanMain(const Scenario& scenario) {
    return scenario.launch && scenario.launch->options.contains("release") &&
           scenario.launch->options.at("release") == "main";
}

const ExportDialect& torchtitanMainDialect() {
    static const ExportDialect dialect{.key = "torchtitan-main",
                                       .name = "torchtitan main",
                                       .version = "(b5bcd76c)",
                                       .form = "Python",
                                       .suffix = "py",
                                       .checkedAs = "torchtitan",
                                       .selectPolicy = RecomputePolicy::PerOperator,
                                       .recomputeRule = "takes one setting for all layers: none, per operator, or full",
                                       .recomputePlans = titanMainRecomputePlans,
                                       .adapt = adaptToTitanMain,
                                       .topics = titanMainKeys,
                                       .text = titanMainText,
                                       .wholeText = titanMainFile,
                                       .readableText = titanMainDump};
    return dialect;
}

} // namespace bubblescope
