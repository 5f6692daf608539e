#include "base/text.h"
#include "frameworks/framework.h"
#include "frameworks/megatron/front_end.h"
#include "frameworks/megatron/megatron_files.h"
#include "frameworks/primus/primus_experiment.h"
#include "frameworks/torchtitan/torchtitan_files.h"
#include "syntax/edit/document_edit.h"

namespace bubblescope {
namespace {

// The rules are those of Primus at commit fd1eeabb.

const FrontEnd& primus() {
    static const FrontEnd frontEnd("primus");
    return frontEnd;
}

/// Each has its place in the overrides. What only a preset gives counts as a default.
PythonSettings primusSettingsOf(const PrimusExperiment& experiment) {
    PythonSettings settings;
    for (const auto& item : experiment.settings.items()) {
        settings.set(item.key(), item.value(), item.key(), !experiment.overrides.contains(item.key()));
    }
    return settings;
}

void addPrimusImplications(PythonSettings& settings, const ConfigValue& lora) {
    const bool isTurbo = settings["enable_primus_turbo"].isOn();
    const ConfigValue stage = settings["turbo_sync_free_moe_stage"];
    const int syncFree = isTurbo ? stage.integerOr(0, 0, 3) : 0;
    if (syncFree >= 1) {
        settings.imply("moe_permute_fusion", true, stage);
    }
    if (syncFree >= 2 || (isTurbo && settings["use_turbo_grouped_gemm"].isOn())) {
        settings.imply("moe_grouped_gemm", true, stage);
    }
    if (syncFree >= 2 || (isTurbo && settings["use_turbo_deepep"].isOn())) {
        settings.imply("moe_token_dispatcher_type", "flex", stage);
    }
    // Megatron-LM turns these off by itself.
    if (settings["tensor_model_parallel_size"].word() == "1") {
        settings.imply("sequence_parallel", false, settings["tensor_model_parallel_size"]);
    }
    if (lora["enabled"].isOn()) {
        settings.imply("lora_r", lora["dim"].integerOr(32, 1), lora["dim"]);
        settings.imply("lora_target_modules", lora["target_modules"] ? lora["target_modules"].json() : "all-linear",
                       lora["target_modules"]);
    }
    if (settings["sft_dataset_name"].isOn() && settings["enable_packed_sequences"].isOn()) {
        settings.imply("pack", true, settings["enable_packed_sequences"]);
    }
}

Patch withPresets(Patch patch, const PrimusExperiment& experiment) {
    for (const auto& [path, text] : experiment.presets) {
        patch.addSource(path, text);
    }
    return patch;
}

std::vector<Patch> readPrimusMegatron(const Source& source, const ImportContext& context) {
    if (const std::string framework = primusFrameworkOf(source); framework != "megatron") {
        refuse("", "this Primus experiment runs {}, whose settings are in Python. {}", excerpt(framework),
               framework == "megatron_bridge" ? "Give the run_config.yaml that it saves in a checkpoint, or its log."
                                              : "Only its megatron and torchtitan trainers are read.");
    }
    const PrimusExperiment experiment = readPrimusExperiment(source, context.variables);
    PythonSettings settings = primusSettingsOf(experiment);
    addPrimusImplications(settings, ConfigValue(&experiment.settings, "")["lora"]);
    Patch patch = primus().patchOf(source, settings, context.whole, Strangers::Listed);
    if (patch.countAt("model.hidden")) {
        patch.set("model.name", experiment.modelName, "its preset");
    }
    if (const ConfigValue drops = settings["no_fp8_weight_transpose_cache"];
        drops.isOn() && patch.at("training.precision") == "fp8") {
        patch.set("training.fp8_transposes", false, drops);
    }
    if (settings["use_turbo_deepep"].isOn() && settings["enable_primus_turbo"].isOn() &&
        settings["moe_shared_expert_overlap"].isOn()) {
        patch.error("training.overlap.shared_experts",
                    "use_turbo_deepep does not run beside moe_shared_expert_overlap. Turn one off.");
    }
    return {withPresets(std::move(patch), experiment)};
}

std::vector<Patch> readPrimusTorchtitan(const Source& source, const ImportContext& context) {
    const PrimusExperiment experiment = readPrimusExperiment(source, context.variables);
    const ConfigValue root(&experiment.settings, "");
    Patch patch = torchtitanPatch(source, root, context.whole);
    std::vector<GivenOption> options = torchtitanOptions().optionsIn(root);
    const auto own = std::ranges::stable_partition(
        options, [](const GivenOption& option) { return !primus().table().knows(option.name); });
    primus().table().judge(own, Strangers::PassedOver, patch);
    torchtitanOptions().judge(std::span(options.begin(), own.begin()), Strangers::Listed, patch);
    return {withPresets(std::move(patch), experiment)};
}

std::string withOverrides(const Source& source, const PrimusExperiment& experiment, std::vector<Assignment> changes) {
    for (Assignment& change : changes) {
        // A value that only the preset has must be written over, too.
        if (!change.value.is_null() && ConfigValue(&experiment.settings, "")[change.name].json() != change.value &&
            ConfigValue(&experiment.settings, "")[change.name]) {
            change.written = Written::Always;
        }
        change.name = experiment.overridesKey + '.' + change.name;
    }
    return editedYaml(source.text(), changes);
}

std::string editedPrimusMegatron(const Source& source, Assignments flags, const Environment& variables) {
    const PrimusExperiment experiment = readPrimusExperiment(source, variables);
    return withOverrides(source, experiment, primus().changesFor(flags, primusSettingsOf(experiment)));
}

std::string editedPrimusTorchtitan(const Source& source, Assignments settings, const Environment& variables) {
    return withOverrides(source, readPrimusExperiment(source, variables), {settings.begin(), settings.end()});
}

} // namespace

const FrameworkFolder& primusFolder() {
    static constexpr Importer ofTorchtitan{
        "Primus experiment for torchtitan",
        [](const Source& source) { return primusFrameworkOf(source) == "torchtitan"; }, readPrimusTorchtitan, true};
    static constexpr Importer ofMegatron{"Primus experiment",
                                         [](const Source& source) { return !primusFrameworkOf(source).empty(); },
                                         readPrimusMegatron, true};
    static const FrameworkFolder folder{.importers = {&ofTorchtitan, &ofMegatron},
                                        .writable = {{&ofMegatron, &megatronDialect(), editedPrimusMegatron},
                                                     {&ofTorchtitan, &torchtitanDialect(), editedPrimusTorchtitan}}};
    return folder;
}

} // namespace bubblescope
