#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <vector>

namespace bubblescope {

enum class Severity { Error, Warning };

struct Diagnostic {
    Severity severity = Severity::Error;
    std::string key;     ///< The dotted scenario key to fix; empty when there is none.
    std::string message; ///< The cause and the remedy, in plain text.

    /// "key: message".
    [[nodiscard]] std::string text() const { return key.empty() ? message : key + ": " + message; }
    bool operator==(const Diagnostic&) const = default;
};

using Diagnostics = std::vector<Diagnostic>;

/// Input that cannot be used. Commands exit with 2; the window shows it beside the key's field.
class Refusal : public std::runtime_error {
public:
    explicit Refusal(Diagnostic diagnostic)
        : std::runtime_error(diagnostic.text()), m_diagnostic(std::move(diagnostic)) {}

    [[nodiscard]] const Diagnostic& diagnostic() const { return m_diagnostic; }

private:
    Diagnostic m_diagnostic;
};

template <class... Args>
[[noreturn]] void refuse(std::string key, fmt::format_string<Args...> format, Args&&... args) {
    throw Refusal({Severity::Error, std::move(key), fmt::format(format, std::forward<Args>(args)...)});
}

template <class... Args>
Diagnostic warning(std::string key, fmt::format_string<Args...> format, Args&&... args) {
    return {Severity::Warning, std::move(key), fmt::format(format, std::forward<Args>(args)...)};
}

} // namespace bubblescope
