#include "frameworks/megatron/megatron_args.h"

#include "base/text.h"
#include "syntax/shell/unknown_value.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace bubblescope {
namespace {

constexpr auto flagsThatShapeARun = std::to_array<std::string_view>(
    {"--num-layers", "--hidden-size", "--num-attention-heads", "--seq-length", "--micro-batch-size",
     "--global-batch-size", "--tensor-model-parallel-size", "--pipeline-model-parallel-size",
     "--pipeline-model-parallel-layout", "--expert-model-parallel-size", "--recompute-granularity"});

std::string withDashes(std::string_view name) {
    std::string flag(name);
    std::ranges::replace(flag, '_', '-');
    return flag;
}

/// A value that passed through a string keeps the quotes and escapes that were meant for a second shell.
std::string bareValue(std::string_view word) {
    std::string value(word);
    std::erase_if(value, [](char character) { return character == '"' || character == '\'' || character == '\\'; });
    return value;
}

/// Such as MODEL_ARGS. One for extras is mostly left unset on purpose.
bool isNamedForFlags(std::string_view variable) {
    const std::string name = lowerCase(variable);
    const auto holds = [&](std::string_view part) { return name.find(part) != std::string::npos; };
    return (name.ends_with("args") || name.ends_with("opts") || holds("option") || name.ends_with("flags")) &&
           !holds("extra");
}

} // namespace

void MegatronArgs::set(const std::string& flag, Json value, std::string theirName) {
    std::vector<std::string> lacking;
    if (value.is_string()) {
        lacking = markedVariables(value.get_ref<const std::string&>());
        value = bareValue(value.get_ref<const std::string&>());
    }
    Argument& argument = m_arguments[flag] = {{}, std::move(theirName), std::move(lacking)};
    argument.values.push_back(std::move(value));
}

void MegatronArgs::noteStrayWord(std::string_view word, bool isAValue) {
    for (const std::string& name :
         withoutMarks(word).size() <= 1 ? markedVariables(word) : std::vector<std::string>()) {
        if (isNamedForFlags(name) || (!isAValue && name.empty() && isUnknownResult(word))) {
            m_flagSources.insert(name);
        }
    }
    std::string_view name = word;
    for (std::size_t before = 0; before != name.size() && word.size() < 100;) {
        before = name.size();
        for (const std::string_view dash : {"-", "\u2010", "\u2011", "\u2013", "\u2014", "\u2212"}) {
            name.remove_prefix(name.starts_with(dash) ? dash.size() : 0);
        }
    }
    if (const std::string flag = "--" + withDashes(name.substr(0, name.find('=')));
        name.size() < word.size() && megatronOptions().knows(flag)) {
        m_misdashed[std::string(word)] = flag;
    }
}

/// The words so far came before the program.
void MegatronArgs::endLauncher() {
    m_misdashed.clear();
    for (auto& [flag, argument] : m_arguments) {
        argument.ofLauncher = true;
    }
}

std::set<std::string> MegatronArgs::unknownFlagSources() const {
    std::set<std::string> sources = m_flagSources;
    for (const auto& [flag, argument] : m_arguments) {
        // What follows a flag that takes no value.
        if (m_switches.contains(flag) && !m_asked.contains(flag) && argument.lacking == std::vector<std::string>{""} &&
            isUnknownResult(ConfigValue(argument.values.data(), "").text())) {
            sources.emplace();
        }
    }
    return sources;
}

void MegatronArgs::addCommandLine(std::string_view line) {
    std::string flag;
    bool hasValue = false;
    bool followsProgram = false;
    for (const std::string_view piece : splitAt(line, " \t\n")) {
        const std::string word = bareValue(piece);
        // An optional variable that is not set, next to a flag, adds nothing.
        if (const std::size_t start = word.find("--");
            start != std::string::npos && withoutMarks(word.substr(0, start)).empty()) {
            const std::size_t equals = word.find('=', start);
            hasValue = equals != std::string::npos;
            const std::string written = withoutMarks(word.substr(start, equals - start));
            flag = withDashes(written);
            set(flag, hasValue ? word.substr(equals + 1) : "", written);
        } else if (!word.empty()) {
            noteStrayWord(word, flag.empty() ? !followsProgram : !hasValue);
            if (word.ends_with(".py") && shapingFlags() == 0 && !std::exchange(followsProgram, true)) {
                endLauncher();
            }
            if (!flag.empty() && !std::exchange(hasValue, true)) {
                const bool ofLauncher = m_arguments[flag].ofLauncher;
                set(flag, word, m_arguments[flag].theirName);
                m_arguments[flag].ofLauncher = ofLauncher;
            } else if (!flag.empty() && markedVariables(word).empty()) {
                m_arguments[flag].values.emplace_back(word);
            }
        }
    }
}

