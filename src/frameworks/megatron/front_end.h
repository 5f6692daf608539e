#pragma once

#include "frameworks/export_dialect.h"
#include "frameworks/megatron/megatron_args.h"

#include <map>
#include <string>
#include <vector>

namespace bubblescope {

/// Megatron-LM's arguments under their Python names, as a front end's files and defaults add up to them.
class PythonSettings {
public:
    struct Setting { // NOLINT(bugprone-exception-escape): Json's destructor allocates.
        Json value;
        std::vector<std::string> places; ///< Where the front end takes it. The last one counts.
        bool isDefault = false;
    };

    /// An object that names a Python value, as Hydra writes one, becomes that name.
    void set(const std::string& name, const Json& value, const std::string& place, bool isDefault = false);
    /// Each of the mapping's keys. With `keepsOverNull`, a null leaves an earlier value alone.
    void addSection(const ConfigValue& section, bool keepsOverNull = false);
    /// For a value that follows from another setting.
    void imply(const std::string& name, const Json& value, const ConfigValue& cause);

    [[nodiscard]] ConfigValue operator[](const std::string& name) const;
    [[nodiscard]] const std::map<std::string, Setting>& all() const { return m_settings; }

private:
    std::map<std::string, Setting> m_settings;
};

/// A program that wraps Megatron-LM. Its option table has its own settings, its `defaults`, and what it has `renamed`.
class FrontEnd {
public:
    explicit FrontEnd(std::string_view table) : m_table(table) {}

    [[nodiscard]] const OptionTable& table() const { return m_table; }
    [[nodiscard]] PythonSettings defaults() const;
    [[nodiscard]] MegatronArgs argsOf(const PythonSettings& settings) const;
    /// megatronPatch(), with each setting's fate in this table or else in Megatron-LM's.
    [[nodiscard]] Patch patchOf(const Source& source, const PythonSettings& settings, const Scenario& whole,
                                Strangers strangers) const;
    /// What to write at which places so that the settings say the same as the flags.
    [[nodiscard]] std::vector<Assignment> changesFor(Assignments flags, const PythonSettings& settings) const;

private:
    [[nodiscard]] std::string megatronNameOf(const std::string& name) const;

    OptionTable m_table;
};

} // namespace bubblescope
