#include "syntax/shell/shell_script.h"

#include "base/diagnostic.h"
#include "base/limits.h"
#include "base/text.h"
#include "syntax/shell/shell_programs.h"
#include "syntax/shell/shell_statements.h"
#include "syntax/shell/shell_tests.h"
#include "syntax/shell/shell_words.h"
#include "syntax/shell/unknown_value.h"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <utility>

namespace bubblescope {
namespace {

using ShellWords = std::span<const std::string>;

/// Follows the flow of control. Every statement is walked; `active` says whether it takes effect.
class ScriptWalker {
public:
    ScriptWalker(const std::map<std::string, std::string>& given, const SourcedFileReader& readSourced,
                 const std::set<std::string>& unblamed)
        : m_variables(given), m_guesses(m_variables, m_reading, unblamed), m_readSourced(readSourced) {}

    ScriptReading read(std::string_view text, const std::map<std::string, std::string>& environment) {
        for (const auto& [name, value] : environment) {
            m_variables.set(name, value);
        }
        walkFile(text);
        m_reading.unusedVariables = m_variables.unusedGiven();
        m_reading.values = m_builtins.values();
        return std::move(m_reading);
    }

private:
    enum class Leaving { Nothing, Round, Loop, Call, Script };

    void walkFile(std::string_view text) {
        const std::size_t resume = std::exchange(m_at, m_statements.size());
        std::ranges::move(shellStatements(text), std::back_inserter(m_statements));
        m_statements.push_back({"end of file"});
        walkList(true);
        if (const ShellStatement& next = m_statements[m_at]; next.keyword != "end of file") {
            refuse("", "line {}: '{}' closes nothing. Remove it, or restore what it belongs to.", next.line,
                   next.keyword);
        }
        m_at = resume;
        stopLeaving(Leaving::Call);
    }

    void stopLeaving(Leaving most) { m_leaving = m_leaving <= most ? Leaving::Nothing : m_leaving; }

    bool take(std::string_view keyword) {
        const bool found = m_statements[m_at].keyword == keyword;
        m_at += found ? 1 : 0;
        return found;
    }

    void expect(std::string_view keyword, const ShellStatement& opening) {
        if (!take(keyword)) {
            refuse("", "line {}: this '{}' has no '{}'. Add it.", opening.line, opening.keyword, keyword);
        }
    }

    /// Stops at a keyword that closes something, and gives the last status. The guesses of the last chain remain.
    bool walkList(bool active) {
        const std::size_t guessesBefore = m_guesses.count();
        bool status = true;
        while (!isOneOf(m_statements[m_at].keyword,
                        {"then", "elif", "else", "fi", "do", "done", "pattern", ";;", "esac", "}", "end of file"})) {
            const ShellLink link = m_statements[m_at].link;
            const bool goesOn = m_leaving == Leaving::Nothing;
            if (link == ShellLink::Always) {
                m_guesses.keepFirst(guessesBefore);
            }
            const bool runs = active && goesOn && (link == ShellLink::Always || (link == ShellLink::IfTrue) == status);
            const bool result = walkStatement(runs);
            status = runs ? result : status;
        }
        return status;
    }

    bool walkBranch(bool active) {
        const std::size_t guessesBefore = m_guesses.count();
        const bool status = walkList(active);
        m_guesses.keepFirst(guessesBefore);
        return status;
    }

    bool walkStatement(bool active) {
        const ShellStatement& statement = m_statements[m_at++];
        m_variables.spend(statement.words.size());
        if (++m_depth > limits::nesting) {
            refuse("", "line {}: branches, calls and sourced files nest deeper than the limit of {} levels.",
                   statement.line, limits::nesting);
        }
        bool status = true;
        if (!statement.keyword.empty()) {
            status = walkCompound(statement, active);
        } else if (active) {
            const bool isNegated = statement.words[0] == "!";
            status = runCommand(statement, ShellWords(statement.words).subspan(isNegated ? 1 : 0)) != isNegated;
        } else {
            m_guesses.passOver(statement.words);
        }
        --m_depth;
        return status;
    }

