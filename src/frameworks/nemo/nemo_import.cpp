#include "frameworks/framework.h"
#include "frameworks/megatron/megatron_files.h"
#include "frameworks/megatron/megatron_launch.h"
#include "frameworks/megatron/megatron_patch.h"
#include "frameworks/nemo/interpolation.h"
#include "frameworks/nemo/nemo_files.h"
#include "scenario/importer.h"

namespace bubblescope {
namespace {

bool isNemoConfig(const Source& source) {
    return static_cast<bool>(source.root().firstOf(
        {"model.tensor_model_parallel_size", "model.pipeline_model_parallel_size", "model.encoder_seq_length"}));
}

/// NeMo's settings as the Megatron-LM flags that they become.
class NemoSettings {
public:
    NemoSettings(const Json& root, const std::map<std::string, std::string>& variables) : m_values(root, variables) {
        for (const auto& item : root.at("model").items()) {
            if (const std::string key = "model." + item.key(); !item.value().is_object()) {
                m_args.addSetting(item.key(), m_values.valueAt(key), key);
            }
        }
        addLauncher();
        addArchitecture();
        addOptimiser();
        addDefaults();
        addFineTuning();
    }

    [[nodiscard]] MegatronArgs& args() { return m_args; }

private:
    std::string wordAt(const std::string& key) {
        const Json value = m_values.valueAt(key);
        return ConfigValue(&value, key).word();
    }

    void copy(std::string_view setting, const std::string& key) {
        m_args.addSetting(setting, m_values.valueAt(key), key);
    }

    void addLauncher() {
        copy("nnodes", "trainer.num_nodes");
        const Json devices = m_values.valueAt("trainer.devices");
        if (devices != -1) { // All that the node has.
            m_args.addSetting("nproc_per_node", devices.is_array() ? Json(devices.size()) : devices, "trainer.devices");
        }
        const std::string precision = wordAt("trainer.precision");
        if (precision.find("16") != std::string::npos) {
            m_args.set(precision.starts_with("bf") ? "--bf16" : "--fp16", true, "trainer.precision");
        }
        // These two only choose the format for when model.fp8 is on.
        m_args.erase("--fp8-hybrid");
        m_args.erase("--fp8-e4m3");
    }

    void addArchitecture() {
        if (wordAt("model.activation").ends_with("glu")) {
            m_args.set("--glu-activation", true, "model.activation");
        }
        if (m_args.has("--num-query-groups")) {
            m_args.set("--group-query-attention", true, "model.num_query_groups");
        }
        copy("tokenizer_type", "model.tokenizer.type");
        copy("seq_length", "model.data.seq_length"); // The data sets the length where the two differ.
        const bool usesEngine = m_args.has("--transformer-engine") || m_args.has("--mcore-gpt");
        m_args.set("--transformer-impl", usesEngine ? "transformer_engine" : "local", "model.transformer_engine");
        // NeMo ignores a method unless the recompute is full.
        if (m_args["--recompute-granularity"].word() != "full") {
            m_args.erase("--recompute-method");
        } else if (!m_args.has("--recompute-num-layers")) {
            m_args.set("--recompute-num-layers", 1, "model.activations_checkpoint_num_layers");
        }
    }

    /// What Megatron-LM does unless it is told not to, NeMo does only when it is told to.
    void addDefaults() {
        for (const auto& [key, flag] : {std::pair{"model.overlap_p2p_comm", "--no-overlap-p2p-communication"},
                                        {"model.apply_rope_fusion", "--no-rope-fusion"},
                                        {"model.gradient_accumulation_fusion", "--no-gradient-accumulation-fusion"}}) {
            if (wordAt(key) != "true") {
                m_args.set(flag, true, key);
            }
        }
        if (!m_args.has("--num-virtual-stages-per-pipeline-rank")) {
            m_args.erase("--no-overlap-p2p-communication");
        }
        m_args.set("--no-create-attention-mask-in-dataloader", true, "its format");
        if (!m_args.has("--cpu-offloading")) {
            m_args.erase("--cpu-offloading-num-layers");
        }
    }

