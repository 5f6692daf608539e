#pragma once

#include "cli/commands.h"
#include "project/loader.h"

namespace bubblescope {

/// FILE..., --set, --env, --ignore, --scenario, --reload and --json, which every command on a scenario takes.
struct InputOptions {
    std::vector<std::string> files;
    std::vector<std::string> settings;
    std::vector<std::string> variables;
    std::vector<std::string> ignored;
    std::string scenario;
    bool reload = false;
    bool json = false;

    void addTo(CLI::App& command);
    /// FILE..., --set, --env and --ignore only.
    void addLayersTo(CLI::App& command);

    [[nodiscard]] LoadRequest request() const;
    /// The loaded project, with --scenario's choice as its current one.
    [[nodiscard]] Project project(const Console& console) const;
    /// The files that were named, and those that the project's scenarios were read from.
    [[nodiscard]] std::vector<std::filesystem::path> pathsBehind(const Project& project) const;
};

/// Shows progress on a terminal's standard error, and clears it when the last copy goes.
Progress consoleProgress(const Console& console);

/// Runs the work. A refusal is thrown again with the file and key that the value came from.
void withOrigins(const Scenario& scenario, const std::function<void()>& work);

} // namespace bubblescope
