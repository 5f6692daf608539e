#include "syntax/edit/script_edit.h"

#include "base/diagnostic.h"
#include "base/text.h"
#include "syntax/config_value.h"
#include "syntax/edit/script_text.h"
#include "syntax/shell/unknown_value.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <set>

namespace bubblescope {
namespace {

struct FlagUse {
    int count = 0;
    std::vector<std::string> values; ///< Of the last use.

    [[nodiscard]] std::string text() const { return fmt::format("{}", fmt::join(values, " ")); }
};

struct LaunchReading {
    std::map<std::string, FlagUse> flags;
    std::map<std::string, std::string> environment;

    explicit LaunchReading(ScriptLaunch launch) : environment(std::move(launch.environment)) {
        FlagUse* last = nullptr;
        for (const std::string_view piece : splitAt(launch.command, " \t\n")) {
            std::string word(piece);
            std::erase_if(word, [](char sign) { return sign == '"' || sign == '\'' || sign == '\\'; });
            if (const std::string plain = withoutMarks(word); plain.starts_with("--")) {
                std::string flag = plain.substr(0, plain.find('='));
                std::ranges::replace(flag, '_', '-');
                last = &flags[flag];
                *last = {last->count + 1, {}};
                if (flag.size() < plain.size()) {
                    last->values.push_back(word.substr(word.find('=') + 1));
                }
            } else if (word.ends_with(".py")) {
                last = nullptr;
            } else if (last != nullptr && !word.empty() && (last->values.empty() || !plain.empty())) {
                last->values.push_back(word);
            }
        }
    }

    [[nodiscard]] FlagUse useOf(const std::string& flag) const {
        return flags.contains(flag) ? flags.at(flag) : FlagUse();
    }
    /// Nothing for a flag that is not there.
    [[nodiscard]] std::optional<std::string> valueOf(const std::string& flag) const {
        return flags.contains(flag) ? std::optional(withoutMarks(flags.at(flag).text())) : std::nullopt;
    }
};

class ScriptEditor {
public:
    ScriptEditor(const ScriptToEdit& script, Assignments settings)
        : m_script(script), m_settings(settings), m_text(script.text, script.isFlagList),
          m_launch(script.read(script.text)) {}

    std::string edited() && {
        // Flags go in before others go out, so that they take their places.
        for (const Assignment& setting : m_settings) {
            if (setting.name.starts_with('$')) {
                writeEnvironment(setting.name.substr(1), setting.value);
            } else if (m_launch.flags.contains(setting.name) && !setting.value.is_null() &&
                       !setting.value.is_boolean()) {
                change(setting.name, flagValueText(setting.value), setting.written, true);
            }
        }
        for (const Assignment& setting : m_settings) {
            if (setting.name.starts_with("--") && !m_launch.flags.contains(setting.name) && !setting.value.is_null() &&
                setting.written == Written::Always) {
                insert(setting);
            }
        }
        for (const Assignment& setting : m_settings) {
            while (setting.value.is_null() && m_launch.flags.contains(setting.name)) {
                removeOnce(setting.name);
            }
        }
        return m_text.text();
    }

private:
    using Test = std::function<bool(const LaunchReading&)>;

    [[nodiscard]] std::optional<std::string> wantedOf(const std::string& flag) const {
        const auto setting = std::ranges::find(m_settings, flag, &Assignment::name);
        if (setting == m_settings.end()) {
            return m_launch.valueOf(flag);
        }
        return setting->value.is_null() ? std::nullopt : std::optional(flagValueText(setting->value));
    }

    /// The other flags that an edit moved away from what is wanted of them.
    [[nodiscard]] std::map<std::string, std::optional<std::string>> disturbedIn(const LaunchReading& now,
                                                                                const std::string& edited) const {
        std::map<std::string, std::optional<std::string>> disturbed;
        for (const LaunchReading* reading : {&now, &m_launch}) {
            for (const auto& [flag, use] : reading->flags) {
                const auto value = now.valueOf(flag);
                const bool follows = value && m_launch.flags.contains(flag) && m_script.mayFollow(flag);
                if (flag != edited && value != m_launch.valueOf(flag) && value != wantedOf(flag) && !follows) {
                    disturbed[flag] = wantedOf(flag);
                }
            }
        }
        return disturbed;
    }

    /// With `restores`, a value that is computed from the edited one is put back.
    bool adopt(std::string text, const std::string& flag, const Test& succeeds, bool restores = false) {
        std::optional<LaunchReading> now;
        try {
            now.emplace(m_script.read(text));
        } catch (const Refusal&) {
            return false;
        }
        const auto disturbed = disturbedIn(*now, flag);
        const auto isRestorable = [&](const auto& entry) {
            return restores && entry.second && now->flags.contains(entry.first);
        };
        if (!succeeds(*now) || !std::ranges::all_of(disturbed, isRestorable)) {
            return false;
        }
        m_text = {std::move(text), m_script.isFlagList};
        m_launch = std::move(*now);
        for (const auto& [other, value] : disturbed) {
            change(other, value.value_or(""), Written::Always, false);
        }
        return true;
    }

    [[nodiscard]] std::vector<WrittenFlag> placesOf(const std::string& flag) const {
        const FlagUse use = m_launch.useOf(flag);
        return m_text.placesOfFlag(
            flag, withoutMarks(use.text()).empty() && !m_takesValue.contains(flag) ? 0 : use.values.size());
    }

