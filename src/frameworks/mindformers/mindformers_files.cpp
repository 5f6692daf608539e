#include "frameworks/mindformers/mindformers_files.h"

#include "syntax/edit/document_edit.h"

#include <algorithm>

namespace bubblescope {
namespace {

constexpr std::string_view skeleton = R"(run_mode: train
use_legacy: True
use_parallel: True
output_dir: ./output
trainer:
  type: CausalLanguageModelingTrainer
runner_config:
  epochs: 1
  sink_mode: True
  sink_size: 1
optimizer:
  type: AdamW
lr_schedule:  # PLACEHOLDER: your training schedule
  type: CosineWithWarmUpLR
  learning_rate: 1.0e-4
  total_steps: -1
train_dataset: &train_dataset  # PLACEHOLDER: your tokenised data
  data_loader:
    type: MindDataset
    dataset_dir: ./data
  input_columns: [input_ids]
  drop_remainder: True
train_dataset_task:
  type: CausalLanguageModelDataset
  dataset_config: *train_dataset
runner_wrapper:
  type: MFTrainOneStepCell
callbacks:
  - type: MFLossMonitor
context:
  mode: 0
  device_target: Ascend
parallel:
  parallel_mode: 1
  full_batch: True
)";

std::vector<std::pair<std::string, Json>> legacyModelKeys(const Model& model) {
    return {{"type", "LlamaConfig"},
            {"num_layers", model.layers.value_or(0)},
            {"num_heads", model.heads.value_or(0)},
            {"n_kv_heads", valueIf(model.kvHeads.has_value(), model.kvHeads.value_or(0))},
            {"qkv_has_bias", valueIf(*model.qkvBias)}};
}

std::vector<std::pair<std::string, Json>> mcoreModelKeys(const Model& model) {
    const bool hasExperts = *model.experts > 0;
    const int width = model.expertFfnHidden.value_or(model.ffnHidden.value_or(1));
    std::vector<std::pair<std::string, Json>> keys{
        {"model_type", hasExperts ? "qwen3_moe" : "qwen3"},
        {"architectures", hasExperts ? "Qwen3MoeForCausalLM" : "Qwen3ForCausalLM"},
        {"num_hidden_layers", model.layers.value_or(0)},
        {"num_attention_heads", model.heads.value_or(0)},
        {"num_key_value_heads", model.kvHeads.value_or(model.heads.value_or(0))},
        {"head_dim", valueIf(model.headDim && !model.mla, model.headDim.value_or(0))},
        {"position_embedding_type", "rope"},
        {model.mla ? "n_routed_experts" : "num_experts", valueIf(hasExperts, *model.experts)},
        {"num_experts_per_tok", valueIf(hasExperts, *model.topK)},
        {"moe_intermediate_size", valueIf(hasExperts, width)},
        {"moe_grouped_gemm", valueIf(hasExperts)}};
    if (const auto& latent = model.mla) {
        keys[0].second = "deepseek_v3";
        keys[1].second = "DeepseekV3ForCausalLM";
        keys.insert(keys.end(), {{"q_lora_rank", *latent->qLoraRank},
                                 {"kv_lora_rank", *latent->kvLoraRank},
                                 {"qk_nope_head_dim", *latent->qkNopeHeadDim},
                                 {"qk_rope_head_dim", *latent->qkRopeHeadDim},
                                 {"v_head_dim", *latent->vHeadDim},
                                 {"n_shared_experts", *model.sharedExpertFfnHidden / std::max(width, 1)},
                                 {"first_k_dense_replace", *model.denseLayers},
                                 {"n_group", *model.expertGroups},
                                 {"topk_group", *model.expertGroupsPerToken},
                                 {"num_nextn_predict_layers", *model.mtpLayers}});
    }
    return keys;
}

} // namespace

bool usesMcoreModel(const Scenario& scenario) {
    if (scenario.launch && scenario.launch->options.contains("use_legacy")) {
        return scenario.launch->options.at("use_legacy") == "false";
    }
    return scenario.model &&
           (*scenario.model->experts > 0 || scenario.model->mla || *scenario.model->qkNorm != QkNorm::None);
}

