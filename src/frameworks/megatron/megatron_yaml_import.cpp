#include "frameworks/megatron/megatron_files.h"
#include "frameworks/megatron/megatron_flags.h"
#include "frameworks/megatron/megatron_launch.h"
#include "frameworks/megatron/megatron_patch.h"
#include "scenario/importer.h"
#include "syntax/edit/document_edit.h"
#include "syntax/edit/script_edit.h"
#include "syntax/shell/shell_variables.h"
#include "syntax/yaml/yaml_text.h"

namespace bubblescope {
namespace {

bool isMegatronYaml(const Source& source) {
    return static_cast<bool>(source.root().firstOf({"MODEL_ARGS", "language_model.hidden_size", "--num-layers"}));
}

/// A test's MODEL_ARGS: flags as keys, with true for a bare flag, and ${NAME} from ENV_VARS or the user.
void addTestArgs(const ConfigValue& root, const std::map<std::string, std::string>& given, MegatronArgs& args) {
    ShellVariables variables(given);
    for (const auto& item : root["ENV_VARS"].json().items()) {
        if (!given.contains(item.key())) {
            variables.set(item.key(), variables.expand(ConfigValue(&item.value(), item.key()).text()));
        }
    }
    const ConfigValue flags = root["MODEL_ARGS"].otherwise(root);
    for (const auto& item : flags.json().items()) {
        if (item.key().starts_with("--") && item.value() != false) {
            const std::string value =
                item.value() == true ? "" : variables.expand(ConfigValue(&item.value(), item.key()).text());
            args.addCommandLine(item.key() + ' ' + value);
        }
    }
}

/// The file of --yaml-cfg, whose keys are Python names in a few sections.
void addConfigSections(const ConfigValue& root, MegatronArgs& args) {
    for (const ConfigValue& section : {root, root["language_model"], root["model_parallel"]}) {
        for (const auto& item : section.json().items()) {
            if (!item.value().is_object()) {
                args.addSetting(item.key(), item.value(), section[item.key()].name());
            }
        }
    }
    if (const ConfigValue activation = root["language_model.activation_func"]; activation.word() == "swiglu") {
        args.set("--swiglu", true, activation.name());
    }
}

std::vector<Patch> readMegatronYaml(const Source& source, const ImportContext& context) {
    MegatronArgs args;
    const bool listsFlags = static_cast<bool>(source.root().firstOf({"MODEL_ARGS", "--num-layers"}));
    if (listsFlags) {
        addTestArgs(source.root(), context.variables, args);
    } else {
        addConfigSections(source.root(), args);
    }
    if (args.shapingFlags() == 0) {
        refuse("",
               "the file has none of Megatron-LM's arguments, such as --num-layers. Give the file that holds them.");
    }
    Patch patch = megatronPatch(source, args, context.whole);
    Environment environment = context.variables;
    for (const auto& item : source.root()["ENV_VARS"].json().items()) {
        environment[item.key()] = ConfigValue(&item.value(), item.key()).text();
    }
    listsFlags ? readMegatronLaunch(args, environment, patch) : markAsOfOtherRelease(patch);
    listsFlags ? judgeTypedFlags(args, patch) : megatronOptions().judge(args.options(), Strangers::Listed, patch);
    return {patch};
}

} // namespace

const Importer& megatronYamlImporter() {
    static constexpr Importer importer{"Megatron-LM YAML", isMegatronYaml, readMegatronYaml, true};
    return importer;
}

std::string editedMegatronYaml(const Source& source, Assignments flags, const Environment& /*variables*/) {
    const ConfigValue root = source.root();
    if (!root.firstOf({"MODEL_ARGS", "--num-layers"})) {
        return editedYaml(source.text(), asPythonSettings(flags, root, [&](const std::string& name) {
                              const ConfigValue within = root["language_model"][name].isWritten()
                                                             ? root["language_model"][name]
                                                             : root["model_parallel"][name];
                              return within.isWritten() ? within.name() : name;
                          }));
    }
    std::vector<Assignment> settings;
    for (const auto& [name, value, written] : flags) {
        if (name.starts_with("--")) {
            settings.push_back({(root["MODEL_ARGS"] ? "MODEL_ARGS." : "") + name,
                                value.is_array() ? Json(flagValueText(value)) : value, written});
        } else if (root["MODEL_ARGS"]) {
            settings.push_back(
                {"ENV_VARS." + name.substr(1), value.is_null() ? value : plainScalar(flagValueText(value))});
        }
    }
    return editedYaml(source.text(), settings);
}

} // namespace bubblescope
