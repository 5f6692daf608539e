#pragma once

#include "scenario/key.h"
#include "syntax/config_value.h"

#include <nlohmann/json.hpp>

#include <filesystem>

namespace bubblescope {

/// The part of a scenario that one file determines, with where each value stands in that file.
class Patch { // NOLINT(bugprone-exception-escape): Json's destructor allocates.
public:
    /// `settings` are in the scenario's own keys.
    explicit Patch(std::string file, Json settings = Json::object());

    /// Null removes what an earlier file gave.
    void set(Key key, Json value, std::string_view theirKey);
    /// Credits their key, or its default when the file does not give it.
    void set(Key key, Json value, const ConfigValue& from);

    /// Takes back a section's key, so that the other layers decide.
    void leaveOut(Key key);

    /// Copies a whole number that is there. One outside the scenario key's bounds is refused under their key.
    std::optional<int> copyCount(Key key, const ConfigValue& from);
    int copyCount(Key key, const ConfigValue& from, int fallback);
    /// Copies a truth value that is there.
    void copyFlag(Key key, const ConfigValue& from);
    bool copyFlag(Key key, const ConfigValue& from, bool fallback);

    /// Makes the model that this file describes replace an earlier one, but for the keys to keep.
    void replaceModel(std::initializer_list<std::string_view> kept = {});

    /// The file would not launch. The note lapses when the key is changed.
    template <class... Args>
    void error(Key key, fmt::format_string<Args...> format, Args&&... args) {
        note(Severity::Error, key, fmt::format(format, std::forward<Args>(args)...));
    }
    template <class... Args>
    void warn(Key key, fmt::format_string<Args...> format, Args&&... args) {
        note(Severity::Warning, key, fmt::format(format, std::forward<Args>(args)...));
    }
    /// An error that asks for the values of a script's variables.
    void askFor(Key key, const std::vector<std::string>& variables, std::string_view theirName);
    /// Records a further file that the values come from.
    void addSource(const std::filesystem::path& path, std::string_view text);
    /// Stops the figures, if the setting is on. `reason` is a sentence; `key` and `needs` are as in Unpriced.
    void unpriced(const ConfigValue& setting, std::string_view reason, Key key = "", Key needs = "");
    void unpriced(std::string_view name, std::string_view reason, Key key = "", Key needs = "");
    /// The file's model settings lie over a model config, in whichever order the two are given.
    void refineModel() { m_refinesModel = true; }
    [[nodiscard]] bool refinesModel() const { return m_refinesModel; }

    /// Warns where one of these dotted keys is missing, but a key of nearly its name stands in its place.
    void warnOfMisspeltKeys(const ConfigValue& root, std::initializer_list<std::string_view> keys);

    [[nodiscard]] const Json& settings() const { return m_settings; }
    [[nodiscard]] Json at(Key key) const;
    [[nodiscard]] std::optional<int> countAt(Key key) const;

    /// A refusal of a value names their key.
    [[nodiscard]] Scenario over(const Scenario& base) const;
    bool operator==(const Patch&) const = default;

private:
    void note(Severity severity, Key key, const std::string& message);

    std::string m_file;
    Json m_settings;
    std::map<std::string, Origin, std::less<>> m_origins;
    std::vector<ImportNote> m_notes;
    std::map<std::string, std::string> m_digests;
    bool m_replacesModel = false;
    bool m_refinesModel = false;
};

} // namespace bubblescope
