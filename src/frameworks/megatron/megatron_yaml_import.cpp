#include "frameworks/megatron/megatron_patch.h"
#include "scenario/importer.h"
#include "syntax/shell/shell_variables.h"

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
    listsFlags ? judgeTypedFlags(args, patch) : megatronOptions().judge(args.options(), Strangers::Listed, patch);
    return {patch};
}

} // namespace

const Importer& megatronYamlImporter() {
    static constexpr Importer importer{"Megatron-LM YAML", isMegatronYaml, readMegatronYaml, true};
    return importer;
}

} // namespace bubblescope
