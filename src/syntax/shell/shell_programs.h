#pragma once

#include "syntax/shell/shell_builtins.h"

namespace bubblescope {

/// Writes down the programs that a script would start.
class ShellPrograms {
public:
    ShellPrograms(ShellVariables& variables, ShellGuesses& guesses, ShellBuiltins& builtins, ScriptReading& reading)
        : m_variables(variables), m_guesses(guesses), m_builtins(builtins), m_reading(reading) {}

    /// Whether it is taken to succeed. The name is expanded; the assignments before it and its arguments are not.
    bool start(const std::string& name, std::span<const std::string> environment,
               std::span<const std::string> arguments, int line);
    /// Joins a line that starts with a flag to the command before, if there is one.
    bool joinStrayLine(std::span<const std::string> words, int line);
    /// Whether the last start() was of a program with a row of flags.
    [[nodiscard]] bool hasJustLaunched() const { return m_hasJustLaunched; }

private:
    std::string expandedLine(std::span<const std::string> words);

    ShellVariables& m_variables;
    ShellGuesses& m_guesses;
    ShellBuiltins& m_builtins;
    ScriptReading& m_reading;
    bool m_hasJustLaunched = false;
};

} // namespace bubblescope