    bool walkCompound(const ShellStatement& opening, bool active) {
        if (opening.keyword == "{" || opening.keyword == "(") {
            bool status = true;
            const auto walk = [&] { status = walkList(active); };
            active&& opening.keyword == "(" ? inSubshell(walk) : walk();
            expect("}", opening);
            return status;
        }
        const std::size_t guessesBefore = m_guesses.count();
        bool status = true;
        if (opening.keyword == "if") {
            status = walkIf(opening, active);
        } else if (opening.keyword == "case") {
            status = walkCase(opening, active);
        } else if (opening.keyword == "function") {
            if (active && !opening.words.empty()) {
                m_functions[opening.words[0]] = m_at;
            }
            if (!take("(")) {
                expect("{", opening);
            }
            walkList(false);
            expect("}", opening);
        } else {
            walkLoop(opening, active);
        }
        m_guesses.keepFirst(guessesBefore);
        return status;
    }

    /// What it assigns or exports stays inside, and an exit ends only it.
    void inSubshell(const std::function<void()>& walk) {
        ShellVariables::State before = m_variables.state();
        const std::set<std::string> exported = m_builtins.exchangeExports({});
        m_builtins.exchangeExports(exported);
        const auto functions = m_functions;
        walk();
        m_functions = functions;
        m_builtins.exchangeExports(exported);
        m_variables.restore(std::move(before));
        m_leaving = Leaving::Nothing;
    }

    bool walkIf(const ShellStatement& opening, bool active) {
        bool status = true;
        for (bool hasBranch = true; hasBranch; hasBranch = take("elif")) {
            const bool holds = walkList(active);
            expect("then", opening);
            status = walkBranch(active && holds) && status;
            active = active && !holds;
        }
        if (take("else")) {
            status = walkBranch(active) && status;
        }
        expect("fi", opening);
        return status;
    }

    bool walkCase(const ShellStatement& opening, bool active) {
        const std::string subject = active && !opening.words.empty()
                                        ? m_guesses.valueIn(m_variables.expand(opening.words[0]), opening.line)
                                        : "";
        const auto takesSubject = [&](const std::string& word) {
            const std::string pattern = m_variables.expand(word);
            m_variables.spend(workOfMatching(subject, pattern));
            return matchesShellPattern(subject, pattern);
        };
        bool status = true;
        while (take("pattern")) {
            const bool matches = active && std::ranges::any_of(m_statements[m_at - 1].words, takesSubject);
            status = walkBranch(matches) && status;
            active = active && !matches;
            take(";;");
        }
        expect("esac", opening);
        return status;
    }

    void walkLoop(const ShellStatement& opening, bool active) {
        const std::size_t start = m_at;
        // Reads one round. The next is worth reading unless this one leaves the loop.
        const auto walkRound = [&](bool runs) {
            m_at = start;
            const std::size_t guessesBefore = m_guesses.count();
            // Files are taken to exist, so a loop that lasts while one does would never end.
            const bool holds = walkList(runs) != (opening.keyword == "until") && !m_guesses.hasFileAfter(guessesBefore);
            expect("do", opening);
            walkBranch(runs && holds);
            stopLeaving(Leaving::Round);
            return runs && holds && m_leaving == Leaving::Nothing;
        };
        if (active && opening.keyword != "for") {
            repeatWhileChanging([&] { return walkRound(true); });
        } else if (active && !opening.words.empty()) {
            runFor(opening, walkRound);
        }
        stopLeaving(active ? Leaving::Loop : Leaving::Nothing);
        walkRound(false);
        expect("done", opening);
    }

    /// A loop that starts programs is a sweep or a retry, of which fewer rounds tell enough.
    [[nodiscard]] bool isEndless(int rounds, std::size_t programsBefore) const {
        constexpr int mostRoundsWithPrograms = 512;
        return rounds >= (m_reading.commands.size() > programsBefore ? mostRoundsWithPrograms : mostShellRounds);
    }

    /// A round that changes nothing only waits or retries.
    void repeatWhileChanging(const std::function<bool()>& round) {
        const std::size_t programsBefore = m_reading.commands.size();
        for (int count = 0;; ++count) {
            const auto last = isEndless(count, programsBefore) ? std::optional(m_variables.state()) : std::nullopt;
            if (const std::size_t before = m_variables.changes(); !round() || m_variables.changes() == before) {
                return;
            }
            if (last) {
                return m_variables.forgetChangesSince(*last);
            }
        }
    }

