#include "frameworks/launch_rules.h"
#include "frameworks/nanotron/nanotron_files.h"
#include "frameworks/registry.h"
#include "syntax/edit/document_edit.h"

namespace bubblescope {
namespace {

void adaptToNanotron(Scenario& scenario, Diagnostics& notes) {
    Parallel& parallel = scenario.parallel;
    if (*parallel.zeroStage > 1) {
        notes.push_back(
            warning("parallel.zero_stage", "nanotron shards only the optimiser's state, so this is ZeRO stage 1."));
        parallel.zeroStage = 1;
    }
    const Parallel given = parallel;
    parallel.layersPerStage.reset();
    parallel.layerOffsets.reset();
    if (*parallel.vpp > 1) {
        notes.push_back(warning("parallel.vpp", "nanotron has one chunk on each rank, so this is 1F1B."));
        parallel.vpp = 1;
        parallel.schedule.reset();
    }
    if (auto& byLayer = scenario.training.recomputeLayers; byLayer) {
        notes.push_back(
            warning("training.recompute_layers", "nanotron recomputes all layers or none, so this is all."));
        byLayer.reset();
        scenario.training.recompute = RecomputePolicy::Full;
    }
    scenario = withOwnSplit(scenario, &frameworkNamed("nanotron"));
    if (parallel.layersPerStage &&
        (given.layerOffsets || (given.layersPerStage && given.layersPerStage->rows != parallel.layersPerStage->rows))) {
        notes.push_back(warning("parallel.layers_per_stage", "nanotron splits the layers by itself."));
    }
}

std::vector<Topic> nanotronKeys(const ExportPlan& plan) {
    const Layout& layout = plan.layout;
    const Training& training = plan.scenario.training;
    const bool cutsSequence = *plan.scenario.parallel.sequenceParallel || layout.tp == 1;
    const Precision type = *training.precision;
    return {{{"parallelism.dp", layout.dp}},
            {{"parallelism.pp", layout.pp()}},
            {{"parallelism.tp", layout.tp}},
            {withDefault("parallelism.context_parallel_size", layout.cp, 1)},
            {withDefault("parallelism.expert_parallel_size", layout.ep, 1)},
            {{"parallelism.pp_engine", layout.schedule->name == "gpipe" ? "afab" : "1f1b"}},
            {{"parallelism.tp_mode", cutsSequence ? "REDUCE_SCATTER" : "ALL_REDUCE"},
             {"parallelism.tp_linear_async_communication", cutsSequence}},
            {withDefault("parallelism.recompute_layer", plan.uses(RecomputeMode::Full), false)},
            training.seqLen ? Topic{{"tokens.sequence_length", *training.seqLen}} : Topic(),
            {{"tokens.micro_batch_size", *training.microBatch}},
            {{"tokens.batch_accumulation_per_replica", layout.shape.microbatches}},
            {{"optimizer.zero_stage", *plan.scenario.parallel.zeroStage}},
            {{"optimizer.accumulate_grad_in_fp32", *training.masterDtype == Precision::Fp32}},
            {{"model.dtype", type == Precision::Fp32   ? "float32"
                             : type == Precision::Fp16 ? "float16"
                                                       : "bfloat16"}}};
}

std::vector<Topic> nanotronModelKeys(const ExportPlan& plan) {
    const Model& model = plan.wholeModel();
    const int hidden = model.hidden.value_or(0);
    const int heads = model.heads.value_or(0);
    std::vector<Topic> topics;
    for (const auto& [key, value] : std::initializer_list<std::pair<const char*, Json>>{
             {"num_hidden_layers", model.layers.value_or(0)},
             {"hidden_size", hidden},
             {"intermediate_size", model.ffnHidden.value_or(4 * hidden)},
             {"num_attention_heads", heads},
             {"num_key_value_heads", model.kvHeads.value_or(heads)},
             {"vocab_size", model.vocab.value_or(0)},
             {"tie_word_embeddings", *model.tiedEmbeddings},
             {"attention_bias", *model.qkvBias}}) {
        topics.push_back({{std::string("model.model_config.") + key, value}});
    }
    return topics;
}

std::string nanotronFile(const ExportPlan& plan, Assignments settings) {
    constexpr std::string_view start = R"(general:
  project: planned
  run: run
model:
  init_method:
    std: 0.02
  model_config:
    is_qwen2_config: true
# PLACEHOLDER: put your own tokenizer, data and training schedule in place of these.
data_stages:
- name: random
  start_training_step: 1
  data: {dataset: null, seed: 42}
checkpoints: {checkpoints_path: checkpoints, checkpoint_interval: 1000}
logging: {log_level: info, log_level_replica: info}
tokens:
  train_steps: 100
optimizer:
  clip_grad: 1.0
  weight_decay: 0.01
  learning_rate_scheduler: {learning_rate: 0.0001, lr_warmup_style: linear, lr_decay_style: cosine}
  optimizer_factory: {name: adamW, adam_beta1: 0.9, adam_beta2: 0.95, adam_eps: 1.0e-08, torch_adam_is_fused: true}
)";
    std::vector<Assignment> all = joined(nanotronModelKeys(plan));
    all.push_back({"model.model_config.max_position_embeddings", plan.scenario.training.seqLen.value_or(2048)});
    all.insert(all.end(), settings.begin(), settings.end());
    return editedYaml(start, settingsToSpell(all, false));
}

} // namespace

const ExportDialect& nanotronDialect() {
    static const ExportDialect dialect{.key = "nanotron",
                                       .name = "nanotron",
                                       .version = "main (2411b022)",
                                       .form = "YAML",
                                       .suffix = "yaml",
                                       .checkedAs = "nanotron",
                                       .recomputeRule = "recomputes every layer in full, or none",
                                       .recomputePlans = noneOrFullRecompute,
                                       .adapt = adaptToNanotron,
                                       .topics = nanotronKeys,
                                       .modelTopics = nanotronModelKeys,
                                       .text = yamlToPaste,
                                       .wholeText = nanotronFile};
    return dialect;
}

} // namespace bubblescope
