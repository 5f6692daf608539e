#include "syntax/shell/shell_builtins.h"

#include "base/text.h"
#include "syntax/shell/shell_tests.h"
#include "syntax/shell/shell_words.h"
#include "syntax/shell/unknown_value.h"

#include <algorithm>

namespace bubblescope {

void ShellBuiltins::assign(std::span<const std::string> words, bool isLocal) {
    for (const std::string& written : words) {
        const bool isQuotedWhole = written.starts_with('"') && written.find("=(") == std::string::npos;
        const std::string word = isQuotedWhole ? m_variables.expand(written) : written; // export "A=1"
        const std::string name(ShellVariables::assignedName(word));
        if (isLocal && shellNameLength(word) == word.size()) {
            m_variables.makeLocal(word);
        }
        if (name.empty()) {
            continue;
        }
        if (isLocal) {
            m_variables.makeLocal(name);
        }
        m_guesses.take(word);
        m_variables.assign(word);
        if (m_exportsAll) {
            m_exported.insert(name);
        }
        if (m_everAssigned.insert(name).second) {
            m_assigned.push_back(name);
        }
    }
}

std::vector<std::string> ShellBuiltins::values() {
    std::vector<std::string> values;
    values.reserve(m_assigned.size());
    for (const std::string& name : m_assigned) {
        values.push_back(m_variables.find(name).value_or(""));
    }
    return values;
}

std::map<std::string, std::string> ShellBuiltins::environment() {
    std::map<std::string, std::string> environment;
    m_variables.spend(m_exported.size() + m_unset.size());
    for (const std::string& name : m_unset) {
        environment[name] = "";
    }
    for (const std::string& name : m_exported) {
        if (auto value = m_variables.find(name)) {
            m_variables.spend(value->size());
            environment[name] = std::move(*value);
        }
    }
    return environment;
}

void ShellBuiltins::noteExports(const std::string& program, std::span<const std::string> arguments) {
    const std::string_view option = arguments.empty() ? std::string_view() : arguments[0];
    if (program == "unset") {
        m_unset.insert(arguments.begin(), arguments.end());
    }
    if (program == "set" && isOneOf(option, {"-a", "+a"})) {
        m_exportsAll = option == "-a";
    }
    if (program == "export" ||
        (program == "declare" && option.starts_with('-') && option.find('x') != std::string::npos)) {
        for (std::string_view word : arguments) {
            word.remove_prefix(word.starts_with('"') ? 1 : 0);
            m_exported.emplace(word.substr(0, shellNameLength(word)));
        }
        m_exported.erase("");
    }
}

bool ShellBuiltins::holds(std::string_view arithmetic, int line) {
    return parseInteger(m_guesses.valueIn(m_variables.arithmetic(arithmetic), line)).value_or(0) != 0;
}

bool ShellBuiltins::test(std::span<const std::string> words, int line) {
    constexpr std::size_t workOfARegex = 10'000;
    std::vector<std::string> operands;
    for (const std::string& word : words) {
        if (!operands.empty() && operands.back() == "-v") {
            operands.back() = "-n";
            operands.push_back(m_variables.expand("${" + word + "}"));
        } else if (word != "]" && word != "]]") {
            operands.push_back(m_variables.expand(word));
        }
    }
    const std::vector<std::string> marked = operands;
    for (std::size_t at = 0; at < marked.size(); ++at) {
        operands[at] = asksOnlyWhetherEmpty(marked, at) ? m_guesses.presenceIn(marked[at], line)
                                                        : m_guesses.valueIn(marked[at], line);
    }
    for (std::size_t at = 1; at + 1 < operands.size(); ++at) {
        m_variables.spend(workOfMatching(operands[at - 1], operands[at + 1]) +
                          (operands[at] == "=~" ? workOfARegex : 0));
    }
    if (testsFiles(operands)) {
        m_guesses.addFileThatExists(line);
    }
    if (!isDecidableTest(operands)) {
        m_guesses.addCommand(line);
    }
    return shellTest(operands);
}

/// What would be read is unknown, whatever the variables held before.
void ShellBuiltins::readInput(std::span<const std::string> arguments) {
    for (const std::string& word : arguments) {
        if (shellNameLength(word) == word.size()) {
            m_variables.set(word, std::nullopt);
            m_variables.set(word, unknownResult());
        }
    }
}

std::optional<bool> ShellBuiltins::run(const std::string& program, std::span<const std::string> arguments, int line) {
    noteExports(program, arguments);
    if (program.starts_with("((")) {
        return holds(std::string_view(program).substr(2, program.size() - 4), line);
    }
    if (isOneOf(program, {"[", "[[", "test"})) {
        return test(arguments, line);
    }
    if (isOneOf(program, {"export", "readonly", "local", "declare", "typeset"})) {
        const bool isGlobal =
            isOneOf(program, {"export", "readonly"}) ||
            (!arguments.empty() && arguments[0].starts_with('-') && arguments[0].find('g') != std::string::npos);
        assign(arguments, !isGlobal);
    } else if (program == "let") {
        bool status = false;
        for (const std::string& word : arguments) {
            status = holds(word, line);
        }
        return status;
    } else if (program == "unset") {
        std::ranges::for_each(arguments, [this](const std::string& word) { m_variables.set(word, std::nullopt); });
    } else if (program == "shift") {
        const auto count = arguments.empty() ? 1 : parseInteger(m_variables.expand(arguments[0])).value_or(1);
        m_variables.shiftArguments(static_cast<std::size_t>(std::clamp<std::int64_t>(count, 0, mostShellRounds)));
    } else if (program == "set" && !arguments.empty() && !arguments[0].starts_with('+') &&
               (arguments[0] == "--" || !arguments[0].starts_with('-'))) {
        m_variables.setArguments(m_variables.fields(arguments.subspan(arguments[0] == "--" ? 1 : 0)));
    } else if (isOneOf(program, {"read", "mapfile", "readarray"})) {
        readInput(arguments);
        return false; // So that a loop over the input is passed over.
    } else if (program == "printf" && arguments.size() > 1 && arguments[0] == "-v") {
        m_variables.set(m_variables.expand(arguments[1]), m_variables.printed(arguments.subspan(2)));
    } else {
        return std::nullopt;
    }
    return true;
}

} // namespace bubblescope
