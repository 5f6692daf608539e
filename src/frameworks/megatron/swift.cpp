#include "base/resources.h"
#include "base/text.h"
#include "frameworks/megatron/front_end.h"
#include "frameworks/megatron/launch_script.h"
#include "frameworks/megatron/megatron_files.h"
#include "frameworks/pipeline_patch.h"
#include "scenario/layering.h"
#include "syntax/edit/document_edit.h"
#include "syntax/edit/script_edit.h"
#include "syntax/shell/unknown_value.h"
#include "syntax/yaml/yaml_text.h"

#include <algorithm>

namespace bubblescope {
namespace {

// The rules are those of ms-swift's megatron_args.py at commit 3602360a.

const FrontEnd& swift() {
    static const FrontEnd frontEnd("swift");
    return frontEnd;
}

/// The stage in `megatron sft`, or in the path of its Python file; empty for another command.
std::string_view swiftStageOf(std::string_view command) {
    for (const std::string_view stage : {"sft", "pt", "rlhf"}) {
        const std::size_t at = command.find(fmt::format("megatron {} ", stage));
        if (at == 0 ||
            (at != std::string_view::npos && std::string_view(" /").find(command[at - 1]) != std::string_view::npos) ||
            command.find(fmt::format("_megatron/{}.py", stage)) != std::string_view::npos) {
            return stage;
        }
    }
    return {};
}

bool isSwiftCommand(std::string_view command) {
    return !swiftStageOf(command).empty();
}

bool isSwiftFile(const Source& source) {
    if (source.syntax() != Syntax::Other && source.text().find("dataset") != std::string::npos) {
        const ConfigValue root = source.root();
        return root["model"].json().is_string() && root["dataset"] &&
               root.firstOf({"micro_batch_size", "global_batch_size", "tensor_model_parallel_size"});
    }
    return source.text().find("megatron") != std::string::npos && startsCommand(source, isSwiftCommand);
}

PythonSettings swiftSettingsOf(const Source& source, const FoundCommand& command) {
    PythonSettings settings = swift().defaults();
    settings.addSection(source.root());
    MegatronArgs args;
    args.addCommandLine(command.text);
    for (const auto& [flag, value] : args.options()) {
        std::string name = flag.substr(2);
        std::ranges::replace(name, '-', '_');
        const std::vector<std::string> words = args.words(flag);
        const bool isList = words.size() > 1 && name.ends_with("modules");
        settings.set(name,
                     isList                     ? Json(words)
                     : value.json().is_string() ? plainScalar(value.text())
                                                : value.json(),
                     "--" + name);
    }
    for (const auto& [variable, name] : {std::pair{"NNODES", "nnodes"}, {"NPROC_PER_NODE", "nproc_per_node"}}) {
        if (const auto given = command.environment.find(variable); given != command.environment.end()) {
            settings.set(name, given->second, std::string("$") + variable);
        } else if (const ConfigValue ofFile = source.root()["ENV"][variable]) {
            settings.set(name, ofFile.json(), ofFile.name());
        }
    }
    return settings;
}

void addSwiftImplications(PythonSettings& settings) {
    if (settings["fp16"].isOn() || settings["torch_dtype"].word() == "float16") {
        settings.imply("fp16", true, settings["torch_dtype"]);
        settings.imply("bf16", false, settings["fp16"]);
    }
    if (settings["tensor_model_parallel_size"].word() == "1") {
        settings.imply("sequence_parallel", false, settings["tensor_model_parallel_size"]);
    }
    if (settings["optimizer"].word().ends_with("muon")) {
        settings.imply("use_distributed_optimizer", false, settings["optimizer"]);
    }
    if (const ConfigValue tuner = settings["train_type"].otherwise(settings["tuner_type"]);
        tuner.word().starts_with("lora")) {
        settings.imply("lora_target_modules", settings["target_modules"].json(), settings["target_modules"]);
    }
    settings.imply(settings["packing"].isOn() ? "pack" : "variable_seq_lengths", true,
                   settings["packing"].isOn() ? settings["packing"] : settings["padding_free"]);
}

/// "Qwen/Qwen3-30B-A3B-Base" is the preset qwen3-30b-a3b.
Json presetOfRepository(const std::string& repository) {
    std::string name = repository.substr(repository.rfind('/') + 1);
    for (const std::string_view edition : {"-2507", "-instruct", "-thinking", "-base", "-chat"}) {
        name.resize(name.size() - (name.ends_with(edition) ? edition.size() : 0));
    }
    return resource("models", name) ? resourceJson("models", name) : Json::object();
}

void readSwiftModel(const PythonSettings& settings, const Scenario& whole, Patch& patch) {
    patch.refineModel();
    if (!layerCountIn(whole)) {
        return patch.warn(
            "model.layers",
            "the model's shape is in the repository that it names. Add that model's config.json, or choose a preset.");
    }
    if (!settings["mtp_num_layers"]) {
        patch.set("model.mtp_layers", 0, settings["mtp_num_layers"]);
    }
    if (whole.model && whole.model->vision) {
        Json frozen;
        for (const auto& [name, part] : {std::pair{"freeze_vit", "vision"},
                                         {"freeze_aligner", "projector"},
                                         {"freeze_llm", "embedding"},
                                         {"freeze_llm", "layers"},
                                         {"freeze_llm", "output"}}) {
            if (settings[name].flag()) {
                frozen.push_back(part);
            }
        }
        patch.set("training.frozen", frozen, settings["freeze_vit"]);
    }
}

void checkSwiftSettings(const PythonSettings& settings, Patch& patch) {
    if (settings["recompute_granularity"].word() == "selective" && settings["recompute_method"]) {
        patch.error("training.recompute", "ms-swift takes {} only with recompute_granularity full. Remove it.",
                    settings["recompute_method"].name());
    }
    if (settings["group_by_length"].isOn() && settings["padding_free"].isOn()) {
        patch.error("training.packing", "ms-swift takes either group_by_length or padding_free. Turn one off.");
    }
    if (settings["optimizer"].word() == "muon" &&
        (settings["overlap_grad_reduce"].isOn() || settings["overlap_param_gather"].isOn())) {
        patch.error("training.overlap.dp",
                    "ms-swift overlaps data traffic only under dist_muon. Use that, or turn the overlaps off.");
    }
}

FoundCommand swiftCommandOf(const Source& source, const Environment& variables) {
    return source.syntax() == Syntax::Other ? findCommand(source.text(), source.path(), variables, isSwiftCommand)
                                            : FoundCommand();
}

std::vector<Patch> readSwiftFile(const Source& source, const ImportContext& context) {
    const FoundCommand command = swiftCommandOf(source, context.variables);
    PythonSettings settings = swiftSettingsOf(source, command);
    addSwiftImplications(settings);
    const ConfigValue named = settings["model"].otherwise(settings["mcore_model"]).otherwise(settings["load"]);
    const Json preset = isSecondReading(context.whole) && !layerCountIn(context.whole)
                            ? presetOfRepository(withoutMarks(named.word()))
                            : Json::object();
    const Scenario whole = preset.empty() ? context.whole : layered(context.whole, {{"model", preset}});
    Patch patch = swift().patchOf(source, settings, whole, Strangers::Listed);
    for (const std::string& key : leafKeys(preset)) {
        if (key != "mtp_layers") {
            patch.set(Key::checked("model." + key), valueAt(preset, key), named);
        }
    }
    readSwiftModel(settings, whole, patch);
    checkSwiftSettings(settings, patch);
    if (swiftStageOf(command.text) == "rlhf") {
        patch.unpriced("rlhf", "It runs a reference model or generates samples beside the training.");
    }
    command.addTo(patch);
    return {patch};
}

} // namespace

const Importer& swiftImporter() {
    static constexpr Importer importer{"ms-swift's megatron command or YAML", isSwiftFile, readSwiftFile, true};
    return importer;
}

std::string editedSwiftFile(const Source& source, Assignments flags, const Environment& variables) {
    std::vector<Assignment> changes =
        swift().changesFor(flags, swiftSettingsOf(source, swiftCommandOf(source, variables)));
    for (Assignment& change : changes) {
        if (change.name.ends_with("recompute_granularity") && change.value.is_null()) {
            change = {change.name, "none"};
        }
    }
    if (source.syntax() != Syntax::Other) {
        return editedYaml(source.text(), changes);
    }
    for (auto& [name, value, written] : changes) {
        if (!name.starts_with('$')) {
            name.insert(0, name.starts_with("--") ? "" : "--");
            std::ranges::replace(name, '_', '-');
        }
        value = value.is_boolean() ? Json(value.dump()) : value;
    }
    const auto read = [&](std::string_view text) {
        FoundCommand command = findCommand(text, source.path(), variables, isSwiftCommand);
        return ScriptLaunch{std::move(command.text), std::move(command.environment)};
    };
    return editedScript({.text = source.text(),
                         .read = read,
                         .mayFollow = [](const std::string& flag) { return flag.ends_with("-dir"); },
                         .usualNeighbours = {"--global-batch-size", "--micro-batch-size", "--max-length", "--model"},
                         .usesUnderscores = true},
                        changes);
}

} // namespace bubblescope
