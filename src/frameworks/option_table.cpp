#include "frameworks/option_table.h"

#include "base/resources.h"
#include "base/text.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace bubblescope {
namespace {

constexpr std::size_t mostStrangersNamed = 40;

std::string plainSpelling(std::string_view name) {
    std::string plain = lowerCase(trimmed(name));
    std::ranges::replace(plain, '-', '_');
    return plain;
}

/// Names that differ only in a number, as --use-flash-attn-v3 does, are different options.
bool differsInLetters(std::string one, std::string other) {
    for (std::string* name : {&one, &other}) {
        std::erase_if(*name, [](char sign) { return sign >= '0' && sign <= '9'; });
    }
    return one != other;
}

bool isInEffect(const Json& rule, const ConfigValue& value, std::span<const GivenOption> options) {
    const auto isExempt = [&](std::string_view word) {
        return std::ranges::any_of(rule.value("unless", std::vector<std::string>()),
                                   [&](const std::string& exempt) { return lowerCase(exempt) == word; });
    };
    const auto isOn = [&](const std::string& name) {
        return std::ranges::any_of(options,
                                   [&](const GivenOption& other) { return other.name == name && other.value.isOn(); });
    };
    // Where only "true" is exempt, it is switching the option off that matters.
    const bool matters = isExempt("true") ? !value.isOn() : value.isOn() && !isExempt(value.word());
    return matters && (!rule.contains("only_with") ||
                       std::ranges::any_of(rule.at("only_with").get<std::vector<std::string>>(), isOn));
}

} // namespace

OptionTable::OptionTable(std::string_view name) : m_json(resourceJson("options", name)) {
    const auto enter = [this](const Json& names, const Json* rule) {
        for (const std::string& option : names.get<std::vector<std::string>>()) {
            option.ends_with('*') ? m_prefixes.emplace(option.substr(0, option.size() - 1), rule)
                                  : m_names.emplace(option, rule);
        }
    };
    enter(m_json.at("priced"), nullptr);
    for (const Json& names : m_json.at("harmless")) {
        enter(names, nullptr);
    }
    for (const Json& rule : m_json.at("unpriced")) {
        enter(rule.at("names"), &rule);
    }
}

const OptionTable::Entries::value_type* OptionTable::entryOf(std::string_view name) const {
    if (const auto exact = m_names.find(name); exact != m_names.end()) {
        return &*exact;
    }
    const Entries::value_type* longest = nullptr;
    for (const auto& entry : m_prefixes) {
        if (name.starts_with(entry.first) || name == std::string_view(entry.first).substr(0, entry.first.size() - 1)) {
            longest = &entry;
        }
    }
    return longest;
}

std::string OptionTable::nearMissOf(std::string_view name) const {
    constexpr std::size_t longName = 12;
    const std::string typed = plainSpelling(name.substr(0, 100));
    std::string nearest;
    std::size_t least = 3;
    for (const auto& [known, rule] : m_names) {
        const std::string plain = plainSpelling(known);
        const std::size_t distance = editDistance(typed, plain);
        const std::size_t allowed = known.size() - (known.rfind('.') + 1) < longName ? 1 : 2;
        if (distance < least && distance <= allowed && (distance == 0 || differsInLetters(typed, plain))) {
            least = distance;
            nearest = known;
        }
    }
    return nearest;
}

void OptionTable::collect(const ConfigValue& section, std::vector<GivenOption>& options) const {
    for (const auto& item : section.json().items()) {
        const std::string name = section.name().empty() ? item.key() : section.name() + '.' + item.key();
        const ConfigValue value(&item.value(), name);
        const auto below = m_names.lower_bound(name + '.');
        const bool isSection = !knows(name) || (below != m_names.end() && below->first.starts_with(name + '.'));
        if (item.value().is_object() && isSection) {
            collect(value, options);
        } else if (value) {
            options.push_back({name, value});
        }
    }
}

std::vector<GivenOption> OptionTable::optionsIn(const ConfigValue& root) const {
    std::vector<GivenOption> options;
    collect(root, options);
    return options;
}

void OptionTable::tellOfStrangers(std::span<const GivenOption* const> unknown, Strangers strangers,
                                  Patch& patch) const {
    std::vector<std::string> names;
    for (const GivenOption* option : unknown.first(std::min(unknown.size(), mostStrangersNamed))) {
        const std::string meant = strangers == Strangers::Corrected ? nearMissOf(option->name) : "";
        if (meant.empty()) {
            names.push_back(excerpt(option->value.name()));
        } else {
            patch.error("", "{} is no option, so the figures leave it out. Did you mean {}?", option->value.name(),
                        meant);
        }
    }
    if (unknown.size() > mostStrangersNamed) {
        names.push_back(fmt::format("and {} more", unknown.size() - mostStrangersNamed));
    }
    if (!names.empty()) {
        patch.warn("", "not understood, and taken to have no effect: {}.", fmt::join(names, ", "));
    }
}

void OptionTable::judge(std::span<const GivenOption> options, Strangers strangers, Patch& patch) const {
    std::vector<const GivenOption*> unknown;
    std::set<const Json*> rulesMet;
    for (const GivenOption& option : options) {
        const Entries::value_type* entry = entryOf(option.name);
        if (entry == nullptr) {
            unknown.push_back(&option);
        } else if (const Json* rule = entry->second;
                   rule != nullptr && !rulesMet.contains(rule) && isInEffect(*rule, option.value, options)) {
            rulesMet.insert(rule);
            patch.unpriced(option.value.name(), rule->at("reason").get<std::string>(),
                           Key::checked(rule->value("key", "")), Key::checked(rule->value("needs", "")));
        }
    }
    if (strangers != Strangers::PassedOver) {
        tellOfStrangers(unknown, strangers, patch);
    }
}

} // namespace bubblescope
