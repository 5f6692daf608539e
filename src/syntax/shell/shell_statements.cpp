#include "syntax/shell/shell_statements.h"

#include "base/diagnostic.h"
#include "base/text.h"
#include "syntax/shell/shell_words.h"

#include <algorithm>
#include <array>
#include <utility>

namespace bubblescope {
namespace {

constexpr std::size_t mostScriptPieces = 1'000'000;

class StatementSplitter {
public:
    explicit StatementSplitter(std::string_view text) : m_rest(text) {}

    std::vector<ShellStatement> split() {
        for (advance(shellGapLength(m_rest)); !m_rest.empty(); advance(shellGapLength(m_rest))) {
            if (m_wantsPattern) {
                readPattern();
            } else if (!readOperator()) {
                readWord();
            }
        }
        endStatement();
        return std::move(m_statements);
    }

private:
    std::string_view advance(std::size_t length) {
        if (length > m_rest.size()) {
            refuse("", "line {}: a quote or bracket is not closed. Close it, or remove it.", m_line);
        }
        if (length > 0 && ++m_pieces > mostScriptPieces) {
            refuse("", "line {}: the script is past the limit of {} words and signs. Keep only the launch.", m_line,
                   mostScriptPieces);
        }
        const std::string_view taken = m_rest.substr(0, length);
        m_line += static_cast<int>(std::ranges::count(taken, '\n'));
        m_rest.remove_prefix(length);
        return taken;
    }

    bool take(std::string_view text) { return m_rest.starts_with(text) && !advance(text.size()).empty(); }

    std::string_view takeWord(std::string_view enders = " \t\n;&|<>)") {
        return advance(shellWordLength(m_rest, enders));
    }

    [[nodiscard]] bool isAtStart() const { return m_current.words.empty() && m_current.keyword.empty(); }

    void endStatement() {
        if (!isAtStart()) {
            m_current.link = std::exchange(m_link, ShellLink::Always);
            m_statements.push_back(std::exchange(m_current, {}));
        }
    }

    void addKeyword(std::string_view keyword) {
        endStatement();
        m_current = {std::string(keyword), {}, m_link, m_line};
        endStatement();
    }

    void skipHereDocument() {
        while (!m_hereEnd.empty() && !m_rest.empty()) {
            if (trimmed(advance(std::min(m_rest.find('\n'), m_rest.size() - 1) + 1)) == m_hereEnd) {
                m_hereEnd.clear();
            }
        }
    }

    void skipRedirection() {
        const std::string_view sign = advance(std::min(m_rest.find_first_not_of("<>&|-"), m_rest.size()));
        advance(shellGapLength(m_rest));
        std::string target(takeWord());
        if (sign == "<<" || sign == "<<-") {
            std::erase_if(target,
                          [](char character) { return character == '"' || character == '\'' || character == '\\'; });
            m_hereEnd = target;
        }
    }

    bool readOperator() {
        const char first = m_rest[0];
        if (take("\n")) {
            endStatement();
            skipHereDocument();
        } else if (take(";;&") || take(";;") || take(";&")) {
            addKeyword(";;");
            m_wantsPattern = true;
        } else if (take("&&") || take("||")) {
            endStatement();
            m_link = first == '&' ? ShellLink::IfTrue : ShellLink::IfFalse;
        } else if (first == '<' || first == '>' || m_rest.starts_with("&>")) {
            skipRedirection();
        } else if (take(";") || take("&") || take("|")) {
            endStatement();
        } else if (take(")") || (isAtStart() && !m_rest.starts_with("((") && take("("))) {
            addKeyword(first == '(' ? "(" : "}");
        } else {
            return false;
        }
        return true;
    }

    void readPattern() {
        if (take("\n") || take("|") || take("(")) {
            return;
        }
        if (take(")")) {
            endStatement();
            m_wantsPattern = false;
            return;
        }
        const std::string_view word = takeWord(" \t\n|);");
        if (word == "esac" || word.empty()) {
            addKeyword("esac");
            m_wantsPattern = false;
            return;
        }
        m_current.keyword = "pattern";
        m_current.words.emplace_back(word);
    }

    void startStatement(std::string_view word) {
        constexpr auto alone = std::to_array<std::string_view>(
            {"if", "then", "elif", "else", "fi", "while", "until", "do", "done", "esac", "{", "}"});
        m_current.line = m_line;
        if (std::ranges::find(alone, word) != alone.end()) {
            addKeyword(word);
        } else if (word.starts_with("for((")) {
            m_current.keyword = "for";
            m_current.words.emplace_back(word.substr(3));
        } else if (word == "for" || word == "select" || word == "case" || word == "function") {
            m_current.keyword = word == "select" ? "for" : word;
        } else {
            m_current.words.emplace_back(word);
        }
    }

    void readWord() {
        const std::string_view word = takeWord();
        if (m_rest.starts_with('>') && parseInteger(word)) {
            return; // The 2 of 2>file.
        }
        if (isAtStart()) {
            startStatement(word);
        } else {
            m_current.words.emplace_back(word);
        }
        if (word == "[[") {
            readTestWords();
        }
        endHeading();
    }

    /// Between [[ and ]], the operators are words.
    void readTestWords() {
        while (!m_rest.empty() && m_current.words.back() != "]]") {
            advance(shellGapLength(m_rest));
            if (!take("\n") && !m_rest.empty()) {
                const bool isSign = (m_rest[0] == '(' && m_current.words.back() != "=~") || m_rest[0] == ';';
                m_current.words.emplace_back(isSign ? advance(1) : takeWord(" \t\n;"));
            }
        }
    }

    /// The headings of a case and of a function end without a separator.
    void endHeading() {
        std::vector<std::string>& words = m_current.words;
        if (words.empty()) {
            return;
        }
        if (m_current.keyword == "case" && words.size() == 2) {
            m_wantsPattern = true;
            endStatement();
            return;
        }
        const std::size_t brackets = words.back().find("()");
        const bool endsInBrackets = brackets != std::string::npos && brackets == shellNameLength(words.back()) &&
                                    words.size() == (brackets == 0 ? 2 : 1);
        const bool bracketsFollow = m_rest.substr(shellGapLength(m_rest)).starts_with("()");
        if (endsInBrackets || (m_current.keyword == "function" && !bracketsFollow)) {
            const bool opensBody = words.back().ends_with('{');
            m_current.keyword = "function";
            words = {words[0].substr(0, words[0].find('('))};
            endStatement();
            if (opensBody) {
                addKeyword("{");
            }
        }
    }

    std::string_view m_rest;
    int m_line = 1;
    std::size_t m_pieces = 0;
    ShellLink m_link = ShellLink::Always;
    bool m_wantsPattern = false;
    std::string m_hereEnd;
    ShellStatement m_current;
    std::vector<ShellStatement> m_statements;
};

} // namespace

std::vector<ShellStatement> shellStatements(std::string_view text) {
    return StatementSplitter(text).split();
}

} // namespace bubblescope
