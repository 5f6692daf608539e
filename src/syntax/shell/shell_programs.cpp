#include "syntax/shell/shell_programs.h"

#include "base/text.h"
#include "syntax/shell/shell_words.h"
#include "syntax/shell/unknown_value.h"

#include <algorithm>

namespace bubblescope {

std::string ShellPrograms::expandedLine(std::span<const std::string> words) {
    std::string line;
    for (const std::string& word : words) {
        line += m_variables.expand(word) + ' ';
    }
    return line;
}

bool ShellPrograms::joinStrayLine(std::span<const std::string> words, int line) {
    if (m_reading.commands.empty()) {
        return false;
    }
    m_reading.strayLines.push_back(line);
    m_reading.commands.back() += expandedLine(words);
    return true;
}

bool ShellPrograms::start(const std::string& name, std::span<const std::string> environment,
                          std::span<const std::string> arguments, int line) {
    constexpr int wordsOfALaunch = 8;
    const std::string rest = expandedLine(arguments);
    m_hasJustLaunched = false;
    if (name == "eval" && !ShellVariables::assignedName(rest).empty() && shellWords(rest).size() == 1) {
        m_builtins.assign(std::vector{std::string(trimmed(rest))});
    } else if (!isOneOf(name, {"echo", "printf", ":", "true", "false", "cd", "mkdir", "getopts"})) {
        const std::string command = name + ' ' + rest;
        // eval and sh -c expand their words a second time, and see the assignments before them.
        m_variables.enterScope();
        m_builtins.assign(environment, true);
        m_reading.commands.push_back(command.find('$') == std::string::npos ? command : m_variables.expand(command));
        auto& exported = m_reading.environments.emplace_back(
            command.find("--") == std::string::npos ? std::map<std::string, std::string>() : m_builtins.environment());
        for (const std::string& word : environment) {
            const std::string variable(ShellVariables::assignedName(word));
            exported[variable] = m_variables.find(variable).value_or("");
        }
        m_variables.leaveScope();
        m_hasJustLaunched =
            command.find("--") != std::string::npos && std::ranges::count(command, ' ') >= wordsOfALaunch;
        if (markedVariables(name).empty()) {
            m_guesses.addCommand(line);
        }
    }
    return !isOneOf(m_guesses.valueIn(name, line), {"false", "getopts", ""});
}

} // namespace bubblescope
