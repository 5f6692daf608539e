#include "frameworks/megatron/megatron_args.h"
#include "frameworks/megatron/megatron_flags.h"

#include <algorithm>

namespace bubblescope {

PythonNames pythonNamesOf(const std::string& flag) {
    PythonNames names;
    for (const std::string_view list : {"settings", "opposite"}) {
        for (const auto& item : megatronOptions().json().at(std::string(list)).items()) {
            if (item.value() == flag) {
                names.emplace_back(item.key(), list == "opposite");
            }
        }
    }
    std::string own = flag.substr(2);
    std::ranges::replace(own, '-', '_');
    names.emplace_back(own, false);
    return names;
}

std::vector<Assignment> asPythonSettings(Assignments flags, const ConfigValue& root,
                                         const std::function<std::string(const std::string&)>& keyOf) {
    std::vector<Assignment> settings;
    for (const auto& [flag, value, written] : flags) {
        auto names = pythonNamesOf(flag);
        std::erase_if(names, [&](const auto& name) { return keyOf(name.first).empty(); });
        std::ranges::stable_partition(names, [&](const auto& name) { return root[keyOf(name.first)].isWritten(); });
        if (!flag.starts_with("--") || names.empty()) {
            continue;
        }
        const std::string key = keyOf(names[0].first);
        if (names[0].second) {
            settings.push_back({key, value.is_null()});
        } else if (value.is_null()) {
            settings.push_back({key, valueIf(root[key].json().is_boolean(), false), Written::UnlessSilent});
        } else {
            settings.push_back({key, value, written});
        }
    }
    return settings;
}

void dropDerivedArgs(MegatronArgs& args) {
    if (args.optional("--num-virtual-stages-per-pipeline-rank").word() == "1" ||
        args.has("--pipeline-model-parallel-layout")) {
        args.erase("--num-virtual-stages-per-pipeline-rank");
    } else if (args.has("--num-virtual-stages-per-pipeline-rank")) {
        args.erase("--num-layers-per-virtual-pipeline-stage");
    }
    if (!args.has("--num-virtual-stages-per-pipeline-rank") && !args.has("--pipeline-model-parallel-layout")) {
        args.erase("--no-overlap-p2p-communication");
    }
}

} // namespace bubblescope
