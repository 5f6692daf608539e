#pragma once

#include "frameworks/option_table.h"
#include "syntax/config_value.h"

#include <nlohmann/json.hpp>

#include <map>
#include <set>

namespace bubblescope {

/// Megatron-LM's arguments by flag, whichever kind of file they came from. A later value replaces an earlier one.
class MegatronArgs {
public:
    /// Words such as "--num-layers", "32", "--bf16" or "--nnodes=4". They may hold marks (see unknown_value.h).
    void addCommandLine(std::string_view line);
    /// A value under its Python name, such as num_layers or add_bias_linear. False and null turn a flag off.
    void addSetting(std::string_view name, const Json& value, const std::string& theirName);
    void set(const std::string& flag, Json value, std::string theirName);
    void erase(const std::string& flag) { m_arguments.erase(flag); }

    /// The first value of the first of these flags that is there. It is empty if the value is unknown.
    [[nodiscard]] ConfigValue firstOf(std::initializer_list<std::string_view> flags) const;
    [[nodiscard]] ConfigValue operator[](std::string_view flag) const { return firstOf({flag}); }
    /// As operator[], for a value that nobody should be asked for.
    [[nodiscard]] ConfigValue optional(std::string_view flag) const;
    /// True if one of these flags is there, whatever follows it; else empty.
    [[nodiscard]] ConfigValue anyOf(std::initializer_list<std::string_view> flags) const;
    [[nodiscard]] bool has(std::string_view flag) const;
    /// All of a flag's values, with spaces between.
    [[nodiscard]] std::string joined(std::string_view flag) const;

    /// The items of a flag's list, however it is written.
    [[nodiscard]] std::vector<std::string> words(std::string_view flag) const;

    struct Unknown {
        std::string flag;
        std::string theirName;
        std::vector<std::string> variables;
    };
    /// The flags whose values were asked for, but are unknown.
    [[nodiscard]] std::vector<Unknown> unknownNeeded() const;

    /// All but the launcher's own. A flag without a value is true.
    [[nodiscard]] std::vector<GivenOption> options() const;

    /// The variables that stand where flags may, but are unknown. A command's output has an empty name.
    [[nodiscard]] std::set<std::string> unknownFlagSources() const;
    /// Flags written with one hyphen, or with the dash that a word processor makes of two, and how to write each.
    [[nodiscard]] const std::map<std::string, std::string>& misdashedFlags() const { return m_misdashed; }

    /// The flags and their first values, without paths and ranks: the same for each node and each try of one run.
    [[nodiscard]] std::string outline() const;

    /// How many of the flags are among those that shape a run.
    [[nodiscard]] int shapingFlags() const;

private:
    struct Argument { // NOLINT(bugprone-exception-escape): Json's destructor allocates.
        std::vector<Json> values;
        std::string theirName;
        std::vector<std::string> lacking;
        bool ofLauncher = false;
    };

    void noteStrayWord(std::string_view word, bool isAValue);
    void endLauncher();

    std::map<std::string, Argument, std::less<>> m_arguments;
    std::set<std::string> m_flagSources;
    std::map<std::string, std::string> m_misdashed;
    mutable std::set<std::string> m_switches;
    mutable std::set<std::string> m_asked;
};

/// Whether the text holds one of the flags that shape a run.
bool mentionsMegatronFlag(std::string_view text);

const OptionTable& megatronOptions();

/// Whether Megatron-LM works this setting out by itself.
bool isDerivedSetting(const std::string& name);

/// The flag that sets, or for some turns off, a setting under its Python name.
std::string flagOfSetting(const std::string& name);

} // namespace bubblescope
