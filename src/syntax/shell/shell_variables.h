#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bubblescope {

/// A loop that goes on longer than this waits or retries. What it still changes then is not known.
inline constexpr int mostShellRounds = 20'000;

/// A script's variables, and the expansion of words over them. No command is ever run: a value that would need one
/// becomes a mark (see unknown_value.h).
class ShellVariables {
public:
    using Values = std::map<std::string, std::string, std::less<>>;

    /// `given` are the user's values. They act as the environment, and also replace a value that is unknown.
    explicit ShellVariables(const std::map<std::string, std::string>& given);

    /// The word without its quotes and with its expansions done. It is not split.
    std::string expand(std::string_view word);
    /// The words expanded, and split where the shell would split them.
    std::vector<std::string> fields(std::span<const std::string> words);
    /// Also does the assignments in it, such as N += 1 or I++.
    std::string arithmetic(std::string_view expression);

    /// The variable that a word such as NAME=1, NAME+=(a b) or NAME[k]=v assigns; else empty.
    static std::string_view assignedName(std::string_view word);
    void assign(std::string_view word);
    void set(std::string_view name, std::optional<std::string> value);
    /// An array gives its items with spaces between.
    std::optional<std::string> find(std::string_view name);

    void enterScope() { m_scopes.emplace_back(); }
    void leaveScope();
    /// The variable gets its present value back when the innermost scope is left.
    void makeLocal(std::string_view name);

    /// Gives a function or a sourced file its own $1, $2, ... until popArguments().
    void pushArguments(std::vector<std::string> arguments);
    void popArguments();
    void setArguments(std::vector<std::string> arguments);
    void shiftArguments(std::size_t count);
    /// All that a subshell may change.
    struct State {
        Values values;
        std::optional<std::vector<std::string>> arguments;
        std::size_t shifted = 0;
    };
    State state();
    void restore(State earlier);
    /// Leaves only what a new process would have: the user's variables, and these.
    void keepOnly(const std::map<std::string, std::string>& exported);
    /// Makes unknown each variable that has changed.
    void forgetChangesSince(const State& earlier);

    /// What printf prints for these words, still quoted, if its format has only %s and %d.
    std::string printed(std::span<const std::string> words);

    /// Grows whenever a value changes, so a loop that leaves it alone would repeat for ever.
    [[nodiscard]] std::size_t changes() const { return m_changes; }

    /// While the variable is not set, it is for want of these.
    void blame(std::string_view name, const std::vector<std::string>& causes);
    [[nodiscard]] bool isGiven(std::string_view name) const { return m_given.contains(name); }
    /// The user's variables that the script never read.
    [[nodiscard]] std::vector<std::string> unusedGiven() const;

    /// Counts work, and refuses a script that does too much, as one that doubles a string in a loop does.
    void spend(std::size_t work);

private:
    struct Arguments {
        std::optional<std::vector<std::string>> own; ///< Absent for the script's, which are the variables 1, 2, ...
        std::size_t shifted = 0;
    };

    [[nodiscard]] std::size_t argumentCount() const;
    /// The name under which the user gives a value: after a shift, $1 is their 2.
    [[nodiscard]] std::string givenName(std::string_view name) const;
    std::optional<std::string> stored(std::string_view name);
    std::vector<std::string> itemsOf(std::string_view list);
    std::string assigningArithmetic(std::string_view expression);
    std::string lengthOf(std::string_view parameter);
    std::string sliceOf(std::string_view list, std::string_view range);
    void assignElement(const std::string& array, std::string_view subscript, std::string value);
    void setItems(const std::string& array, std::size_t first, const std::vector<std::string>& items, bool isCounted);
    std::string valueOrMark(std::string_view name);
    std::string expandDollar(std::string_view& rest);
    std::string expandParameter(std::string_view inside);
    std::string withOperator(const std::string& name, std::string_view operation);
    std::string outputOf(std::string_view command);
    void assignArray(const std::string& name, std::string_view items, bool appends);

    Values m_given;
    Values m_values;
    Values m_blame;
    std::set<std::string, std::less<>> m_readAsGiven;
    Arguments m_arguments;
    std::vector<Arguments> m_outerArguments;
    std::vector<std::map<std::string, std::optional<std::string>>> m_scopes; ///< The values that each hides.
    int m_expansionDepth = 0;
    std::size_t m_changes = 0;
    std::size_t m_work = 0;
};

} // namespace bubblescope
