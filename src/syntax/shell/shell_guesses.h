#pragma once

#include "syntax/shell/shell_script.h"
#include "syntax/shell/shell_variables.h"

namespace bubblescope {

/// What the branch that is being read hangs on but cannot be known. It reports the guesses that decide a setting.
class ShellGuesses {
public:
    ShellGuesses(ShellVariables& variables, ScriptReading& reading, const std::set<std::string>& unblamed)
        : m_variables(variables), m_reading(reading), m_unblamed(unblamed) {}

    /// A condition takes an unknown value as empty, as the shell would for one that is not set.
    std::string valueIn(const std::string& text, int line);
    /// The same for a test of whether it is empty, which a given variable answers even if its value is unknown.
    std::string presenceIn(const std::string& text, int line);
    /// The command on this line is taken to succeed.
    void addCommand(int line) { add({Kind::Command, {}, line}); }
    void addFileThatExists(int line) { add({Kind::File, {}, line}); }

    [[nodiscard]] bool hasVariable() const { return has(Kind::Variable); }
    [[nodiscard]] bool hasFile() const { return has(Kind::File); }
    [[nodiscard]] bool hasFileAfter(std::size_t count) const { return has(Kind::File, count); }
    [[nodiscard]] std::size_t count() const { return m_guesses.size(); }
    void keepFirst(std::size_t count) { m_guesses.resize(std::min(count, m_guesses.size())); }

    /// For the words of a statement that the guesses ruled out. What it would have set is missing because of them.
    void passOver(std::span<const std::string> words);
    /// For an assignment that the guesses let through.
    void take(std::string_view assignment);

private:
    enum class Kind { Variable, Command, File };
    struct Guess {
        Kind kind = Kind::File;
        std::string variable;
        int line = 0;

        bool operator==(const Guess&) const = default;
    };

    void add(Guess guess);
    [[nodiscard]] bool has(Kind kind, std::size_t skipped = 0) const;
    void reportCommands();

    ShellVariables& m_variables;
    ScriptReading& m_reading;
    const std::set<std::string>& m_unblamed;
    std::vector<Guess> m_guesses;
};

} // namespace bubblescope
