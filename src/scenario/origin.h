#pragma once

#include <string>
#include <string_view>

namespace bubblescope {

/// Where a value came from. It serves messages and reloading only: an edit replaces it, so a fact that decides
/// anything is a key of the scenario.
struct Origin {
    enum class Kind { Default, User, File, Optimizer };

    Kind kind = Kind::Default;
    std::string source;   ///< The file's name, or the optimiser's.
    std::string spelling; ///< The file's own name for the key; empty in a scenario file.
    std::string fallback; ///< "default" or "default of llama", where the file leaves the value out.

    /// Typed in the window or given with --set.
    static Origin user() { return {Kind::User}; }
    static Origin file(std::string name) { return {Kind::File, std::move(name)}; }
    /// "balance", "comparison", "export", "search" or "synthesis".
    static Origin optimizer(std::string name) { return {Kind::Optimizer, std::move(name)}; }
    /// From text(), for the reader of projects.
    static Origin read(std::string_view text);

    [[nodiscard]] bool isUser() const { return kind == Kind::User; }
    [[nodiscard]] bool isFrom(std::string_view fileName) const;
    /// "file: key", "user" or "default": what people see, and what a project keeps.
    [[nodiscard]] std::string text() const;
    bool operator==(const Origin&) const = default;
};

} // namespace bubblescope
