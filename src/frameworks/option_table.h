#pragma once

#include "scenario/patch.h"

#include <map>
#include <span>
#include <string>
#include <vector>

namespace bubblescope {

/// An option as a file gives it. `name` is the table's, and the value has the file's own.
struct GivenOption {
    std::string name;
    ConfigValue value;
};

/// What becomes of the options that are in no table.
enum class Strangers {
    PassedOver, ///< A program wrote them.
    Listed,
    Corrected, ///< A person typed them, so one that is nearly a known name is an error.
};

/// The fate of each of a framework's options. docs/architecture.md describes the files in resources/options.
class OptionTable {
public:
    explicit OptionTable(std::string_view name);
    OptionTable(const OptionTable&) = delete;
    OptionTable& operator=(const OptionTable&) = delete;

    [[nodiscard]] const Json& json() const { return m_json; }
    [[nodiscard]] bool knows(std::string_view name) const { return entryOf(name) != nullptr; }

    /// A document's values under their dotted keys.
    [[nodiscard]] std::vector<GivenOption> optionsIn(const ConfigValue& root) const;

    /// Stops the figures for each unpriced option that is in effect, and tells of those that it does not know.
    void judge(std::span<const GivenOption> options, Strangers strangers, Patch& patch) const;

private:
    using Entries = std::map<std::string, const Json*, std::less<>>; ///< The rule, for an unpriced option.

    [[nodiscard]] const Entries::value_type* entryOf(std::string_view name) const;
    [[nodiscard]] std::string nearMissOf(std::string_view name) const;
    void collect(const ConfigValue& section, std::vector<GivenOption>& options) const;
    void tellOfStrangers(std::span<const GivenOption* const> unknown, Strangers strangers, Patch& patch) const;

    Json m_json;
    Entries m_names;
    Entries m_prefixes; ///< Of the names that end in *.
};

} // namespace bubblescope
