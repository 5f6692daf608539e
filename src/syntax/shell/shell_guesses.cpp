#include "syntax/shell/shell_guesses.h"

#include "syntax/shell/unknown_value.h"

#include <algorithm>

namespace bubblescope {
namespace {

/// Flags, arithmetic, a default, a number or a plain word; not a path, an address or a message.
bool mayAssignASetting(std::string_view assignment) {
    const std::string_view value = assignment.substr(assignment.find('=') + 1);
    const auto holds = [&](std::string_view part) { return value.find(part) != std::string_view::npos; };
    return holds("--") || holds("$((") || (!holds("/") && holds(":-")) ||
           (value.find_first_of("$`/. ") == std::string_view::npos &&
            value.find_first_not_of("\"'()") != std::string_view::npos);
}

} // namespace

void ShellGuesses::add(Guess guess) {
    m_variables.spend(m_guesses.size());
    if (std::ranges::find(m_guesses, guess) == m_guesses.end()) {
        m_guesses.push_back(std::move(guess));
    }
}

bool ShellGuesses::has(Kind kind, std::size_t skipped) const {
    m_variables.spend(m_guesses.size());
    return std::ranges::count(std::span(m_guesses).subspan(skipped), kind, &Guess::kind) > 0;
}

std::string ShellGuesses::valueIn(const std::string& text, int line) {
    for (std::string& name : markedVariables(text)) {
        if (name.empty()) {
            addCommand(line);
        } else {
            add({Kind::Variable, std::move(name)});
        }
    }
    return withoutMarks(text);
}

std::string ShellGuesses::presenceIn(const std::string& text, int line) {
    for (const std::string& name : markedVariables(text)) {
        if (!m_variables.isGiven(name)) {
            valueIn(unsetMark(name), line);
            m_reading.testedForBeingSet.insert(name);
        }
    }
    return withoutMarks(text);
}

void ShellGuesses::reportCommands() {
    m_variables.spend(m_guesses.size());
    for (const Guess& guess : m_guesses) {
        if (guess.kind == Kind::Command) {
            m_reading.guessedLines.insert(guess.line);
        }
    }
}

void ShellGuesses::passOver(std::span<const std::string> words) {
    std::vector<std::string> variables;
    for (const Guess& guess : m_guesses) {
        m_variables.spend(guess.variable.size());
        if (guess.kind == Kind::Variable && !m_unblamed.contains(guess.variable)) {
            variables.push_back(guess.variable);
        }
    }
    for (const std::string& word : m_guesses.empty() ? words.first(0) : words) {
        m_variables.spend(word.size());
        const std::string_view name = ShellVariables::assignedName(word);
        if (!name.empty() && !variables.empty()) {
            m_variables.blame(name, variables);
        }
        if (!name.empty() && mayAssignASetting(word)) {
            m_reading.assumedUnset.insert(variables.begin(), variables.end());
            reportCommands();
        }
    }
}

void ShellGuesses::take(std::string_view assignment) {
    if (!m_guesses.empty() && mayAssignASetting(assignment)) {
        reportCommands();
    }
}

} // namespace bubblescope
