#include "base/text.h"
#include "frameworks/nemo/nemo_files.h"
#include "frameworks/nemo/python_config.h"
#include "syntax/edit/document_edit.h"
#include "syntax/log/log_lines.h"

#include <algorithm>

namespace bubblescope {
namespace {

// The rules are those of Megatron-Bridge at commit 067f987d.

const FrontEnd& bridge() {
    static const FrontEnd frontEnd("bridge");
    return frontEnd;
}

bool isWholeBridgeConfig(const ConfigValue& root) {
    return classOf(root) == "ConfigContainer" ||
           (root["train"] && root.firstOf({"model.num_layers", "model.transformer.num_layers"}) && root["ddp"]);
}

bool isBridgeConfig(const Source& source) {
    const ConfigValue root = source.root();
    return isWholeBridgeConfig(root) || (root["model"].json().is_object() && !root["trainer"] &&
                                         root.firstOf({"train.train_iters", "train.global_batch_size"}) &&
                                         root.firstOf({"scheduler", "logger", "dist", "ddp", "rng", "checkpoint.save",
                                                       "model.tensor_model_parallel_size"}));
}

/// A recipe's name, such as bf16_with_mxfp8_mixed, stands for several settings.
void addPrecision(const ConfigValue& precision, PythonSettings& settings) {
    if (!precision.json().is_string()) {
        return settings.addSection(precision);
    }
    bool isKnown = false;
    for (const auto& part : bridge().table().json().at("precisions").items()) {
        for (const auto& item : part.value().items()) {
            if (precision.word().find(part.key()) != std::string::npos) {
                settings.imply(item.key(), item.value(), precision);
                isKnown = true;
            }
        }
    }
    if (!isKnown) {
        precision.refuseAsNot("a recipe such as bf16_mixed");
    }
}

void addDataset(const ConfigValue& dataset, PythonSettings& settings) {
    if (const ConfigValue length = dataset.firstOf({"seq_length", "sequence_length"})) {
        settings.set("seq_length", length.json(), length.name());
    }
    if (const ConfigValue mask = dataset["create_attention_mask"]) {
        settings.set("create_attention_mask_in_dataloader", mask.json(), mask.name());
    }
    const std::string kind = lowerCase(classOf(dataset));
    const ConfigValue packs =
        dataset.firstOn({"packed_sequence_specs", "enable_offline_packing", "pack_sequences_in_batch"});
    if (packs.isOn()) {
        settings.imply("pack", true, packs);
    } else if (!kind.empty() && kind != "gptdatasetconfig" && !kind.starts_with("mock") &&
               !dataset["dataset_kwargs.pad_to_max_length"].isOn()) {
        settings.imply("variable_seq_lengths", true, dataset["_target_"]);
    }
}

PythonSettings bridgeSettingsOf(const ConfigValue& root) {
    PythonSettings settings = bridge().defaults();
    for (const std::string_view section :
         {"tokenizer", "model.transformer", "model", "ddp", "optimizer", "dist", "train"}) {
        settings.addSection(root[section], section == "model" && root["tokenizer.vocab_size"]);
    }
    settings.addSection(root["comm_overlap"], true);
    addPrecision(root["mixed_precision"], settings);
    addDataset(root["dataset"], settings);
    addAdapters(root["peft"], settings);
    return settings;
}

std::vector<Patch> readBridgeConfig(const Source& source, const ImportContext& context) {
    const ConfigValue root = source.root();
    if (!isWholeBridgeConfig(root)) {
        refuse("", "holds only overrides of a Megatron-Bridge recipe, and the recipe is missing. Give the "
                   "run_config.yaml that the run saves in each checkpoint, or its log.");
    }
    PythonSettings settings = bridgeSettingsOf(root);
    dropImpossibleOverlaps(settings);
    if (const ConfigValue pads = root["model.should_pad_vocab"]; root["model.vocab_size"] && !pads.flag()) {
        settings.imply("make_vocab_size_divisible_by", 1, pads);
    }

    Patch patch = bridge().patchOf(source, settings, context.whole, Strangers::PassedOver);
    if (const ConfigValue repository = root["model.hf_model_id"]; repository && patch.countAt("model.hidden")) {
        patch.set("model.name", repository.text().substr(repository.text().rfind('/') + 1), repository);
    }
    if (settings["use_megatron_fsdp"].isOn() && settings["use_torch_fsdp2"].isOn()) {
        patch.error("parallel.zero_engine",
                    "Megatron-Bridge takes either use_megatron_fsdp or use_torch_fsdp2. Turn one off.");
    }
    if (const ConfigValue model = root["model.seq_length"], data = root["dataset.seq_length"];
        model && data && model.json() != data.json() && classOf(root["dataset"]).ends_with("GPTDatasetConfig")) {
        patch.error("training.seq_len", "Megatron-Bridge needs {} and {} to be equal. Change one.", model.name(),
                    data.name());
    }
    return {patch};
}

bool endsYaml(std::string_view line) {
    return trimmed(line).empty() || line.starts_with("-----");
}

/// A long text goes on over further lines, which are left out. No figure depends on one.
std::string yamlLine(std::string_view line) {
    const std::size_t start = std::min(line.find_first_not_of(" -"), line.size());
    const std::size_t colon = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_L", start);
    const bool hasKey = colon != std::string_view::npos && colon > start &&
                        (line.substr(colon) == ":" || line.substr(colon).starts_with(": "));
    if (!hasKey && !trimmed(line).starts_with("- ")) {
        return "";
    }
    const std::size_t lead = hasKey ? std::min(colon + 2, line.size()) : start;
    const std::string_view value = line.substr(lead);
    const bool isOpenText =
        (value.starts_with('\'') || value.starts_with('"')) && (value.size() == 1 || value.back() != value.front());
    const std::string_view own = isOpenText ? "''" : withoutGluedOutput(value).value_or(value);
    return fmt::format("{}{}", line.substr(0, lead), own);
}

} // namespace

const Importer& bridgeImporter() {
    static constexpr Importer importer{"Megatron-Bridge's run_config.yaml", isBridgeConfig, readBridgeConfig, true};
    return importer;
}

const LogFormat& bridgeLog() {
    constexpr double gibInGb = 1e9 / (1 << 30);
    static const LogFormat format{.opening = "- Task Configuration -",
                                  .firstLines = {"_target_: "},
                                  .settingIn = yamlLine,
                                  .isLast = endsYaml,
                                  .marks = {{"mem-max-allocated-gigabytes:", Logged::AllocatedGib, gibInGb},
                                            {"mem-max-reserved-gigabytes:", Logged::ReservedGib, gibInGb}}};
    return format;
}

std::string editedBridgeConfig(const Source& source, Assignments flags, const Environment& /*variables*/) {
    std::vector<Assignment> changes = bridge().changesFor(flags, bridgeSettingsOf(source.root()));
    std::erase_if(changes, [](const Assignment& change) { return change.name.find('.') == std::string::npos; });
    return editedYaml(source.text(), changes);
}

} // namespace bubblescope
