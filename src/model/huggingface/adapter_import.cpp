#include "model/huggingface/adapter_import.h"

#include "base/resources.h"
#include "base/text.h"
#include "scenario/importer.h"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace bubblescope {
namespace {

/// The operators that a module's name stands for, in transformers and in Megatron-LM.
const Json& operatorsByModule() {
    static const Json names = resourceJson("formats", "lora_targets");
    return names;
}

bool isAdapterConfig(const Source& source) {
    return source.syntax() == Syntax::JsonText && source.root()["peft_type"];
}

std::vector<Patch> readAdapterConfig(const Source& source, const ImportContext& /*context*/) {
    const ConfigValue root = source.root();
    Patch patch(source.name());
    if (root["peft_type"].word() != "lora") {
        patch.unpriced(root["peft_type"], "It trains adapters of another kind than LoRA.");
    }
    patch.copyCount("training.lora.rank", root["r"], 8);
    const ConfigValue modules = root["target_modules"];
    if (!modules) {
        patch.set("training.lora.targets", {"query", "value"}, modules);
    } else {
        copyLoraTargets(modules, patch);
    }
    for (const std::string_view key :
         {"modules_to_save", "layers_to_transform", "rank_pattern", "use_dora", "target_parameters",
          "layer_replication", "exclude_modules", "trainable_token_indices"}) {
        patch.unpriced(root[key],
                       "It changes which weights are trained, or how, beyond one rank for the named modules.");
    }
    return {patch};
}

} // namespace

void copyLoraTargets(const ConfigValue& modules, Patch& patch) {
    Json targets;
    for (const ConfigValue& module :
         modules.word().find("all-linear") != std::string::npos ? std::vector<ConfigValue>() : modules.items()) {
        const std::string word = module.word();
        const std::string name(splitAt(word, ".").back());
        if (!operatorsByModule().contains(name)) {
            return patch.unpriced(
                modules, fmt::format("It names '{}', which is no known module of a layer.", excerpt(module.text())));
        }
        for (const Json& target : operatorsByModule().at(name)) {
            targets.push_back(target);
        }
    }
    patch.set("training.lora.targets", targets, modules);
}

const Importer& adapterImporter() {
    static constexpr Importer importer{"PEFT's adapter_config.json", isAdapterConfig, readAdapterConfig};
    return importer;
}

} // namespace bubblescope