void MegatronArgs::addSetting(std::string_view name, const Json& value, const std::string& theirName) {
    const Json& table = megatronOptions().json();
    const std::string key(name);
    const bool isOpposite = table.at("opposite").contains(key);

    if (isOpposite ? value == false : !value.is_null() && value != false && !isDerivedSetting(key)) {
        set(flagOfSetting(key), isOpposite ? Json(true) : value, theirName);
    }
}

bool MegatronArgs::has(std::string_view flag) const {
    return m_arguments.contains(flag);
}

ConfigValue MegatronArgs::optional(std::string_view flag) const {
    const auto found = m_arguments.find(flag);
    if (found == m_arguments.end()) {
        return {nullptr, std::string(flag)};
    }
    const Argument& argument = found->second;
    return {argument.lacking.empty() ? argument.values.data() : nullptr, argument.theirName};
}

ConfigValue MegatronArgs::firstOf(std::initializer_list<std::string_view> flags) const {
    const auto* found = std::ranges::find_if(flags, [&](std::string_view flag) { return has(flag); });
    const std::string_view flag = found == flags.end() ? *flags.begin() : *found;
    m_asked.emplace(flag);
    return optional(flag);
}

ConfigValue MegatronArgs::anyOf(std::initializer_list<std::string_view> flags) const {
    static const Json present = true;
    for (const std::string_view flag : flags) {
        if (has(flag)) {
            m_switches.emplace(flag);
            return {&present, optional(flag).name()};
        }
    }
    return {nullptr, std::string(*flags.begin())};
}

std::string MegatronArgs::joined(std::string_view flag) const {
    std::string text;
    if (firstOf({flag})) {
        for (const Json& value : m_arguments.find(flag)->second.values) {
            text += (text.empty() ? "" : " ") + ConfigValue(&value, "").text();
        }
    }
    return text;
}

std::vector<MegatronArgs::Unknown> MegatronArgs::unknownNeeded() const {
    std::vector<Unknown> unknown;
    for (const auto& [flag, argument] : m_arguments) {
        if (!argument.lacking.empty() && m_asked.contains(flag)) {
            unknown.push_back({flag, argument.theirName, argument.lacking});
        }
    }
    return unknown;
}

std::vector<GivenOption> MegatronArgs::options() const {
    static const Json present = true;
    std::vector<GivenOption> given;
    for (const auto& [flag, argument] : m_arguments) {
        const Json& value = argument.values.front();
        if (!argument.ofLauncher && flag != "--") {
            given.push_back({flag, {ConfigValue(&value, "").text().empty() ? &present : &value, argument.theirName}});
        }
    }
    return given;
}

std::string MegatronArgs::outline() const {
    std::string text;
    for (const auto& [flag, argument] : m_arguments) {
        const std::string value = ConfigValue(argument.values.data(), "").text();
        if (flag != "--node-rank" && value.find('/') == std::string::npos) {
            text += fmt::format("{} {} ", flag, value);
        }
    }
    return text;
}

int MegatronArgs::shapingFlags() const {
    return static_cast<int>(
        std::ranges::count_if(flagsThatShapeARun, [&](std::string_view flag) { return has(flag); }));
}

bool mentionsMegatronFlag(std::string_view text) {
    return std::ranges::any_of(flagsThatShapeARun,
                               [&](std::string_view flag) { return text.find(flag) != std::string_view::npos; });
}

const OptionTable& megatronOptions() {
    static const OptionTable table("megatron");
    return table;
}

std::string flagOfSetting(const std::string& name) {
    const Json& table = megatronOptions().json();
    return table.at("opposite").value(name, table.at("settings").value(name, "--" + withDashes(name)));
}

bool isDerivedSetting(const std::string& name) {
    return std::ranges::count(megatronOptions().json().at("derived"), Json(name)) > 0;
}

std::vector<std::string> MegatronArgs::words(std::string_view flag) const {
    const std::string text = joined(flag);
    std::vector<std::string> items;
    for (const std::string_view word : splitAt(text, " ,[]'\"")) {
        if (!word.empty()) {
            items.emplace_back(word);
        }
    }
    return items;
}

} // namespace bubblescope