    void addFineTuning() {
        if (wordAt("model.peft.peft_scheme") == "lora") {
            const std::string modules = "model.peft.lora_tuning.target_modules";
            const Json given = m_values.valueAt(modules);
            copy("lora_r", "model.peft.lora_tuning.adapter_dim");
            m_args.set("--lora-target-modules",
                       given.is_null()                                    ? Json("attention_qkv")
                       : wordAt(modules).find("all") != std::string::npos ? Json("all-linear")
                                                                          : given,
                       modules);
        }
        if (!m_args.has("--encoder-seq-length") && !m_args.has("--seq-length")) {
            copy("seq_length", "model.data.train_ds.max_seq_length");
        }
        if (wordAt("model.data.train_ds.packed_sequence") == "true") {
            m_args.set("--pack", true, "model.data.train_ds.packed_sequence");
        } else if (wordAt("model.data.train_ds.pad_to_max_length") == "false") {
            m_args.set("--variable-seq-lengths", true, "model.data.train_ds.pad_to_max_length");
        }
    }

    void addOptimiser() {
        if (wordAt("model.optim.name").find("distributed") != std::string::npos) {
            m_args.set("--use-distributed-optimizer", true, "model.optim.name");
        }
        if (wordAt("model.optim.dtype").ends_with("16")) {
            m_args.set("--use-precision-aware-optimizer", true, "model.optim.dtype");
            for (const std::string_view state : {"exp_avg_dtype", "exp_avg_sq_dtype", "main_params_dtype"}) {
                copy(state, "model.optim.dtype");
            }
        }
        copy("optimizer", "model.optim.name");
        copy("overlap_grad_reduce", "model.optim.overlap_grad_sync");
        copy("overlap_param_gather", "model.optim.overlap_param_sync");
        copy("reuse_fp32_param", "model.optim.store_param_remainders");
        if (wordAt(m_args.has("--fsdp") ? "model.fsdp_grad_reduce_dtype" : "model.optim.grad_sync_dtype").find("16") !=
            std::string::npos) {
            m_args.set("--grad-reduce-in-bf16", true, "model.optim.grad_sync_dtype");
        }
    }

    Interpolation m_values;
    MegatronArgs m_args;
};

/// The keys of `model` that NeMo only hands on have their fates in Megatron-LM's table.
void judgeNemoKeys(const ConfigValue& root, const MegatronArgs& args, Patch& patch) {
    static const OptionTable table("nemo");
    std::vector<GivenOption> handedOn = args.options();
    std::erase_if(handedOn, [](const GivenOption& flag) {
        return table.knows(flag.value.name()) || !megatronOptions().knows(flag.name);
    });
    megatronOptions().judge(handedOn, Strangers::PassedOver, patch);
    std::vector<GivenOption> own = table.optionsIn(root);
    std::erase_if(own, [](const GivenOption& key) {
        return !table.knows(key.name) && key.name.starts_with("model.") &&
               megatronOptions().knows(flagOfSetting(key.name.substr(key.name.find('.') + 1)));
    });
    table.judge(own, Strangers::Corrected, patch);
}

std::vector<Patch> readNemoConfig(const Source& source, const ImportContext& context) {
    return {nemoPatch(source, source.root(), context)};
}

} // namespace

Patch nemoPatch(const Source& source, const ConfigValue& root, const ImportContext& context) {
    NemoSettings settings(root.json(), context.variables);
    Patch patch = megatronPatch(source, settings.args(), context.whole);
    markAsOfOtherRelease(patch);
    judgeNemoKeys(root, settings.args(), patch);
    if (const ConfigValue name = root["run.name"];
        name && name.text().find('$') == std::string::npos && patch.countAt("model.hidden")) {
        patch.set("model.name", name.text(), name);
    }

    return patch;
}

const Importer& nemoImporter() {
    static constexpr Importer importer{"NeMo YAML", isNemoConfig, readNemoConfig, true};
    return importer;
}

} // namespace bubblescope