    void runFor(const ShellStatement& opening, const std::function<bool(bool)>& walkRound) {
        const std::string& head = opening.words[0];
        const auto parts = splitAt(std::string_view(head).substr(0, head.size() - 2), ";");
        if (head.starts_with("((") && parts.size() == 3) {
            m_variables.arithmetic(parts[0].substr(2));
            repeatWhileChanging([&] {
                return walkRound(trimmed(parts[1]).empty() || m_builtins.holds(parts[1], opening.line)) &&
                       !m_variables.arithmetic(parts[2]).empty();
            });
            return;
        }
        const std::vector<std::string> arguments{"\"$@\""};
        const std::vector<std::string> items =
            m_variables.fields(opening.words.size() > 1 ? ShellWords(opening.words).subspan(2) : ShellWords(arguments));
        const std::size_t programsBefore = m_reading.commands.size();
        for (int count = 0; count < std::ssize(items); ++count) {
            const bool skipsToLast = isEndless(count, programsBefore) && count + 1 < std::ssize(items);
            m_variables.set(head, skipsToLast ? items.back() : items[count]);
            const auto last = skipsToLast ? std::optional(m_variables.state()) : std::nullopt;
            if (!walkRound(true)) {
                return;
            }
            if (last) {
                return m_variables.forgetChangesSince(*last);
            }
        }
    }

    bool runCommand(const ShellStatement& statement, ShellWords words) {
        const auto isAssignment = [](const std::string& word) { return !ShellVariables::assignedName(word).empty(); };
        const ShellWords environment = words.first(std::ranges::find_if_not(words, isAssignment) - words.begin());
        if (environment.size() == words.size()) {
            m_builtins.assign(words);
            return true;
        }
        const std::string& program = words[environment.size()];
        const ShellWords arguments = words.subspan(environment.size() + 1);
        if (const auto status = m_builtins.run(program, arguments, statement.line)) {
            return *status;
        }
        if (program.starts_with("--") && m_programs.joinStrayLine(words, statement.line)) {
            return true;
        }
        const std::string name = m_variables.expand(program);
        if (const auto function = m_functions.find(name); function != m_functions.end()) {
            return call(function->second, environment, arguments);
        }
        if ((name == "source" || name == ".") && !arguments.empty()) {
            source(m_variables.expand(arguments[0]), environment, arguments.subspan(1));
            return true;
        }
        if (isOneOf(name, {"break", "continue", "return", "exit"})) {
            leave(name, statement);
            return arguments.empty() || parseInteger(m_variables.expand(arguments[0])).value_or(0) == 0;
        }
        if (startScript(name, environment, arguments)) {
            return true;
        }
        m_afterProgram = m_at;
        return m_programs.start(name, environment, arguments, statement.line);
    }

    void leave(std::string_view word, const ShellStatement& statement) {
        if (word == "exit") {
            // In a branch it is a check of the real machine, which is taken to pass, unless it follows a launch.
            const bool isPlain = m_depth == m_scriptDepth + 1 && statement.link == ShellLink::Always;
            const bool followsLaunch = m_afterProgram + 1 == m_at && m_programs.hasJustLaunched() &&
                                       !m_guesses.hasFile() && !m_guesses.hasVariable();
            m_leaving = isPlain || followsLaunch ? Leaving::Script : Leaving::Nothing;
        } else if (word == "return") {
            m_leaving = m_guesses.hasVariable() ? Leaving::Nothing : Leaving::Call;
        } else if (!m_guesses.hasFile()) { // A sweep skips the runs whose results exist.
            m_leaving = word == "break" ? Leaving::Loop : Leaving::Round;
        }
    }

    bool call(std::size_t body, ShellWords environment, ShellWords arguments) {
        const std::size_t resume = std::exchange(m_at, body);
        std::vector<std::string> values = m_variables.fields(arguments);
        m_variables.enterScope();
        m_builtins.assign(environment, true);
        m_variables.pushArguments(std::move(values));
        const bool status = walkStatement(true);
        m_variables.popArguments();
        m_variables.leaveScope();
        m_at = resume;
        stopLeaving(Leaving::Call);
        return status;
    }

    std::optional<std::string> textOf(const std::string& path) {
        const std::filesystem::path named = withoutMarks(path);
        // An unknown folder may be the one around the script, but an unknown name could be any.
        const bool isNamed = markedVariables(std::filesystem::path(path).filename().string()).empty();
        auto text = m_readSourced && isNamed ? m_readSourced(named.string()) : std::nullopt;
        if (!text) { // A full path would give a home folder away.
            m_reading.missingFiles.insert((named.is_absolute() ? named.filename() : named).string());
        }
        return text;
    }

