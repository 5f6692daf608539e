#include "frameworks/nanotron/nanotron_files.h"
#include "frameworks/option_table.h"
#include "frameworks/pipeline_patch.h"
#include "model/huggingface/config_shape.h"

#include <algorithm>

namespace bubblescope {
namespace {

bool isNanotronConfig(const Source& source) {
    const ConfigValue root = source.root();
    return root["parallelism.pp_engine"] || (root["parallelism.dp"] && root.firstOf({"tokens", "model.model_config"}));
}

void readNanotronExperts(const ConfigValue& moe, Patch& patch) {
    patch.copyCount("model.experts", moe["num_experts"], 8);
    patch.copyCount("model.top_k", moe["top_k"], 2);
    patch.copyCount("model.expert_ffn_hidden", moe["moe_intermediate_size"], 1408);
    if (moe["enable_shared_expert"].flag()) {
        patch.copyCount("model.shared_expert_ffn_hidden", moe["shared_expert_intermediate_size"], 5632);
        patch.set("model.shared_expert_gate", true, moe["enable_shared_expert"]);
    }
    const std::vector<ConfigValue> listed = moe["layers"].items();
    std::vector<bool> isDense(patch.countAt("model.layers").value_or(0), !listed.empty() && listed[0].integer(-1) >= 0);
    for (const ConfigValue& layer : listed) {
        if (const int index = layer.integer(-1); index >= 0 && index < std::ssize(isDense)) {
            isDense[index] = false;
        }
    }
    setDenseLayers(isDense, moe["layers"], patch);
}

/// Its Llama and its Qwen2 are one shape, with the same defaults.
void readNanotronModel(const Source& source, Patch& patch) {
    const ConfigValue model = source.root()["model.model_config"];
    if (!model) {
        return;
    }
    const ConfigValue name = source.root()["general.project"];
    patch.set("model.name", name ? name.text() : source.title(), name);
    patch.copyCount("model.layers", model["num_hidden_layers"], 32);
    patch.copyCount("model.hidden", model["hidden_size"], 4096);
    patch.copyCount("model.ffn_hidden", model["intermediate_size"], 11008);
    patch.copyCount("model.kv_heads", model["num_key_value_heads"],
                    patch.copyCount("model.heads", model["num_attention_heads"], 32));
    patch.copyCount("model.vocab", model["vocab_size"], 32000);
    patch.copyCount("model.vocab_multiple", source.root()["model.make_vocab_size_divisible_by"], 1);
    patch.set("model.gated_mlp", true, "its format");
    patch.copyFlag("model.tied_embeddings", model["tie_word_embeddings"], false);
    patch.copyFlag("model.qkv_bias", model["attention_bias"], false);
    patch.copyCount("model.sliding_window", model["sliding_window_size"]);
    if (model["moe_config"]) {
        readNanotronExperts(model["moe_config"], patch);
    }
    patch.replaceModel();
}

void readNanotronDegrees(const ConfigValue& degrees, Patch& patch) {
    patch.copyCount("parallel.dp", degrees["dp"], 1);
    patch.copyCount("parallel.pp", degrees["pp"], 1);
    const int tp = patch.copyCount("parallel.tp", degrees["tp"], 1);
    patch.copyCount("parallel.cp", degrees["context_parallel_size"], 1);
    patch.copyCount("parallel.ep", degrees["expert_parallel_size"], 1);
    const ConfigValue engine = degrees["pp_engine"];
    if (engine && engine.word() != "afab" && engine.word() != "1f1b") {
        engine.refuseAsNot("1f1b or afab");
    }
    // Without a pipeline too, afab keeps every micro-batch's activations.
    patch.set("parallel.schedule", engine.word() == "1f1b" ? "1f1b" : "gpipe", engine);
    patch.set("parallel.vpp", 1, engine);
    const ConfigValue mode = degrees["tp_mode"];
    if (mode && mode.word() != "all_reduce" && mode.word() != "reduce_scatter") {
        mode.refuseAsNot("ALL_REDUCE or REDUCE_SCATTER");
    }
    patch.set("parallel.sequence_parallel", tp > 1 && mode.word() == "reduce_scatter", mode);
    if (degrees["tp_linear_async_communication"].flag() && mode.word() != "reduce_scatter") {
        patch.error("parallel.sequence_parallel",
                    "tp_linear_async_communication needs tp_mode REDUCE_SCATTER. Change one.");
    }
    patch.set("training.recompute", degrees["recompute_layer"].flag() ? "full" : "none", degrees["recompute_layer"]);
    patch.set(splitKey, nullptr, degrees["pp"]);
}

std::vector<Patch> readNanotronConfig(const Source& source, const ImportContext& /*context*/) {
    const ConfigValue root = source.root();
    Patch patch(source.name());
    patch.set("training.framework", "nanotron", "its format");
    patch.set("parallel.zero_engine", nullptr, "");
    readNanotronModel(source, patch);
    readNanotronDegrees(root["parallelism"], patch);
    patch.copyCount("training.seq_len", root["tokens.sequence_length"]);
    patch.copyCount("training.micro_batch", root["tokens.micro_batch_size"]);
    patch.copyCount("parallel.microbatches", root["tokens.batch_accumulation_per_replica"]);
    patch.copyCount("parallel.zero_stage", root["optimizer.zero_stage"], 0);
    copyPrecision("training.precision", root["model.dtype"], patch);
    // Without its accumulator there is no 32-bit copy, and Adam's state has the weights' type.
    if (const ConfigValue wide = root["optimizer.accumulate_grad_in_fp32"];
        !wide.flag(true) && patch.at("training.precision") != "fp32") {
        for (const Key key :
             std::initializer_list<Key>{"training.grad_dtype", "training.master_dtype", "training.moment_dtype"}) {
            patch.set(key, "bf16", wide);
        }
    }
    static const OptionTable table("nanotron");
    table.judge(table.optionsIn(root), Strangers::Corrected, patch);
    return {patch};
}

} // namespace

const Importer& nanotronImporter() {
    static constexpr Importer importer{"nanotron YAML", isNanotronConfig, readNanotronConfig};
    return importer;
}

} // namespace bubblescope