std::vector<std::string> selectPatternsIn(const ConfigValue& root) {
    const Json& select = root["recompute_config.select_recompute"].json();
    std::vector<std::string> patterns;
    for (const auto& item : select.items()) {
        if (select.is_object() || (select.is_array() && item.value().is_string())) {
            patterns.push_back(select.is_object() ? item.key() : item.value().get<std::string>());
        }
    }
    return patterns;
}

Topic mindFormersModelKeys(const Model& model, bool isMcore, const std::string& prefix) {
    auto keys = isMcore ? mcoreModelKeys(model) : legacyModelKeys(model);
    keys.insert(keys.end(), {{"hidden_size", model.hidden.value_or(0)},
                             {"intermediate_size", model.ffnHidden.value_or(4 * model.hidden.value_or(0))},
                             {"vocab_size", model.vocab.value_or(0)},
                             {"tie_word_embeddings", *model.tiedEmbeddings}});
    Topic topic;
    for (const auto& [key, value] : keys) {
        topic.push_back({prefix + key, value});
    }
    return topic;
}

std::string mindFormersFile(const ExportPlan& plan, Assignments settings) {
    const Model& model = plan.wholeModel();
    const bool isMcore = usesMcoreModel(plan.scenario);

    std::vector<Assignment> all{{"parallel.enable_alltoall", valueIf(plan.hasExperts() || plan.layout.cp > 1)}};
    all.insert(all.end(), settings.begin(), settings.end());
    std::ranges::move(mindFormersModelKeys(model, isMcore, "model.model_config."), std::back_inserter(all));
    all.push_back({"model.arch.type", valueIf(!isMcore, "LlamaForCausalLM")});
    return editedYaml(skeleton, settingsToSpell(all, false));
}

std::string editedMindFormersConfig(const Source& source, Assignments settings,
                                    const std::map<std::string, std::string>& /*variables*/) {
    const auto listsCounts = [](const Assignment& setting) {
        return setting.name.starts_with("recompute_config") && setting.value.is_array();
    };
    if (source.root().firstOn({"swap_config.swap", "model.model_config.cpu_offloading"}).isOn() &&
        std::ranges::any_of(settings, listsCounts)) {
        refuse("", "swap is on, so MindFormers would read the recompute counts as layer numbers. Turn it off first.");
    }
    std::vector<Assignment> all(settings.begin(), settings.end());
    // The file's own operators get the new counts.
    const std::vector<std::string> patterns = selectPatternsIn(source.root());
    if (const auto select = std::ranges::find(all, "recompute_config.select_recompute", &Assignment::name);
        select != all.end() && select->value != false && !patterns.empty()) {
        Json byOperator;
        for (const std::string& pattern : patterns) {
            byOperator[pattern] = select->value;
        }
        select->value = select->value == true ? Json(patterns) : byOperator;
    }
    // The data loader cuts the sequences, and has a length of its own.
    if (const auto length = std::ranges::find(settings, "model.model_config.seq_length", &Assignment::name);
        length != settings.end()) {
        all.push_back({"train_dataset.data_loader.config.seq_length", length->value, Written::InPlaceOnly});
    }
    return editedYaml(source.text(), all);
}

std::string editedHyperParallelConfig(const Source& source, Assignments settings,
                                      const std::map<std::string, std::string>& /*variables*/) {
    std::vector<Assignment> all(settings.begin(), settings.end());
    for (const auto& [brief, full] : {std::pair{"tp", "tp_degree"},
                                      {"pp", "pipeline_parallel_degree"},
                                      {"cp", "context_parallel_degree"},
                                      {"ep", "expert_parallel_degree"},
                                      {"etp", "expert_tensor_parallel_degree"}}) {
        const ConfigValue degrees = source.root()["train.accelerator"];
        if (const auto setting = std::ranges::find(all, degrees[brief].name(), &Assignment::name);
            setting != all.end() && degrees[full]) {
            setting->name = degrees[full].name();
        }
    }
    return editedYaml(source.text(), all);
}

} // namespace bubblescope
