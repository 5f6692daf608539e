#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bubblescope {

/// What must be true of the statement before for this one to run.
enum class ShellLink { Always, IfTrue, IfFalse };

/// A simple command, or one keyword of a compound command with the words that belong to it.
struct ShellStatement {
    /// Empty for a simple command. Beside the shell's own: "function", and "pattern" for a branch of a case.
    /// A subshell ends with "}".
    std::string keyword;
    std::vector<std::string> words; ///< Still quoted, and without redirections.
    ShellLink link = ShellLink::Always;
    int line = 0;
};

/// Refuses, with its line, a quote or bracket that is not closed.
std::vector<ShellStatement> shellStatements(std::string_view text);

} // namespace bubblescope