    [[noreturn]] void refuseToEdit(const std::string& flag, std::string_view what) const {
        const auto places = placesOf(flag);
        refuse("",
               "{} cannot be {} safely, so nothing was changed: {}. Write it there with a plain value, or give that "
               "file to --into.",
               flag, what,
               places.empty() ? "it comes from a sourced file, a variable that is given, or a name that is put together"
                              : fmt::format("line {} does not decide it alone", m_text.lineOf(places[0].whole.begin)));
    }

    void change(const std::string& flag, const std::string& value, Written written, bool restores) {
        m_takesValue.insert(flag);
        const Test succeeds = [&](const LaunchReading& now) { return now.valueOf(flag) == value; };
        const bool isLaunchers = written == Written::InPlaceOnly;
        if (succeeds(m_launch) || (isLaunchers && !parseInteger(m_launch.useOf(flag).text()))) {
            return;
        }
        std::vector<TextRange> sources = isLaunchers ? m_text.slurmNodeCounts() : std::vector<TextRange>();
        for (const WrittenFlag& place : placesOf(flag)) {
            std::ranges::copy(m_text.sourcesOf(place.values), std::back_inserter(sources));
        }
        if (std::ranges::none_of(sources, [&](TextRange source) {
                return adopt(m_text.withValue(source, value), flag, succeeds, restores);
            })) {
            refuseToEdit(flag, "changed");
        }
    }

    /// The flags to put one beside: the settings around it, and then any.
    [[nodiscard]] std::vector<std::string> neighboursOf(const Assignment& setting) const {
        std::vector<const Assignment*> nearest;
        std::ranges::transform(m_settings, std::back_inserter(nearest), [](const Assignment& each) { return &each; });
        std::ranges::stable_sort(nearest, {}, [&](const Assignment* each) { return std::abs(each - &setting); });
        std::vector<std::string> flags;
        for (const Assignment* each : nearest) {
            if (each->written != Written::InPlaceOnly) {
                flags.push_back(each->name);
            }
        }
        flags.insert(flags.end(), m_script.usualNeighbours.begin(), m_script.usualNeighbours.end());
        std::erase_if(flags, [&](const std::string& flag) { return !m_launch.flags.contains(flag); });
        return flags;
    }

    void insert(const Assignment& setting) {
        const std::string value = flagValueText(setting.value);
        std::vector<TextRange> places;
        for (const std::string& neighbour : neighboursOf(setting)) {
            std::ranges::transform(placesOf(neighbour), std::back_inserter(places), &WrittenFlag::whole);
        }
        if (needsShellQuotes(value)) {
            std::ranges::stable_partition(places, [&](TextRange place) { return !m_text.isQuotedAt(place.begin); });
        }
        std::string spelling = setting.name;
        std::replace(spelling.begin() + 2, spelling.end(), '-', m_script.usesUnderscores ? '_' : '-');
        const Test succeeds = [&](const LaunchReading& now) { return now.valueOf(setting.name) == value; };
        if (std::ranges::none_of(places, [&](TextRange place) {
                return adopt(m_text.withFlagBeside(place, spelling, value), setting.name, succeeds);
            })) {
            refuse("",
                   "{} cannot be added safely, so nothing was changed: the launch's flags are not written in this "
                   "file. Give the file that holds them to --into.",
                   setting.name);
        }
    }

    void removeOnce(const std::string& flag) {
        const Test succeeds = [&](const LaunchReading& now) {
            return now.useOf(flag).count < m_launch.useOf(flag).count;
        };
        if (std::ranges::none_of(placesOf(flag), [&](const WrittenFlag& place) {
                return adopt(m_text.without(place.whole), flag, succeeds);
            })) {
            refuseToEdit(flag, "removed");
        }
    }

    void writeEnvironment(const std::string& name, const Json& value) {
        const Test succeeds = [&](const LaunchReading& now) {
            return (now.environment.contains(name) ? now.environment.at(name) : "") == flagValueText(value);
        };
        if (m_script.isFlagList || succeeds(m_launch)) {
            return;
        }
        for (const TextRange old : m_text.valuesOfVariable(name)) {
            if (adopt(value.is_null() ? m_text.without({old.begin - name.size() - 1, old.end})
                                      : m_text.withValue(old, flagValueText(value)),
                      "", succeeds)) {
                return;
            }
        }
        const std::string line = fmt::format("export {}={}", name, flagValueText(value));
        const std::string unsetting = "unset " + name;
        const std::size_t unset = m_text.text().rfind(unsetting);
        if (value.is_null() ||
            !adopt(unset == std::string::npos ? m_text.withFirstCommand(line)
                                              : std::string(m_text.text()).replace(unset, unsetting.size(), line),
                   "", succeeds)) {
            refuse("",
                   "{} cannot be {} safely, so nothing was changed. {} just before the launch, or give the file that "
                   "sets it to --into.",
                   name, value.is_null() ? "unset" : "set", value.is_null() ? "Unset it" : "Export it");
        }
    }

    const ScriptToEdit& m_script;
    Assignments m_settings;
    ScriptText m_text;
    LaunchReading m_launch;
    std::set<std::string> m_takesValue; ///< Though it may be unknown.
};

} // namespace

std::string flagValueText(const Json& value) {
    std::vector<std::string> words;
    std::ranges::transform(ConfigValue(&value, "").items(), std::back_inserter(words), &ConfigValue::text);
    return value.is_boolean() ? "" : fmt::format("{}", fmt::join(words, " "));
}

std::string editedScript(const ScriptToEdit& script, Assignments settings) {
    return ScriptEditor(script, settings).edited();
}

} // namespace bubblescope
