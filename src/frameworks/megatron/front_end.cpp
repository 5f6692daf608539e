#include "frameworks/megatron/front_end.h"

#include "base/text.h"
#include "frameworks/megatron/megatron_flags.h"
#include "frameworks/megatron/megatron_launch.h"
#include "frameworks/megatron/megatron_patch.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace bubblescope {
namespace {

std::string lastPartOf(std::string_view dotted) {
    return std::string(dotted.substr(dotted.rfind('.') + 1));
}

Json plainValueOf(const Json& value) {
    const ConfigValue object(&value, "");
    if (!object["_target_"]) {
        return value;
    }
    std::string name = lastPartOf(object["_target_"].text());
    if (name == "AttnBackend" && object["_args_"].isOn()) { // Megatron's enum counts from 1.
        constexpr std::array backends{"flash", "fused", "unfused", "local", "auto"};
        return backends.at(object["_args_"].items()[0].integer(1, backends.size()) - 1);
    }
    return name;
}

/// A layout may be a list of stages, each a list of names such as "decoder".
Json layoutStringOf(const Json& stages) {
    static const std::map<std::string, char> letters{{"embedding", 'E'}, {"decoder", 't'}, {"mtp", 'm'}, {"loss", 'L'}};
    std::vector<std::string> texts;
    for (const ConfigValue& stage : ConfigValue(&stages, "pipeline_model_parallel_layout").items()) {
        std::string& text = texts.emplace_back();
        for (const ConfigValue& layer : stage.items()) {
            if (!letters.contains(layer.word())) {
                layer.refuseAsNot("embedding, decoder, mtp or loss");
            }
            text += letters.at(layer.word());
        }
    }
    return fmt::format("{}", fmt::join(texts, "|"));
}

Json offValueOf(const PythonSettings::Setting& setting) {
    return setting.value.is_boolean() || setting.value == "true" ? Json(false) : Json();
}

void addChange(std::vector<Assignment>& changes, const PythonSettings::Setting& setting, const Json& value) {
    const ConfigValue present(&setting.value, "");
    const ConfigValue wanted(&value, "");
    if (wanted.isOn() ? present.word() == wanted.word() : !present.isOn()) {
        return;
    }
    for (const std::string& place : setting.places) {
        changes.push_back({place, value, value.is_null() ? Written::UnlessSilent : Written::Always});
    }
}

} // namespace

void PythonSettings::set(const std::string& name, const Json& value, const std::string& place, bool isDefault) {
    Setting& setting = m_settings[name];
    if (setting.isDefault) {
        setting.places.clear();
    }
    std::erase(setting.places, place);
    setting.places.push_back(place);
    setting.value = plainValueOf(value);
    setting.isDefault = isDefault;
}

void PythonSettings::addSection(const ConfigValue& section, bool keepsOverNull) {
    if (!section.json().is_object()) {
        return;
    }
    for (const auto& item : section.json().items()) {
        if (!item.key().starts_with('_') && !(keepsOverNull && item.value().is_null())) {
            set(item.key(), item.value(), section[item.key()].name());
        }
    }
}

void PythonSettings::imply(const std::string& name, const Json& value, const ConfigValue& cause) {
    Setting& setting = m_settings[name];
    setting.value = value;
    if (setting.places.empty()) {
        setting.places = {cause.name()};
    }
}

ConfigValue PythonSettings::operator[](const std::string& name) const {
    const auto found = m_settings.find(name);
    if (found == m_settings.end()) {
        return {nullptr, name};
    }
    return {&found->second.value, found->second.places.back(), found->second.isDefault ? "default" : ""};
}

PythonSettings FrontEnd::defaults() const {
    PythonSettings settings;
    for (const auto& item : m_table.json().at("defaults").items()) {
        settings.set(lastPartOf(item.key()), item.value(), item.key(), true);
    }
    return settings;
}

/// Empty for a setting of the front end's own.
std::string FrontEnd::megatronNameOf(const std::string& name) const {
    return m_table.json().at("renamed").value(name, m_table.knows(name) ? "" : name);
}

MegatronArgs FrontEnd::argsOf(const PythonSettings& settings) const {
    MegatronArgs args;
    for (const auto& [name, setting] : settings.all()) {
        const bool listsStages = name == "pipeline_model_parallel_layout" && setting.value.is_array();
        if (const std::string known = megatronNameOf(name); !known.empty()) {
            args.addSetting(known, listsStages ? layoutStringOf(setting.value) : setting.value, setting.places.back());
        }
    }
    dropDerivedArgs(args);
    if (const ConfigValue wide = settings["grad_reduce_in_fp32"]; !wide.flag(true) && args.has("--bf16")) {
        args.set("--grad-reduce-in-bf16", true, wide.name());
    }
    if (!settings["group_query_attention"].isWritten() && args.has("--num-query-groups")) {
        args.set("--group-query-attention", true, settings["num_query_groups"].name());
    }
    if (!args.has("--max-position-embeddings") && args.optional("--seq-length")) {
        args.set("--max-position-embeddings", args["--seq-length"].json(), args["--seq-length"].name());
    }
    return args;
}

Patch FrontEnd::patchOf(const Source& source, const PythonSettings& settings, const Scenario& whole,
                        Strangers strangers) const {
    MegatronArgs args = argsOf(settings);
    Patch patch = megatronPatch(source, args, whole);
    markAsOfOtherRelease(patch);
    megatronOptions().judge(args.options(), Strangers::PassedOver, patch);
    std::vector<GivenOption> own;
    for (const auto& [name, setting] : settings.all()) {
        const bool isMegatrons = megatronOptions().knows(flagOfSetting(name)) || isDerivedSetting(name);
        if (m_table.knows(name) || (!isMegatrons && !setting.isDefault && settings[name].isOn() &&
                                    !m_table.json().at("renamed").contains(name))) {
            own.push_back({name, settings[name]});
        }
    }
    m_table.judge(own, strangers, patch);
    return patch;
}

std::vector<Assignment> FrontEnd::changesFor(Assignments flags, const PythonSettings& settings) const {
    std::multimap<std::string, const PythonSettings::Setting*> byName;
    for (const auto& [name, setting] : settings.all()) {
        byName.emplace(megatronNameOf(name), &setting);
    }
    std::vector<Assignment> changes;
    for (const auto& [flag, value, written] : flags) {
        bool isPlaced = false;
        for (const auto& [name, isOpposite] : flag.starts_with("--") ? pythonNamesOf(flag) : PythonNames()) {
            for (auto [at, end] = byName.equal_range(name); at != end; ++at) {
                const PythonSettings::Setting& setting = *at->second;
                if (isOpposite) {
                    addChange(changes, setting, value.is_null());
                } else if (value.is_null() || std::exchange(isPlaced, true)) {
                    addChange(changes, setting, offValueOf(setting));
                } else if (written != Written::UnlessSilent || !setting.value.is_null()) {
                    addChange(changes, setting, value);
                }
            }
        }
        if (flag == "--grad-reduce-in-bf16" && settings.all().contains("grad_reduce_in_fp32")) {
            addChange(changes, settings.all().at("grad_reduce_in_fp32"), value.is_null());
        }
    }
    return changes;
}

} // namespace bubblescope
