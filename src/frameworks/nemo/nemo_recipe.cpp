#include "base/resources.h"
#include "base/text.h"
#include "frameworks/nemo/nemo_files.h"
#include "frameworks/nemo/python_config.h"
#include "syntax/edit/document_edit.h"

namespace bubblescope {
namespace {

// NeMo 2's recipes as NeMo-Run writes them. The rules are those of NeMo at commit 8cfedd72.

const FrontEnd& nemoRecipes() {
    static const FrontEnd frontEnd("nemo_recipe");
    return frontEnd;
}

bool isNemoRecipe(const Source& source) {
    return source.root().firstOf({"_target_", "model._target_", "model.config._target_"}).text().starts_with("nemo.") &&
           source.root()["model.config"];
}

/// The class's sizes, after those of the class that it is `like`. Says whether it is known.
bool addModelClass(const std::string& name, const ConfigValue& config, PythonSettings& settings) {
    static const Json classes = resourceJson("formats", "nemo_models");
    if (!classes.contains(name)) {
        return false;
    }
    addModelClass(classes.at(name).value("like", ""), config, settings);
    for (const auto& item : classes.at(name).items()) {
        settings.set(item.key(), item.value(), config[item.key()].name(), true);
    }
    return true;
}

void addTrainer(const ConfigValue& trainer, PythonSettings& settings) {
    const ConfigValue strategy = trainer["strategy"];
    settings.addSection(strategy);
    settings.addSection(strategy["ddp"]);
    if (const ConfigValue fsdp = strategy["fsdp"]; fsdp.isOn()) {
        settings.imply("fsdp", false, fsdp);
        settings.imply(fsdp.word() == "pytorch" ? "use_torch_fsdp2" : "use_megatron_fsdp", true, fsdp);
    }
    for (const auto& [key, name] : {std::pair{"num_nodes", "nnodes"}, {"devices", "nproc_per_node"}}) {
        if (trainer[key]) {
            settings.set(name, trainer[key].json(), trainer[key].name());
        }
    }
    const ConfigValue plugins = trainer["plugins"];
    for (const ConfigValue& plugin : plugins.json().is_array() ? plugins.items() : std::vector{plugins}) {
        settings.addSection(plugin);
        if (const ConfigValue type = plugin["precision"]; type.word().find("16") != std::string::npos) {
            settings.imply("bf16", type.word().starts_with("bf"), type);
            settings.imply("fp16", !type.word().starts_with("bf"), type);
        }
    }
    for (const ConfigValue& callback : trainer["callbacks"].items()) {
        if (classOf(callback) == "MegatronCommOverlapCallback") { // It overlaps all but tp unless it is told not to.
            for (const char* name : {"overlap_grad_reduce", "overlap_param_gather", "overlap_p2p_comm"}) {
                settings.imply(name, true, callback);
            }
            settings.addSection(callback, true);
        }
    }
}

PythonSettings recipeSettingsOf(const ConfigValue& root) {
    PythonSettings settings = nemoRecipes().defaults();
    const ConfigValue config = root["model.config"];
    if (!addModelClass(classOf(config), config, settings)) {
        settings.imply("unknown_class", classOf(config), config["_target_"]);
    }
    settings.addSection(config);
    addTrainer(root["trainer"], settings);
    settings.addSection(root["optim.config"].json().is_object() ? root["optim.config"] : root["optim.optim_config"],
                        true);
    for (const char* name : {"seq_length", "micro_batch_size", "global_batch_size"}) {
        if (const ConfigValue value = root["data"][name]) {
            settings.set(name, value.json(), value.name());
        }
    }
    addAdapters(root["peft"], settings);
    return settings;
}

std::vector<Patch> readNemoRecipe(const Source& source, const ImportContext& context) {
    const ConfigValue root = source.root();
    const ConfigValue data = root["data"];
    PythonSettings settings = recipeSettingsOf(root);
    dropImpossibleOverlaps(settings);
    const bool pretrains = classOf(data) == "MockDataModule" || classOf(data) == "PreTrainingDataModule";
    // Without a tokenizer these take GPT-2's, whatever the model is.
    const bool takesGpt2 = pretrains && !data["tokenizer"] && !root["model.tokenizer"] && !settings["vocab_size"];
    if (!settings["vocab_size"]) {
        settings.imply("vocab_size", takesGpt2 ? Json(50257) : settings["usual_vocab_size"].json(),
                       takesGpt2 ? data["_target_"] : root["model.config._target_"]);
    }
    if (!pretrains && data["_target_"] && !data["dataset_kwargs.pad_to_max_length"].isOn()) {
        settings.imply(data["packed_sequence_specs"] ? "pack" : "variable_seq_lengths", true, data["_target_"]);
    }
    Patch patch = nemoRecipes().patchOf(source, settings, context.whole, Strangers::PassedOver);
    if (patch.countAt("model.hidden")) {
        patch.set("model.name", classOf(root["model.config"]), root["model.config._target_"]);
    }
    if (takesGpt2 && settings["usual_vocab_size"].integerOr(50257) != 50257) {
        patch.warn(
            "model.vocab",
            "data has no tokenizer, so NeMo takes GPT-2's 50,257 tokens. For the model's own, set model.vocab={}.",
            settings["usual_vocab_size"].text());
    }
    return {patch};
}

} // namespace

const Importer& nemoRecipeImporter() {
    static constexpr Importer importer{"NeMo 2 recipe as YAML", isNemoRecipe, readNemoRecipe, true};
    return importer;
}

std::string editedNemoRecipe(const Source& source, Assignments flags, const Environment& /*variables*/) {
    std::vector<Assignment> changes = nemoRecipes().changesFor(flags, recipeSettingsOf(source.root()));
    // A callback stands in a list, and a name such as "megatron" in place of a section takes no keys.
    std::erase_if(changes, [&](const Assignment& change) {
        return !source.root()[change.name.substr(0, change.name.rfind('.'))].json().is_object();
    });
    return editedYaml(source.text(), changes);
}

} // namespace bubblescope
