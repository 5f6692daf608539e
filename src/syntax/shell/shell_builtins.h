#pragma once

#include "syntax/shell/shell_guesses.h"

#include <utility>

namespace bubblescope {

/// The simple commands that only test or change variables.
class ShellBuiltins {
public:
    ShellBuiltins(ShellVariables& variables, ShellGuesses& guesses) : m_variables(variables), m_guesses(guesses) {}

    /// Whether the command succeeds, or nothing if it is none of these. The words are still quoted.
    std::optional<bool> run(const std::string& program, std::span<const std::string> arguments, int line);
    /// Words that are no assignment are passed over.
    void assign(std::span<const std::string> words, bool isLocal = false);
    bool holds(std::string_view arithmetic, int line);

    /// The final value of each variable, in the order of their first assignment.
    std::vector<std::string> values();
    /// The exported variables that are set. One that the script unsets is there, but empty.
    std::map<std::string, std::string> environment();

    /// Makes these the only exported variables, and gives those that were.
    std::set<std::string> exchangeExports(std::set<std::string> names) {
        return std::exchange(m_exported, std::move(names));
    }

private:
    bool test(std::span<const std::string> words, int line);
    void readInput(std::span<const std::string> arguments);
    void noteExports(const std::string& program, std::span<const std::string> arguments);

    ShellVariables& m_variables;
    ShellGuesses& m_guesses;
    std::set<std::string> m_everAssigned;
    std::vector<std::string> m_assigned;
    std::set<std::string> m_exported;
    std::set<std::string> m_unset;
    bool m_exportsAll = false;
};

} // namespace bubblescope