    void walkNamedFile(const std::string& path, std::string_view text) {
        m_variables.spend(16 * text.size());
        const auto outer = m_variables.find("BASH_SOURCE");
        const auto setOwnName = [this](const std::optional<std::string>& name) {
            m_variables.set("BASH_SOURCE", name);
            m_variables.set("BASH_SOURCE[0]", name);
        };
        setOwnName(withoutMarks(path));
        try {
            walkFile(text);
        } catch (const Refusal& refusal) {
            refuse("", "in {}: {}", excerpt(withoutMarks(path)), refusal.what());
        }
        setOwnName(outer);
    }

    void source(const std::string& path, ShellWords environment, ShellWords arguments) {
        const auto text = textOf(path);
        if (!text) {
            return;
        }
        m_builtins.assign(environment);
        if (!arguments.empty()) {
            m_variables.pushArguments(m_variables.fields(arguments));
        }
        walkNamedFile(path, *text);
        if (!arguments.empty()) {
            m_variables.popArguments();
        }
    }

    /// Follows a command such as `TP=2 bash other.sh 7b`, if that script is found.
    bool startScript(const std::string& program, ShellWords environment, ShellWords arguments) {
        const auto isScript = [](std::string_view word) {
            return word.ends_with(".sh") || word.ends_with(".slurm") || word.ends_with(".sbatch");
        };
        if (!isScript(program) && !isOneOf(program.substr(program.rfind('/') + 1),
                                           {"bash", "sh", "sbatch", "srun", "exec", "nohup", "time", "env"})) {
            return false;
        }
        std::vector<std::string> words = m_variables.fields(arguments);
        words.insert(words.begin(), program);
        const auto script = std::ranges::find_if(words, isScript);
        const bool endsTheCommand = std::any_of(
            words.begin(), script, [](const std::string& word) { return word.ends_with(".py") || word == "-c"; });
        const auto text =
            script == words.end() || endsTheCommand || m_started.contains(*script) ? std::nullopt : textOf(*script);
        if (!text) {
            return false;
        }
        inSubshell([&] {
            std::vector<std::string> assignments(environment.begin(), environment.end());
            std::copy_if(words.begin(), script, std::back_inserter(assignments),
                         [](const std::string& word) { return !ShellVariables::assignedName(word).empty(); });
            m_builtins.run("export", assignments, 0);
            m_variables.keepOnly(m_builtins.environment());
            m_variables.set("0", withoutMarks(*script));
            m_variables.setArguments({script + 1, words.end()});
            m_functions.clear();
            m_started.insert(*script);
            const int outerDepth = std::exchange(m_scriptDepth, m_depth);
            walkNamedFile(*script, *text);
            m_scriptDepth = outerDepth;
            m_started.erase(*script);
        });
        return true;
    }

    ScriptReading m_reading;
    ShellVariables m_variables;
    ShellGuesses m_guesses;
    ShellBuiltins m_builtins{m_variables, m_guesses};
    ShellPrograms m_programs{m_variables, m_guesses, m_builtins, m_reading};
    const SourcedFileReader& m_readSourced;
    std::deque<ShellStatement> m_statements;
    std::map<std::string, std::size_t> m_functions;
    std::size_t m_at = 0;
    std::size_t m_afterProgram = 0; ///< The place after the last program that was started.
    int m_depth = 0;
    int m_scriptDepth = 0;           ///< Where the script that is being read was started.
    std::set<std::string> m_started; ///< The scripts that it runs inside of.
    Leaving m_leaving = Leaving::Nothing;
};

} // namespace

ScriptReading readShellScript(std::string_view text, const std::map<std::string, std::string>& given,
                              const std::map<std::string, std::string>& defaults, const SourcedFileReader& readSourced,
                              const std::set<std::string>& unblamed) {
    std::map<std::string, std::string> environment{
        {"0", "script"}, {"BASH_SOURCE", "script"}, {"BASH_SOURCE[0]", "script"}, {"PWD", "."}, {"?", "0"}};
    environment.insert(defaults.begin(), defaults.end());
    std::erase_if(environment, [&](const auto& entry) { return given.contains(entry.first); });
    return ScriptWalker(given, readSourced, unblamed).read(text, environment);
}

} // namespace bubblescope
