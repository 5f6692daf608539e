#include "model/huggingface/model_config.h"

#include "base/resources.h"
#include "base/text.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

namespace bubblescope {
namespace {

/// "DeepseekV3Config", "DeepseekV3ForCausalLM" and "deepseek_v3" give the same, and so do "gemma3" and "gemma3_text".
std::string bareFamilyName(std::string_view type) {
    std::string name = lowerCase(type);
    std::erase_if(name, [](char character) { return character == '_' || character == '-'; });
    for (const std::string_view suffix : {"config", "forcausallm", "textmodel", "text"}) {
        if (name.ends_with(suffix)) {
            name.resize(name.size() - suffix.size());
        }
    }
    return name;
}

/// Each family under all its names, with what it takes from the family that it is `like`.
const std::map<std::string, Json>& familiesByName() {
    static const auto families = [] {
        Json all;
        for (const std::string& file : resourceNames("families")) {
            all.update(resourceJson("families", file));
        }
        std::map<std::string, Json> byName;
        for (const auto& item : all.items()) {
            Json family = item.value();
            while (family.contains("like")) {
                Json base = all.at(family.at("like").get<std::string>());
                base.erase("also");
                family.erase("like");
                base.merge_patch(family);
                family = std::move(base);
            }
            for (const std::string& name : family.value("also", std::vector<std::string>())) {
                byName.emplace(bareFamilyName(name), family);
            }
            byName[bareFamilyName(item.key())] = std::move(family);
        }
        return byName;
    }();
    return families;
}

const Json* familyNamed(std::string_view type) {
    const auto found = familiesByName().find(bareFamilyName(type));
    return found == familiesByName().end() ? nullptr : &found->second;
}

} // namespace

ModelConfig::ModelConfig(std::vector<ConfigValue> sections, ConfigValue type)
    : m_sections(std::move(sections)), m_type(std::move(type)), m_family(familyNamed(m_type.text()), "") {}

ConfigValue ModelConfig::lookUp(const ConfigValue& section, std::string_view key) const {
    const ConfigValue renamed = m_family["renamed"];
    for (const auto& item : renamed.json().items()) {
        if (item.value() == key && section[item.key()].isWritten()) {
            return section[item.key()];
        }
    }
    return renamed[key] ? ConfigValue(nullptr, std::string(key)) : section[key];
}

ConfigValue ModelConfig::find(std::initializer_list<std::string_view> aliases) const {
    bool isNull = false;
    for (const ConfigValue& section : m_sections) {
        for (const std::string_view alias : aliases) {
            ConfigValue value = lookUp(section, alias);
            if (value) {
                return value;
            }
            isNull = isNull || value.isWritten();
        }
    }
    for (const ConfigValue& defaults : {m_family["assumed"], m_assumesSizes ? m_family["sizes"] : ConfigValue()}) {
        for (const std::string_view alias : aliases) {
            if (const ConfigValue value = lookUp(defaults, alias); value && !isNull) {
                return {&value.json(), std::string(alias), "default of " + m_type.text()};
            }
        }
    }
    return {nullptr, m_sections[0][*aliases.begin()].name()};
}

ConfigValue ModelConfig::anyOn(std::initializer_list<std::string_view> flags) const {
    for (const std::string_view flag : flags) {
        if (ConfigValue value = find({flag}); value.isOn()) {
            return value;
        }
    }
    return find(flags);
}

} // namespace bubblescope
